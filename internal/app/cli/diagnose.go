package cli

import (
	"cmp"
	"errors"
	"fmt"
	"image"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/nrm/nrm/agents"
	"github.com/nrm/nrm/agents/diagnose"
	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/internal/app/run"
	"github.com/nrm/nrm/internal/heatmap"
	"github.com/nrm/nrm/replays/picture"
)

func init() { register(newDiagnose) }

type diagnoseFlags struct {
	runFlags
	out      outFlag
	examples string
	maps     string
	frames   int
	mixture  bool
}

func newDiagnose() *cobra.Command {
	var f diagnoseFlags
	cmd := &cobra.Command{
		Use:     "diagnose RUN [RUN...|TASK...]",
		GroupID: groupAgents,
		Short:   "Tell which symbols an agent takes for which",
		Long: `Show the grounder fresh frames of every symbol, and judge what it has learned:
grounded; a shortcut, by a map that the task admits in the run's world or by
context; or unlearned. Name the states in which it goes wrong.
For an agent that learns its machine (flnrm), tell
whether that is the true task or a joint shortcut.

A run of ground is judged on the .npz file that --data names.

Given several runs, show them the same frames and tell where they disagree.
That needs no labels, so it works in an environment that tells only rewards.

` + otherTasksHelp,
		Example: `  nrm diagnose runs/first
  nrm diagnose runs/first --out confusion.png
  nrm diagnose runs/first --examples frames.png
  nrm diagnose runs/first --maps maps.png
  nrm diagnose runs/first --mixture
  nrm diagnose runs/first runs/second runs/third`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if slices.ContainsFunc(args[1:], namesFolder) {
				return f.compare(cmd, args)
			}
			f.other.args = args[1:]
			return f.diagnose(cmd, args[0])
		},
	}
	f.bind(cmd)
	f.other.bind(cmd)
	f.out.bind(cmd, "draw the confusion matrix in a PNG `FILE`")
	cmd.Flags().IntVar(&f.frames, "frames", agents.DiagnosisFrames, "the number of frames of each symbol")
	cmd.Flags().StringVar(&f.examples, "examples", "", "draw each symbol's surest frames and its mistakes in a PNG `FILE`")
	cmd.Flags().StringVar(&f.maps, "maps", "", "draw where the grounder looks in a picture, and where it finds each atom, in a PNG `FILE`")
	bindMixture(cmd, &f.mixture)
	cobra.CheckErr(cmd.MarkFlagFilename("maps", "png"))
	cobra.CheckErr(cmd.MarkFlagFilename("examples", "png"))
	cobra.CheckErr(cmd.MarkFlagFilename("out", "png"))
	return cmd
}

// namesFolder reports whether an argument is a folder, or a path at which there is nothing, and so no task.
func namesFolder(arg string) bool {
	info, err := os.Stat(arg)
	return err == nil && info.IsDir() || err != nil && filepath.Dir(arg) != "." && !strings.ContainsAny(arg, " (")
}

func bindMixture(cmd *cobra.Command, mixture *bool) {
	cmd.Flags().BoolVar(mixture, "mixture", false, "mix the grounder over every map that the audit admits")
}

// diagnoseOutput is what diagnose prints of one run under --json.
type diagnoseOutput struct {
	*run.Diagnosis
	Symbols []string `json:"symbols"`
	// Confusion counts frames, by true symbol and then by the symbol read.
	Confusion [][]float64 `json:"confusion"`
	// States splits the confusion of fresh episodes by state.
	States []run.StateConfusion `json:"states"`
	// Audit says whose the admitted maps are: those of the run's "world", of the "play" in it, or of the "task" alone.
	Audit string   `json:"audit"`
	Next  []string `json:"next"`
	// DetectorCheck is nil with no detector. In an environment that tells no symbols it is all that there is.
	DetectorCheck *diagnose.DetectorCheck `json:"detector_check,omitempty"`
}

