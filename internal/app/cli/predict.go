package cli

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/nrm/nrm/agents/offline"
	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/internal/app/run"
	"github.com/nrm/nrm/internal/npy"
)

func init() { register(newPredict) }

// predictOutput is what predict prints under --json.
type predictOutput struct {
	File    string   `json:"file"`
	Shape   []int    `json:"shape"`
	Symbols []string `json:"symbols"`
	// Maps names each map of a frame, under --maps.
	Maps []string `json:"maps,omitempty"`
}

func newPredict() *cobra.Command {
	var data string
	var maps bool
	var out outFlag
	cmd := &cobra.Command{
		Use:     "predict RUN --data FILE --out FILE.npy",
		GroupID: groupAgents,
		Short:   "Write a grounder's probabilities for the frames of a file",
		Long: `Read the array next_observations of an .npz file, or inputs for a static task,
and write probabilities as float32: (frames, symbols), or (examples, concepts,
values), in the task's order. The file needs no labels. The run may come from
ground or from train.

With --maps, write instead where the grounder looks and where it finds each
atom, as uint8: (frames, 1 + atoms, rows, columns), with the attention first.`,
		Example: "  nrm predict runs/sums --data test.npz --out digits.npy",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if !strings.EqualFold(filepath.Ext(out.path), ".npy") {
				return fmt.Errorf("--out %s: the name must end in .npy", out.path)
			} else if err := out.check(); err != nil {
				return err
			}
			return predict(cmd, args[0], data, maps, out)
		},
		ValidArgsFunction: cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs),
	}
	cmd.Flags().StringVar(&data, "data", "", "the .npz `FILE` to read")
	cmd.Flags().BoolVar(&maps, "maps", false, "write the attention and each atom's map, in place of probabilities")
	out.bind(cmd, "the .npy `FILE` to write")
	bindBackend(cmd)
	for flag, extension := range map[string]string{"data": "npz", "out": "npy"} {
		cobra.CheckErr(cmd.MarkFlagFilename(flag, extension))
		cobra.CheckErr(cmd.MarkFlagRequired(flag))
	}
	return cmd
}

func predict(cmd *cobra.Command, dir, path string, maps bool, out outFlag) error {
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
	array, err := predicted(ctx, model, data, maps)
	if err != nil {
		return err
	}
	var file bytes.Buffer
	if err := array.Write(&file); err != nil {
		return err
	} else if err := out.write(file.Bytes()); err != nil {
		return err
	}
	output := predictOutput{File: out.path, Shape: array.Shape, Symbols: r.Symbols()}
	if maps {
		output.Maps = append([]string{"attention"}, automaton.AtomsOf(r.Symbols())...)
	}
	return emit(cmd, output, func(w io.Writer) {
		field(w, "Wrote", out.path+", of shape "+array.Describe())
		if maps {
			field(w, "Maps", strings.Join(output.Maps, ", "))
		} else {
			field(w, "Symbols", strings.Join(output.Symbols, ", "))
		}
	})
}

// predicted returns the probabilities of some frames, or their maps.
func predicted(ctx context.Context, model *offline.Model, data *offline.Data, maps bool) (*npy.Array, error) {
	if maps {
		places, shape, err := model.PredictMaps(ctx, data)
		if err != nil {
			return nil, err
		}
		return npy.New("", places, shape...), nil
	}
	probabilities, shape, err := model.Predict(ctx, data)
	if err != nil {
		return nil, err
	}
	return npy.New("", probabilities, shape...), nil
}
