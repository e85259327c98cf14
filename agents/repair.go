package agents

import (
	"cmp"
	"context"
	"io"
	"slices"

	"github.com/nrm/nrm/agents/diagnose"
	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/internal/spell"
	"github.com/nrm/nrm/rl"
	"github.com/nrm/nrm/rscheck"
)

// Labeller names the symbol that an observation shows. It returns "" to pass, and io.EOF to take no more questions.
type Labeller func(obs []byte) (symbol string, err error)

// Repair is what a few labels showed of a grounding, and what was done about it.
type Repair struct {
	Labels []Label `json:"-"`
	diagnose.Repair
	// Spent says that no more labels could be asked for.
	Spent bool `json:"spent"`
}

// RepairOptions says where a repair's labels come from, and what it does with them.
type RepairOptions struct {
	// Budget is the most frames to ask about. It may be 0 if some are Given.
	Budget int
	Seed   uint64
	// Labeller is asked, or if it is nil the world.
	Labeller Labeller
	// Given holds frames that are labelled already.
	Given []Label
	// Context goes on from renaming to shortcuts of context, which takes fine-tuning.
	Context bool
	// Random spends the budget of that on the frames of random steps, as a baseline.
	Random bool
	// AfterLabel, if not nil, may use the agent after each label of that. It is told the number so far, and returns false to stop.
	AfterLabel func(labels int) bool
}

// Repair is RepairWith for a budget of labels. It repairs shortcuts of context in any world that is no grid.
func (a *Agent) Repair(ctx context.Context, source envs.Source, budget int, seed uint64, labeller Labeller) (Repair, error) {
	return a.RepairWith(ctx, source, RepairOptions{Budget: budget, Seed: seed, Labeller: labeller, Context: envs.WorldOf(source) == nil})
}

// RepairWith has frames labelled where the audit's maps leave most doubt, and renames the grounder's symbols to agree.
// With Context it then has frames labelled whose readings no reward checks, and fine-tunes the grounder.
// The policy is not trained. An ensemble or a denoiser, whose doubt this settles, is dropped.
func (a *Agent) RepairWith(ctx context.Context, source envs.Source, options RepairOptions) (_ Repair, err error) {
	r := &repairer{RepairOptions: options, agent: a, source: source, answers: map[int]int{}}
	if err := r.check(); err != nil {
		return Repair{}, err
	}
	multiple := 1
	if r.Context {
		multiple = contextPool
	}
	if r.pool, err = newPool(ctx, a, source, r.Seed, multiple, false); err != nil {
		return Repair{}, err
	}
	if err := r.repairMap(ctx); err != nil {
		return Repair{}, err
	}
	if !a.Settings.mitigates(mixtureName) {
		dropAwareness(a)
	}
	if r.Context {
		if err := r.repairContext(ctx); err != nil {
			return Repair{}, err
		}
	}
	// A label of one context does not say how its symbol is read in the others.
	a.history.Pins, r.result.Spent = r.result.Pins, r.ended || r.left() == 0
	return r.result, solveMixture(a)
}

// repairer is a repair in progress.
type repairer struct {
	RepairOptions
	agent  *Agent
	source envs.Source
	pool   *pool
	result Repair
	// answers holds the symbol, or -1, of each frame of the pool that was asked about, and ended says that no more may be.
	answers map[int]int
	ended   bool
}

func (r *repairer) check() error {
	a := r.agent
	if err := checkNames(a); err != nil {
		return err
	} else if _, tellsSymbols := r.source.(envs.Prober); r.Labeller == nil && !tellsSymbols && r.Budget > 0 {
		return &SettingError{"this environment does not tell its symbols, so a person must label the frames", "ask", "true"}
	}
	for _, label := range r.Given {
		if automaton.IndexOf(a.Symbols(), label.Symbol) < 0 {
			return spell.Unknown("symbol", label.Symbol, a.Symbols())
		}
	}
	return rl.CheckRange("labels", r.Budget, 1-min(len(r.Given), 1), MaxLabels-a.LabelsUsed()-len(r.Given))
}

// left returns what remains of the budget.
func (r *repairer) left() int { return r.Budget - len(r.result.Labels) }

// ask has a frame of the pool labelled. It is a diagnose.Ask.
func (r *repairer) ask(frame int) (symbol int, err error) {
	if r.left() == 0 {
		return -1, io.EOF
	} else if symbol = r.pool.truth[frame]; r.Labeller != nil {
		symbol, err = askLabeller(r.Labeller, r.pool.frames[frame], r.agent.Symbols())
	}
	if r.answers[frame], r.ended = symbol, err != nil; symbol >= 0 {
		r.result.Labels = append(r.result.Labels, Label{r.agent.Symbols()[symbol], r.pool.frames[frame]})
	}
	return symbol, err
}

// repairMap works out which admitted map the grounder has learned, and undoes it. Frames that are given answer before any is asked about.
func (r *repairer) repairMap(ctx context.Context) error {
	a := r.agent
	taught, err := r.problem(ctx)
	if err != nil {
		return err
	}
	maps, err := rscheck.Solve(ctx, taught)
	if err != nil {
		return err
	}
	frames, given := slices.Clip(r.pool.frames), map[int]int{}
	for _, label := range r.Given {
		given[len(frames)], frames = automaton.IndexOf(a.Symbols(), label.Symbol), append(frames, label.Obs)
	}
	readings, err := readFrames(ctx, a, frames)
	if err != nil {
		return err
	}
	var showable []int
	for symbol := range a.Symbols() {
		if prober, tellsSymbols := r.source.(envs.Prober); !tellsSymbols || canShow(a, prober, symbol) {
			showable = append(showable, symbol)
		}
	}
	if r.result.Repair, err = diagnose.PlanRepair(ctx, maps, a.Symbols(), showable, readings, given, r.Budget, r.ask); err != nil {
		return err
	}
	return cmp.Or(rename(ctx, a, r.result.Names, taught.Support), takeLabels(a, slices.Concat(r.Given, r.result.Labels)))
}

// problem returns the audit that renaming goes by. Play stands for the world only where it admits a further
// renaming: the other maps that it adds would draw labels to mistakes that only fine-tuning can undo.
func (r *repairer) problem(ctx context.Context) (rscheck.Problem, error) {
	p, err := taughtProblem(ctx, r.agent, r.source, r.Seed)
	if err != nil || p.Support == nil {
		return p, err
	}
	played, err := rscheck.Solve(ctx, rscheck.Problem{Machines: p.Machines, Support: p.Support, Injective: true})
	if err != nil {
		return p, err
	}
	alone, err := rscheck.Solve(ctx, rscheck.Problem{Machines: p.Machines, Injective: true})
	if err == nil && played.Count().Cmp(alone.Count()) == 0 {
		p.Support = nil
	}
	return p, err
}

// askLabeller returns the number of the symbol that it names, or -1.
func askLabeller(labeller Labeller, frame []byte, symbols []string) (int, error) {
	name, err := labeller(frame)
	if name == "" || err != nil {
		return -1, err
	} else if symbol := automaton.IndexOf(symbols, name); symbol >= 0 {
		return symbol, nil
	}
	return -1, spell.Unknown("symbol", name, symbols)
}