func (f *diagnoseFlags) diagnose(cmd *cobra.Command, dir string) error {
	if f.out.path != "" {
		if err := f.out.checkPNG(); err != nil {
			return err
		}
	}
	if r := openGrounded(dir); r != nil {
		return f.diagnoseGrounded(cmd, r)
	}
	examples := outFlag{path: f.examples, force: f.out.force}
	maps := outFlag{path: f.maps, force: f.out.force}
	if err := cmp.Or(checkPicture("examples", examples, f.out.path), checkPicture("maps", maps, f.out.path, f.examples)); err != nil {
		return err
	}
	t, err := f.open(cmd.Context(), dir)
	if err == nil && f.mixture {
		err = t.agent.Mix(cmd.Context(), t.source, f.seed)
	}
	if err != nil {
		return err
	}
	if f.maps != "" {
		if err := drawMaps(cmd.Context(), t.agent, t.source, f.seed, maps); err != nil {
			return err
		}
	}
	if t.Settings.LearnsMachine() && f.examples != "" {
		return errors.New("--examples goes by the symbols' true names, and this agent makes up its own")
	} else if t.Settings.LearnsMachine() {
		return f.diagnoseMachines(cmd, t.Run, t.agent)
	}
	check, err := t.agent.CheckDetector(cmd.Context())
	if err != nil {
		return err
	}
	_, tellsSymbols := t.source.(envs.Prober)
	if check != nil && !tellsSymbols && f.out.path == "" && f.examples == "" {
		return emit(cmd, diagnoseOutput{Symbols: t.Symbols(), DetectorCheck: check}, func(w io.Writer) { printDetector(w, check, nil) })
	}
	diagnosis, err := t.agent.Diagnose(cmd.Context(), t.source, agents.DiagnoseOptions{Frames: f.frames, Seed: f.seed, Examples: true})
	if err != nil {
		return err
	}
	d := diagnoseOutput{Diagnosis: t.Describe(diagnosis), DetectorCheck: check, Symbols: t.Symbols(), Confusion: diagnosis.Readings.Confusion()}
	d.Next, d.Audit = advise(t.Run, d.Diagnosis), "world"
	if d.States, _ = run.SplitByState(diagnosis.States, t.Machines); diagnosis.Played {
		d.Audit = "play"
	} else if t.World == nil {
		d.Audit = "task"
	}
	if f.examples != "" {
		draw := func(obs []byte) *image.RGBA { return envs.Picture(t.source, obs) }
		sheet := picture.Sheet{Examples: diagnosis.Examples, Machines: t.Machines, Draw: draw, Note: d.Verdict + ": " + accuracies(d.Diagnosis)}
		if err := examples.writePNG(sheet.Image()); err != nil {
			return err
		}
	}
	if f.out.path != "" {
		matrix := heatmap.Draw(t.Tasks[0].Name+": "+d.Verdict, accuracies(d.Diagnosis), d.Symbols, d.Confusion)
		if err := f.out.writePNG(matrix); err != nil {
			return err
		}
	}
	return emit(cmd, d, func(w io.Writer) {
		printDetector(w, check, d.Diagnosis)
		printDiagnosis(w, t.Run, d, f.out.path, f.examples)
	})
}

// checkPicture checks the file that a flag names, if any, given those of the flags before it.
func checkPicture(flag string, file outFlag, others ...string) error {
	sameFile := func(other string) bool { return filepath.Clean(file.path) == filepath.Clean(other) }
	switch {
	case file.path == "":
		return nil
	case !strings.EqualFold(filepath.Ext(file.path), ".png"):
		return fmt.Errorf("--%s names a PNG file, so it must end in .png, and %s does not", flag, file.path)
	case slices.ContainsFunc(others, sameFile):
		return fmt.Errorf("--%s and another flag draw two pictures: give each its own file", flag)
	}
	return file.check()
}

// compareOutput is what diagnose prints of several runs under --json.
type compareOutput struct {
	Runs []string `json:"runs"`
	diagnose.Comparison
}

func (f *diagnoseFlags) compare(cmd *cobra.Command, dirs []string) error {
	for _, name := range []string{"out", "examples", "maps", "frames", "mixture", "file", "sample", "end"} {
		if cmd.Flag(name).Changed {
			return fmt.Errorf("--%s is for the diagnosis of one run", name)
		}
	}
	first, err := f.open(cmd.Context(), dirs[0])
	if err != nil {
		return err
	}
	var others []*agents.Grounder
	for _, dir := range dirs[1:] {
		r, err := run.Open(dir)
		if err != nil {
			return err
		}
		grounder, err := r.OpenGrounder(cmd.Context())
		if err != nil {
			return err
		}
		others = append(others, grounder)
	}
	comparison, err := agents.Compare(cmd.Context(), first.source, f.seed, first.agent, others...)
	if err != nil {
		return err
	}
	c := compareOutput{dirs, comparison}
	return emit(cmd, c, func(w io.Writer) { printComparison(w, c) })
}
