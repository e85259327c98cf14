package cli

import (
	"bytes"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/nrm/nrm/agents/offline"
	"github.com/nrm/nrm/internal/app/run"
	"github.com/nrm/nrm/internal/npy"
)

func init() { register(newPredict) }

// predictOutput is what predict prints under --json.
type predictOutput struct {
	File    string   `json:"file"`
	Shape   []int    `json:"shape"`
	Symbols []string `json:"symbols"`
}

func newPredict() *cobra.Command {
	var data string
	var out outFlag
	cmd := &cobra.Command{
		Use:     "predict RUN --data FILE --out FILE.npy",
		GroupID: groupAgents,
		Short:   "Write a grounder's probabilities for the frames of a file",
		Long: `Read the array next_observations of an .npz file, or inputs for a static task,
and write probabilities as float32: (frames, symbols), or (examples, concepts,
values), in the task's order. The file needs no labels. The run may come from
ground or from train.`,
		Example: "  nrm predict runs/sums --data test.npz --out digits.npy",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if !strings.EqualFold(filepath.Ext(out.path), ".npy") {
				return fmt.Errorf("--out %s: the name must end in .npy", out.path)
			} else if err := out.check(); err != nil {
				return err
			}
			return predict(cmd, args[0], data, out)
		},
		ValidArgsFunction: cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs),
	}
	cmd.Flags().StringVar(&data, "data", "", "the .npz `FILE` to read")
	out.bind(cmd, "the .npy `FILE` to write")
	bindBackend(cmd)
	for flag, extension := range map[string]string{"data": "npz", "out": "npy"} {
		cobra.CheckErr(cmd.MarkFlagFilename(flag, extension))
		cobra.CheckErr(cmd.MarkFlagRequired(flag))
	}
	return cmd
}

func predict(cmd *cobra.Command, dir, path string, out outFlag) error {
	ctx, stop := interruptible(cmd)
	defer stop()
	r, err := run.Open(dir)
	if err != nil {
		return err
	}
	model, err := r.Model(ctx)
	if err != nil {
		return err
	}
	data, err := offline.ReadFrames(path, model.Task, model.Spec)
	if err != nil {
		return err
	}
	probabilities, shape, err := model.Predict(ctx, data)
	if err != nil {
		return err
	}
	var file bytes.Buffer
	array := npy.New("", probabilities, shape...)
	if err := array.Write(&file); err != nil {
		return err
	} else if err := out.write(file.Bytes()); err != nil {
		return err
	}
	return emit(cmd, predictOutput{out.path, shape, r.Symbols()}, func(w io.Writer) {
		field(w, "Wrote", out.path+", of shape "+array.Describe())
		field(w, "Symbols", strings.Join(r.Symbols(), ", "))
	})
}
