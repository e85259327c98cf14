package cli

import (
	"errors"
	"io"

	"github.com/spf13/cobra"

	"github.com/nrm/nrm/agents/aids"
)

func init() { register(newExport) }

// exportOutput is what export prints under --json.
type exportOutput struct {
	Dir   string   `json:"dir"`
	Files []string `json:"files"`
}

func newExport() *cobra.Command {
	var out string
	var other otherTaskFlags
	cmd := &cobra.Command{
		Use:     "export RUN [TASK...] --out DIR",
		GroupID: groupAgents,
		Short:   "Write an agent's networks as ONNX, with its machines",
		Long: `Write grounder.onnx and policy.onnx, which take raw observations in batches of
any size, and machines.json, whose tables join the two. Each machine is also
written as a task's file. No environment is started.

For a run that was trained with --sample, name the tasks whose machines to write.
A run of ground has no policy, and gives grounder.onnx and machines.json.`,
		Example: `  nrm export runs/first --out first-onnx
  nrm export runs/letters 'F(a & F b)' --out letters-onnx`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if out == "" {
				return errors.New("give --out, the folder to write")
			}
			other.args = args[1:]
			r, err := other.open(args[0], 0)
			if err != nil {
				return err
			}
			files, err := r.Export(cmd.Context(), out)
			if err != nil {
				return err
			}
			if r.Settings.Uses(aids.Replanning) {
				field(cmd.ErrOrStderr(), "Note", "The export leaves out the replanning aid: its policy keeps to one subgoal even when it has stalled.")
			}
			return emit(cmd, exportOutput{out, files}, func(w io.Writer) { field(w, "Wrote", files...) })
		},
		ValidArgsFunction: cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs),
	}
	other.bind(cmd)
	cmd.Flags().StringVarP(&out, "out", "o", "", "the `FOLDER` to write, new or empty")
	cobra.CheckErr(cmd.MarkFlagDirname("out"))
	return cmd
}
