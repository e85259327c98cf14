package cli

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"github.com/nrm/nrm/agents"
	"github.com/nrm/nrm/agents/diagnose"
	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/internal/app/interview"
	"github.com/nrm/nrm/internal/app/run"
	"github.com/nrm/nrm/internal/words"
)

func init() { register(newRepair) }

type repairFlags struct {
	runFlags
	out             string
	budget          int
	ask             bool
	labelDir, test  string
	context, random bool
}

func newRepair() *cobra.Command {
	var f repairFlags
	cmd := &cobra.Command{
		Use:     "repair RUN",
		GroupID: groupAgents,
		Short:   "Undo a shortcut with a few labels",
		Long: `Have a few frames labelled, each where the audit leaves most doubt, rename the
grounder's symbols to agree, and write a new run. With --context, the default in
a world that is no grid, go on to frames whose readings no reward checks, and
fine-tune the grounder on them. The policy is not trained, and RUN is left as it
is. The world gives the labels, or with --ask you do, or --label-dir holds them.
A run of ground takes its --data again, whose true symbols give the labels.

The exit code is 1 if more is needed: the labels left something in doubt, or the
verdict on the new run is not grounded.`,
		Example: `  nrm repair runs/first
  nrm repair runs/first --context --label-dir labelled
  nrm repair runs/first --ask --labels 3 --out runs/repaired`,
		Args: cobra.ExactArgs(1),
		RunE: f.repair,
	}
	f.bind(cmd)
	cmd.Flags().StringVarP(&f.out, "out", "o", "", "the new `RUN`'s folder, new or empty (default: RUN-repaired)")
	cmd.Flags().IntVar(&f.budget, "labels", 20, "have at most `N` frames labelled")
	cmd.Flags().BoolVar(&f.ask, "ask", false, "show each frame, and read its symbol from standard input")
	cmd.Flags().StringVar(&f.labelDir, "label-dir", "", "take the images under `DIR`/SYMBOL/ as labels, and ask for no more unless --labels or --ask says so")
	cmd.Flags().BoolVar(&f.context, "context", false, "label unchecked frames too, and fine-tune (default: true in a world that is no grid)")
	cmd.Flags().BoolVar(&f.random, "random", false, "with --context, label the frames of random steps, as a baseline")
	bindTest(cmd, &f.test)
	cobra.CheckErr(errors.Join(cmd.MarkFlagDirname("out"), cmd.MarkFlagDirname("label-dir")))
	return cmd
}

// repairSummary is the part of repair's output that says what the labels did.
type repairSummary struct {
	Run string `json:"run"`
	// Asked is the number of frames that this repair had labelled.
	Asked int `json:"asked"`
	// Given is the number that came from a folder.
	Given    int  `json:"given,omitempty"`
	Complete bool `json:"complete"`
	diagnose.Repair
}

func summariseRepair(repaired *run.Run, o diagnose.RepairOptions, repair diagnose.Repair, after *run.Diagnosis) repairSummary {
	return repairSummary{repaired.Dir, len(repair.Labels), len(o.Given), repair.Complete() && !after.Faulty(), repair}
}

// repairOutput is what repair prints under --json.
type repairOutput struct {
	repairSummary
	run.Result
}

func (f *repairFlags) repair(cmd *cobra.Command, args []string) (err error) {
	if r := openGrounded(args[0]); r != nil {
		return f.repairGrounded(cmd, r)
	} else if f.test != "" {
		return errors.New("--test is for a run that learned from data")
	}
	t, err := f.open(cmd.Context(), args[0])
	if err != nil {
		return err
	}
	if err := t.CheckData(); err != nil && f.world.arg == "" {
		return err
	}
	if t.World != nil && f.world.arg != "" {
		return errors.New("a repaired run keeps its world: leave out --world")
	}
	if err := f.chooseFolder(t.Dir); err != nil {
		return err
	}
	options, err := f.options(cmd, t.Run, t.source.Spec())
	if err != nil {
		return err
	}
	if f.ask {
		person := interview.New(cmd.InOrStdin(), cmd.ErrOrStderr(), t.source, t.Symbols())
		if t.ReadsTransitions() {
			person.AskOfTransitions()
		}
		defer func() { err = errors.Join(err, person.Close()) }()
		options.Labeller = person.Label
	}
	repair, err := t.agent.Repair(cmd.Context(), t.source, options)
	if err != nil {
		return err
	}
	repaired, result, err := t.SaveRepair(cmd.Context(), f.out, t.agent, slices.Concat(options.Given, repair.Labels))
	if err != nil {
		return err
	}
	output := repairOutput{summariseRepair(repaired, options, repair, result.Diagnosis), result}
	if err := emit(cmd, output, func(w io.Writer) { printRepair(w, repaired, output) }); err != nil || output.Complete {
		return err
	}
	return errFinding
}

