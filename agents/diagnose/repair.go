package diagnose

import (
	"context"
	"io"
	"slices"

	"github.com/nrm/nrm/agents/grounding"
	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/internal/spell"
	"github.com/nrm/nrm/internal/vec"
	"github.com/nrm/nrm/rl"
	"github.com/nrm/nrm/rscheck"
)

// Repair is what a few labels showed of a grounding, and what was done about it.
type Repair struct {
	// Labels holds those that were asked for, and Pins the symbols that renaming has settled by a label.
	Labels []grounding.Label `json:"-"`
	Pins   []int             `json:"-"`
	// Renamed takes what the grounder used to call a symbol to what it calls it now.
	Renamed map[string]string `json:"renamed"`
	// Collapsed lists groups of symbols that it does not tell apart. No renaming can part them.
	Collapsed [][]string `json:"collapsed"`
	// Unsure lists the symbols that the labels did not settle.
	Unsure []string `json:"unsure"`
	// Unseen lists the symbols that a shortcut could touch, and that no frame was clearly read as.
	Unseen []string `json:"unseen"`
	// Contradicted says that the labels fit no admitted map: the grounder has not learned its task, or a label is wrong.
	Contradicted bool `json:"contradicted"`
	// Corrected counts the labels of unchecked frames that the grounder had misread, and Tuned says that it was fine-tuned.
	Corrected int  `json:"corrected"`
	Tuned     bool `json:"tuned"`
	// Doubtful says that the labels ran out while they were still correcting it.
	Doubtful bool `json:"doubtful"`
	// Spent says that no more labels could be asked for.
	Spent bool `json:"spent"`
	// ReadAs takes each symbol to what the grounder was found to read it as, where that is another.
	ReadAs map[string]string `json:"read_as"`
	// Retrained says that no renaming would do, and that a new grounder was trained.
	Retrained bool `json:"retrained"`
}

// Complete reports whether nothing is known to be still wrong, or left in doubt.
func (r Repair) Complete() bool {
	return len(r.Collapsed)+len(r.Unsure)+len(r.Unseen) == 0 && !r.Contradicted && !r.Doubtful
}

// Labeller names the symbol that an observation shows. It returns "" to pass, and io.EOF to take no more questions.
type Labeller func(obs []byte) (symbol string, err error)

// RepairOptions says where a repair's labels come from, and what it does with them.
type RepairOptions struct {
	// Budget is the most frames to ask about. It may be 0 if some are Given.
	Budget int
	Seed   uint64
	// Labeller is asked. If it is nil, the true symbols of the world or the data answer.
	Labeller Labeller
	// Given holds frames that are labelled already.
	Given []grounding.Label
	// Context goes on from maps to shortcuts of context, which takes fine-tuning.
	Context bool
	// Random spends that part of the budget on the frames of random steps, as a baseline.
	Random bool
	// AfterLabel, if not nil, may use the model after each label of that part. It is told the number so far, and returns false to stop.
	AfterLabel func(labels int) bool
}

// Check returns an error unless the options suit a model.
func (o RepairOptions) Check(model *grounding.Model) error {
	for _, label := range o.Given {
		if automaton.IndexOf(model.Symbols(), label.Symbol) < 0 {
			return spell.Unknown("symbol", label.Symbol, model.Symbols())
		}
	}
	least := 1
	if len(o.Given) > 0 {
		least = 0
	}
	return rl.CheckRange("labels", o.Budget, least, grounding.MaxLabels-model.LabelsUsed()-len(o.Given))
}

// Pool holds the frames that a repair may ask about, and the episodes that they came from.
type Pool struct {
	grounding.Observations
	Episodes []Unlabelled
	// Truth holds each frame's symbol, to answer from when there is no Labeller. Nothing else reads it.
	Truth []int
}

// ContextFrames bounds the Pool of a repair of context, which compares every two frames.
const ContextFrames = 3000

// Unlabelled is an episode as a learner saw it: the signals, and the number of each step's frame.
type Unlabelled struct {
	automaton.Trace
	Frames []int
}

// Subject is a model to repair, and what is known of how it learned.
type Subject struct {
	Model *grounding.Model
	// Maps holds those that its tasks admit, and Showable lists the symbols that its frames can show.
	Maps     *rscheck.Maps
	Showable []int
	Pool     Pool
	// Renaming, if not nil, is told before each output from[s] of the grounder takes the name of symbol s.
	Renaming func(from []int) error
	// Retrain, if not nil, trains the grounder anew where no renaming will do, once the model has its labels.
	// It is told the outputs that the old grounder may read each symbol as, or nil if those are unknown.
	Retrain func(outputs [][]int) error

	// The rest is for shortcuts of context. Machines holds the tasks as they are, and Paying as they pay.
	Machines []*automaton.Machine
	Paying   []*automaton.Probabilistic
	// Wide may hold many more episodes than the Pool. It serves the search for regions, and none of its frames is asked about.
	Wide Pool
	// Tuning holds the settings of fine-tuning.
	Tuning grounding.Settings
	// OtherTasks says that the grounder learned from other tasks, and so may misread steps that these check.
	OtherTasks bool
}

// Repair undoes a shortcut with a few labels, in up to three stages:
//
//  1. It has frames labelled where the admitted maps leave most doubt, until it knows which map the grounder has learned.
//  2. It renames the grounder's outputs to agree. Where that will not do and the subject can be retrained, it retrains it instead.
//  3. With Context, it has frames labelled whose readings no reward checks, and fine-tunes the grounder.
//     Where frames are floats, it also looks for a simple region for each atom that agrees with the rewards and the labels.
//
// The model must have one grounder.
func (s Subject) Repair(ctx context.Context, o RepairOptions) (Repair, error) {
	if err := o.Check(s.Model); err != nil {
		return Repair{}, err
	}
	r := &repairer{Subject: s, RepairOptions: o, answers: map[int]int{}}
	if err := r.repairMap(ctx); err != nil {
		return Repair{}, err
	}
	if r.Context {
		if err := r.repairContext(ctx); err != nil {
			return Repair{}, err
		}
	}
	r.result.Spent = r.left() == 0
	return r.result, nil
}

