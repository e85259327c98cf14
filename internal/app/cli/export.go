package cli

import (
	"errors"
	"io"

	"github.com/spf13/cobra"

	"github.com/nrm/nrm/internal/app/run"
)

func init() { register(newExport) }

// exportOutput is what export prints under --json.
type exportOutput struct {
	Dir   string   `json:"dir"`
	Files []string `json:"files"`
}

func newExport() *cobra.Command {
	var out string
	cmd := &cobra.Command{
		Use:     "export RUN --out DIR",
		GroupID: groupAgents,
		Short:   "Write an agent's networks as ONNX, with its machines",
		Long: `Write grounder.onnx and policy.onnx, which take raw observations in batches of
any size, and machines.json, whose tables join the two. Each machine is also
written as a task's file. No environment is started.`,
		Example: `  nrm export runs/first --out first-onnx`,
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if out == "" {
				return errors.New("give --out, the folder to write")
			}
			r, err := run.Open(args[0])
			if err != nil {
				return err
			}
			files, err := r.Export(out)
			if err != nil {
				return err
			}
			return emit(cmd, exportOutput{out, files}, func(w io.Writer) { field(w, "Wrote", files...) })
		},
		ValidArgsFunction: cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs),
	}
	cmd.Flags().StringVarP(&out, "out", "o", "", "the `FOLDER` to write, new or empty")
	cobra.CheckErr(cmd.MarkFlagDirname("out"))
	return cmd
}