func (f *repairFlags) options(cmd *cobra.Command, r *run.Run, spec envs.Spec) (o diagnose.RepairOptions, err error) {
	o = diagnose.RepairOptions{Seed: f.seed, Context: f.context, Random: f.random}
	if !cmd.Flags().Changed("context") {
		o.Context = r.World == nil && r.Ground == nil
	}
	if o.Random && !o.Context {
		return o, errors.New("--random is a baseline for the repair of context: add --context")
	}
	if f.labelDir == "" || f.ask || cmd.Flags().Changed("labels") {
		o.Budget = f.budget
	}
	if f.labelDir != "" {
		o.Given, err = run.ReadLabels(f.labelDir, r.Input(spec), r.Symbols())
	}
	return o, err
}

// chooseFolder settles --out. Nobody should label frames for a run that cannot be written.
func (f *repairFlags) chooseFolder(dir string) (err error) {
	if f.out == "" {
		if f.out, err = run.RepairFolder(dir); err != nil {
			return err
		}
	}
	return run.CheckNew(f.out)
}

func printLabelled(w io.Writer, asked []agents.Label, given int) {
	var answers []string
	for _, label := range asked {
		answers = append(answers, label.Symbol)
	}
	if frames := counted(len(asked), "frame"); len(asked) > 0 {
		field(w, "Labelled", frames+": "+words.List(answers, "and"))
	} else {
		field(w, "Labelled", frames)
	}
	if given > 0 {
		field(w, "", "and "+thousands(given)+" from the folder")
	}
}

func printRepairSummary(w io.Writer, o repairSummary) {
	printLabelled(w, o.Labels, o.Given)
	var found, renamed []string
	for _, symbol := range slices.Sorted(maps.Keys(o.ReadAs)) {
		found = append(found, fmt.Sprintf("it read %s as %s", symbol, o.ReadAs[symbol]))
	}
	for _, old := range slices.Sorted(maps.Keys(o.Renamed)) {
		renamed = append(renamed, fmt.Sprintf("what it called %s is now %s", old, o.Renamed[old]))
	}
	switch {
	case o.Retrained:
		field(w, "Found", found...)
		field(w, "Trained", "a new grounder, since no renaming would do")
	case renamed == nil:
		field(w, "Renamed", "nothing")
	default:
		field(w, "Renamed", renamed...)
	}
	if o.Tuned {
		field(w, "Tuned", fmt.Sprintf("on its labels and on fresh rewards; it had misread %d of the unchecked frames that were asked about", o.Corrected))
	}
	if o.Doubtful {
		field(w, "Unsure", "Its last labels were still correcting it.")
	}
	for _, group := range o.Collapsed {
		field(w, "Collapse", "It does not tell apart "+words.List(group, "and")+".")
	}
	if len(o.Unsure) > 0 && o.Spent {
		field(w, "Unsure", "The labels ran out before "+words.List(o.Unsure, "and")+" could be settled.")
	} else if len(o.Unsure) > 0 {
		field(w, "Unsure", "No frame that was asked about showed "+words.List(o.Unsure, "or")+", and none that is left is likely to.")
	}
	if len(o.Unseen) > 0 {
		field(w, "Unseen", "No frame was clearly read as "+words.List(o.Unseen, "or")+", so there was none to ask about.")
	}
	if o.Contradicted && o.Tuned {
		field(w, "Conflict", "The labels and the rewards cannot both be fitted: a label is wrong, or the frames do not show what holds.")
	} else if o.Contradicted {
		field(w, "Conflict", "The labels fit no map that the tasks admit: one is wrong, or the grounder has not learned its task.")
	}
}

func printRepair(w io.Writer, r *run.Run, o repairOutput) {
	printRepairSummary(w, o.repairSummary)
	printEvaluation(w, r, o.Evaluation)
	if o.Diagnosis != nil {
		printVerdict(w, r, o.Diagnosis)
	}
	field(w, "Run", r.Dir)
	switch {
	case len(o.Collapsed) > 0:
		field(w, "Next", collapseAdvice(r)...)
	case len(o.Unsure) > 0 && o.Spent || o.Doubtful || o.Diagnosis != nil && o.Kind == diagnose.Context:
		field(w, "Next", repairCommand(r, o.Tuned || len(o.Unsure) == 0 || !o.Spent))
	case o.Repair.Complete() && o.Faulty():
		field(w, "Next", advise(r, o.Diagnosis)...)
	case !o.Complete:
		field(w, "Next", trainOnAdvice(r)...)
	case o.Tuned && !o.Solved:
		field(w, "Next", "Its policy has not learned from the beliefs that the new grounder gives it, so train on:", trainOnCommand(r))
	default:
		field(w, "Next", "nrm watch "+r.Args())
	}
}