// repairer is a repair in progress.
type repairer struct {
	Subject
	RepairOptions
	result Repair
	// answers holds the symbol, or -1, of each frame of the pool that was asked about. Ended says that no more may be.
	answers map[int]int
	ended   bool
}

// left returns how many more frames may be labelled.
func (r *repairer) left() int {
	if r.ended {
		return 0
	}
	return r.Budget - len(r.result.Labels)
}

// frame returns a frame of the pool or, past their end, a given one.
func (r *repairer) frame(i int) []byte {
	if i >= r.Pool.Count {
		return r.Given[i-r.Pool.Count].Obs
	}
	return r.Pool.At(i, make([]byte, r.Model.Spec.Size()))
}

// ask has a frame of the pool labelled.
func (r *repairer) ask(frame int) (symbol int, err error) {
	if r.left() == 0 {
		return -1, io.EOF
	}
	obs, symbols := r.frame(frame), r.Model.Symbols()
	if r.Labeller == nil {
		symbol = r.Pool.Truth[frame]
	} else {
		symbol, err = askLabeller(r.Labeller, obs, symbols)
	}
	r.answers[frame], r.ended = symbol, err != nil
	if symbol >= 0 {
		r.result.Labels = append(r.result.Labels, grounding.Label{Symbol: symbols[symbol], Obs: obs})
	}
	return symbol, err
}

// askLabeller returns the number of the symbol that it names, or -1.
func askLabeller(labeller Labeller, frame []byte, symbols []string) (int, error) {
	name, err := labeller(frame)
	if name == "" || err != nil {
		return -1, err
	}
	symbol := automaton.IndexOf(symbols, name)
	if symbol < 0 {
		return -1, spell.Unknown("symbol", name, symbols)
	}
	return symbol, nil
}

// labels returns the symbol of each frame that has one so far. The given frames are numbered after those of the pool.
func (r *repairer) labels() map[int]int {
	all := map[int]int{}
	for i, label := range r.Given {
		all[r.Pool.Count+i] = automaton.IndexOf(r.Model.Symbols(), label.Symbol)
	}
	for frame, symbol := range r.answers {
		if symbol >= 0 {
			all[frame] = symbol
		}
	}
	return all
}

// readPool returns the grounder's probabilities for the frames of the pool, and then for the given ones.
func (r *repairer) readPool(ctx context.Context) ([][]float64, error) {
	all := r.Pool.Observations
	all.Count += len(r.Given)
	all.At = func(i int, spare []byte) []byte {
		if i >= r.Pool.Count {
			return r.frame(i)
		}
		return r.Pool.At(i, spare)
	}
	for _, label := range r.Given {
		if all.Spans == nil {
			break
		}
		// The frame is of the concept whose value it is labelled with.
		symbol := automaton.IndexOf(r.Model.Symbols(), label.Symbol)
		own := slices.IndexFunc(all.Spans, func(span grounding.Span) bool { return span.First <= symbol && symbol < span.End })
		all.Spans = append(slices.Clip(all.Spans), all.Spans[own])
	}
	return r.Model.ReadAll(ctx, all)
}

// repairMap works out which admitted map the grounder has learned, and undoes it. Frames that are given answer before any is asked about.
func (r *repairer) repairMap(ctx context.Context) error {
	readings, err := r.readPool(ctx)
	if err != nil {
		return err
	}
	p, err := identify(ctx, r.Maps, r.Model.Symbols(), r.Showable, readings, r.labels(), r.Budget, r.ask)
	if err != nil {
		return err
	}
	p.Labels = r.result.Labels
	r.result = p.Repair
	if r.Retrain != nil && !p.renamingWillDo() {
		return r.retrain(ctx, p, readings)
	}
	if !slices.IsSorted(p.from) {
		if r.Renaming != nil {
			if err := r.Renaming(p.from); err != nil {
				return err
			}
		}
		g := r.Model.Grounders[0]
		g.Adopt(g, p.from)
	}
	return r.Model.TakeLabels(slices.Concat(r.Given, r.result.Labels))
}

// retrain has frames labelled for the symbols that nothing else would part, and then has a new grounder trained.
func (r *repairer) retrain(ctx context.Context, p plan, readings [][]float64) error {
	result, symbols := &r.result, r.Model.Symbols()
	result.Retrained, result.Renamed, result.Collapsed, result.Pins = true, map[string]string{}, [][]string{}, nil
	var outputs [][]int
	if !p.Contradicted {
		outputs = withAlike(r.Maps, p.outputs)
		unparted, err := r.separate(ctx, outputs, readings)
		if err != nil {
			return err
		}
		for _, symbol := range unparted {
			if !slices.Contains(result.Unsure, symbols[symbol]) {
				result.Unsure = append(result.Unsure, symbols[symbol])
			}
		}
	}
	// Among outputs that the tasks treat alike, only a symbol's own frames say which one it was read as.
	labels := r.labels()
	for frame, probabilities := range readings {
		symbol, labelled := labels[frame]
		if read := vec.Argmax(probabilities); labelled && read != symbol {
			result.ReadAs[symbols[symbol]] = symbols[read]
		}
	}
	if err := r.Model.TakeLabels(slices.Concat(r.Given, result.Labels)); err != nil {
		return err
	}
	return r.Retrain(outputs)
}
