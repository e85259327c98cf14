package cli

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"math/big"
	"slices"

	"github.com/spf13/cobra"

	"github.com/nrm/nrm/agents"
	"github.com/nrm/nrm/internal/app/interview"
	"github.com/nrm/nrm/internal/app/run"
	"github.com/nrm/nrm/internal/words"
)

func init() { register(newRepair) }

type repairFlags struct {
	runFlags
	out    string
	budget int
	ask    bool
}

func newRepair() *cobra.Command {
	var f repairFlags
	cmd := &cobra.Command{
		Use:     "repair RUN",
		GroupID: groupAgents,
		Short:   "Undo a swap of symbols with a few labels",
		Long: `Have a few frames labelled, each where the audit leaves most doubt, rename the
grounder's symbols to agree, and write a new run. Nothing is trained, and RUN
is left as it is. The world gives the labels, or with --ask you do.

The exit code is 1 if more is needed, as when two symbols have collapsed into one.`,
		Example: `  nrm repair runs/first
  nrm repair runs/first --ask --labels 3 --out runs/repaired`,
		Args: cobra.ExactArgs(1),
		RunE: f.repair,
	}
	f.bind(cmd)
	cmd.Flags().StringVarP(&f.out, "out", "o", "", "the new `RUN`'s folder, new or empty (default: RUN-repaired)")
	cmd.Flags().IntVar(&f.budget, "labels", 20, "have at most `N` frames labelled")
	cmd.Flags().BoolVar(&f.ask, "ask", false, "show each frame, and read its symbol from standard input")
	cobra.CheckErr(cmd.MarkFlagDirname("out"))
	return cmd
}

// repairOutput is what repair prints under --json.
type repairOutput struct {
	Run string `json:"run"`
	// Asked is the number of frames that this repair had labelled.
	Asked    int  `json:"asked"`
	Complete bool `json:"complete"`
	agents.Repair
	run.Result
}

func (f *repairFlags) repair(cmd *cobra.Command, args []string) (err error) {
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
	if f.out == "" {
		if f.out, err = run.RepairFolder(t.Dir); err != nil {
			return err
		}
	}
	// Nobody should label frames for a run that cannot be written.
	if err := run.CheckNew(f.out); err != nil {
		return err
	}
	var labeller agents.Labeller
	if f.ask {
		person := interview.New(cmd.InOrStdin(), cmd.ErrOrStderr(), t.source, t.Symbols())
		defer func() { err = errors.Join(err, person.Close()) }()
		labeller = person.Label
	}
	repair, err := t.agent.Repair(cmd.Context(), t.source, f.budget, f.seed, labeller)
	if err != nil {
		return err
	}
	repaired, result, err := t.SaveRepair(cmd.Context(), f.out, t.agent, repair.Labels)
	if err != nil {
		return err
	}
	output := repairOutput{repaired.Dir, len(repair.Labels), repair.Complete(), repair, result}
	if err := emit(cmd, output, func(w io.Writer) { printRepair(w, repaired, output) }); err != nil || output.Complete {
		return err
	}
	return errFinding
}

func printRepair(w io.Writer, r *run.Run, o repairOutput) {
	var answers []string
	for _, label := range o.Labels {
		answers = append(answers, label.Symbol)
	}
	if asked := words.Count(big.NewInt(int64(o.Asked)), "frame"); o.Asked > 0 {
		field(w, "Labelled", asked+": "+words.List(answers, "and"))
	} else {
		field(w, "Labelled", asked)
	}
	var renamed []string
	for _, old := range slices.Sorted(maps.Keys(o.Renamed)) {
		renamed = append(renamed, fmt.Sprintf("what it called %s is now %s", old, o.Renamed[old]))
	}
	if renamed == nil {
		renamed = []string{"nothing"}
	}
	field(w, "Renamed", renamed...)
	for _, group := range o.Collapsed {
		field(w, "Collapse", "It does not tell apart "+words.List(group, "and")+".")
	}
	if len(o.Unsure) > 0 {
		field(w, "Unsure", "The labels ran out before "+words.List(o.Unsure, "and")+" could be settled.")
	}
	if len(o.Unseen) > 0 {
		field(w, "Unseen", "No frame was clearly read as "+words.List(o.Unseen, "or")+", so there was none to ask about.")
	}
	if o.Contradicted {
		field(w, "Conflict", "The labels fit no map that the tasks admit: one is wrong, or the grounder has not learned its task.")
	}
	printEvaluation(w, r, o.Evaluation)
	if o.Diagnosis != nil {
		printVerdict(w, r, o.Diagnosis)
	}
	field(w, "Run", r.Dir)
	switch {
	case len(o.Collapsed) > 0:
		field(w, "Next", collapseAdvice(r)...)
	case len(o.Unsure) > 0:
		field(w, "Next", "nrm repair "+r.Args())
	case !o.Complete:
		field(w, "Next", trainOnAdvice(r)...)
	default:
		field(w, "Next", "nrm watch "+r.Args())
	}
}
