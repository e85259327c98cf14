package offline

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/nrm/nrm/agents"
	"github.com/nrm/nrm/agents/aids"
	"github.com/nrm/nrm/agents/belief"
	"github.com/nrm/nrm/agents/grounding"
	"github.com/nrm/nrm/agents/internal/seeds"
	"github.com/nrm/nrm/agents/losses"
	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/internal/vec"
)

// DefaultGoal is the label accuracy that counts as solved where the settings give none.
const DefaultGoal = 0.95

// DefaultSettings returns the settings that suit data: smaller batches than an agent's.
func DefaultSettings() agents.Settings {
	s := agents.DefaultSettings("", "")
	s.Shards = 2
	return s
}

// These were tuned on the last 10,000 of MNIST's training images.
const (
	// With no number of steps, a grounder learns from each frame passes times, and from between leastSteps and [agents.StepCap] frames.
	passes, leastSteps = 40, 60_000
	// Jitter begins after plainPasses. Little is learned by heart before then, and it would slow them.
	plainPasses = 2
	// These are values of [grounding.Settings.RarelyBelow]: for those passes, in which speed counts most, and for the rest.
	rarelyAtFirst, rarelyBelow = 0.3, 0.1
	// The learning rate rises over the first warmUpdates gradient steps.
	warmUpdates = 16
	// Every averageEvery gradient steps, the weights that are kept move towards those in training, by a share that spans the last quarter of the steps so far.
	averageEvery, averagedShare = 4, 0.25
)

const (
	// roundUpdates is the number of gradient steps between two reports.
	roundUpdates = 32
	// Without a goal, a point of the learning curves reads curveFrames, every curveRounds. With one, it reads goalFrames at a time, every round.
	curveFrames, curveRounds, goalFrames = 2000, 16, 512
	// maxEpisodeFeatures (64 MiB) bounds an episode, whose features a shard holds all at once.
	maxEpisodeFeatures = 1 << 24
)

// Trainer trains a model on data. Its agent's Steps count the frames that it has learned from, each as often as it was used.
type Trainer struct {
	*Model
	data, test *Data
	// validation lists the examples of the data that decide whether a goal is reached.
	validation []int
	state      state
	sampler    *sampler
	grounding  *grounding.Trainer
	// training holds the grounders that take the gradient steps. Under annealing the agent's are their moving means.
	training []*grounding.Grounder
	encoders []*encoder
	readers  []*reader // Of each of the agent's grounders, once it is needed.
	// best holds the weights of the trial that has fitted best.
	best  []float32
	hints *hints // Nil but in a repair.
}

// state is where training stands. The members of an ensemble are trained one after another.
type state struct {
	Member int `json:"member"`
	// Origin is the step at which all training began, Began that of this member's latest trial, and Settled that at which its trials ended.
	Origin  int `json:"origin"`
	Began   int `json:"began"`
	Settled int `json:"settled"`
	// Updates counts the gradient steps of the trial.
	Updates int    `json:"updates"`
	Search  search `json:"search"`
}

// Aids lists those that training from data can use, and that the settings leave on.
func Aids(s agents.Settings) []string {
	return slices.DeleteFunc([]string{aids.Annealing, aids.Restarts, aids.Strata, aids.EmptyBias, aids.Jitter}, func(aid string) bool {
		return s.Preset == agents.Plain || slices.Contains(s.Without, aid) || aid == aids.Jitter && !s.Uses(aid)
	})
}

func (t *Trainer) uses(aid string) bool { return slices.Contains(Aids(t.Agent.Settings), aid) }

// Check returns the error that NewTrainer would give for settings that do not suit some data.
func Check(task Task, data *Data, settings agents.Settings, given []agents.Label) error {
	a, err := agents.NewUnplayed(data.Spec, task.Machines, settings, nil)
	if err != nil {
		return err
	}
	return checkData(a, data, given)
}

func checkData(a *agents.Agent, data *Data, given []agents.Label) error {
	for example, most := 0, maxEpisodeFeatures/a.Encoder().Size(); example < data.Examples(); example++ {
		if data.length(example) > most {
			return fmt.Errorf("the example at row %d has %d frames, and one of such frames may have %d: %w", data.starts[example], data.length(example), most, automaton.ErrLimit)
		}
	}
	switch s := a.Settings; {
	case len(given) > 0 && !s.WantsLabels():
		return &agents.SettingError{Problem: "labelled images are for the labels mitigation", Key: "mitigate", Value: "labels"}
	case s.WantsLabels() && (s.Labels > 0 || len(given) == 0) && data.truth == nil:
		return &agents.SettingError{Problem: "the data does not hold its true symbols, so it cannot label frames, and labelled images are needed", Key: "label_dir"}
	}
	return nil
}

// NewTrainer returns a trainer of a new model. The settings should come from [Data.Survey]. Test may be nil, and data
// then takes its place; it gives the learning curves, and decides nothing. Any given labels are for the labels mitigation.
func NewTrainer(ctx context.Context, task Task, data, test *Data, settings agents.Settings, given []agents.Label) (*Trainer, error) {
	a, err := agents.NewUnplayed(data.Spec, task.Machines, settings, data.shuffled(settings.Seed, math.MaxInt))
	if err == nil {
		err = checkData(a, data, given)
	}
	if err != nil {
		return nil, err
	}
	if settings.WantsLabels() && (settings.Labels > 0 || len(given) == 0) {
		given = slices.Concat(given, data.spend(settings.Labels, task.Symbols(), settings.Seed))
	}
	if err := a.TakeLabels(given); err != nil {
		return nil, err
	}
	return newTrainer(ctx, &Model{Agent: a, Task: task, Support: data.Support(task)}, data, test, nil)
}

// spend has the data's truth label a budget of frames, of its symbols in turn. A budget of 0 is one for each.
func (d *Data) spend(budget int, symbols []string, seed uint64) (labels []agents.Label) {
	frames := make([][]int, len(symbols))
	for _, example := range seeds.Labels.Rand(seed, 0).Perm(d.Examples()) {
		for step, symbol := range d.symbols(example) {
			if len(frames[symbol]) < max(budget, 1) {
				frames[symbol] = append(frames[symbol], d.frame(example, step))
			}
		}
	}
	for turn := range max(budget, 1) {
		for symbol, some := range frames {
			if turn < len(some) && (budget == 0 || len(labels) < budget) {
				labels = append(labels, agents.Label{Symbol: symbols[symbol], Obs: d.observation(some[turn])})
			}
		}
	}
	return labels
}

func (d *Data) observation(frame int) []byte {
	return d.frames.observation(frame, make([]byte, d.Spec.Size()))
}

func newTrainer(ctx context.Context, m *Model, data, test *Data, h *hints) (*Trainer, error) {
	a := m.Agent
	t := &Trainer{Model: m, data: data, test: cmp.Or(test, data), hints: h, training: slices.Clone(a.Grounders()), readers: make([]*reader, len(a.Grounders()))}
	t.sampler, t.encoders, t.best = &sampler{}, newEncoders(a, a.Settings.Shards), a.Grounders()[0].Weights.Vector()
	t.holdOut()
	terms, settings := a.GroundingMethod()
	// It takes single steps and averages them itself, so the grounding trainer need keep no mean.
	settings.Inexact, settings.RarelyBelow, settings.Average = false, rarelyBelow, false
	if _, mixes := a.Awareness().(*belief.Mixture); mixes {
		// No weight may depend on the data's true symbols, so these maps are those of the task alone.
		audit, err := m.Task.Audit(ctx, Support{Lengths: m.Support.Lengths}, a.Pins())
		if err != nil {
			return nil, fmt.Errorf("the mixture needs every admitted map: %w", err)
		}
		terms = append(terms, losses.EveryMap(audit.Maps))
	}
	if m.isEnsemble() {
		terms = append(terms, t.spread)
	}
	if h != nil {
		terms = append(terms, losses.Hints)
	}
	for i, g := range t.training {
		if t.uses(aids.Annealing) {
			t.training[i] = g.Copy()
		}
	}
	machines := m.Task.probabilistic()
	if m.Task.Static != nil {
		_, machines[0] = data.label(0) // All give the same signals.
	}
	t.grounding, t.state.Origin = grounding.NewTrainer(machines, terms, settings, t.training...), a.Steps
	t.beginMember(0)
	return t, nil
}

func (t *Trainer) beginMember(member int) {
	steps := t.Agent.Steps
	t.state = state{Member: member, Origin: t.state.Origin, Began: steps, Settled: steps, Search: search{On: t.uses(aids.Restarts)}}
}

// end returns the step at which the present member's training ends. Without a number of steps, its trials are not counted.
func (t *Trainer) end() int {
	if steps := t.Agent.Settings.Steps; steps > 0 {
		return t.state.Origin + steps*(t.state.Member+1)/len(t.training)
	}
	return t.state.Settled + min(max(passes*t.data.Frames(), leastSteps), agents.StepCap)
}

// Train trains until the settings say stop, and calls report, if not nil, after each round. The trainer may
// be saved then, and once it has returned the context's error. Saving and resuming changes no bit of the result.
func (t *Trainer) Train(ctx context.Context, report func(agents.Progress) error) error {
	for s := &t.state; s.Member < len(t.training); {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		more, err := t.update()
		var p agents.Progress
		if p.Steps, p.GrounderLoss = t.Agent.Steps, t.grounding.MemberLoss(s.Member); err == nil && more && s.Updates%roundUpdates == 0 {
			// What follows belongs to the step, so it must not be left half done.
			p.Curve, more, err = t.endRound(context.WithoutCancel(ctx))
		} else if err == nil && more {
			continue
		}
		if err == nil && !more {
			err = t.endMember(context.WithoutCancel(ctx))
		}
		if err != nil {
			return err
		}
		if report != nil {
			if err := report(p); err != nil {
				return err
			}
		}
	}
	return nil
}

// update takes one gradient step, unless that would pass the member's end.
func (t *Trainer) update() (more bool, err error) {
	s, a, drawn, frames := &t.state, t.Agent, t.sampler.Drawn, 0
	shards := make([][]int, len(t.encoders))
	for i := range shards {
		var n int
		shards[i], n = t.sampler.draw(grounding.ChunkFrames)
		frames += n
	}
	if a.Steps+frames > t.end() {
		t.sampler.Drawn = drawn
		return false, nil
	}
	rate := 1.0
	if t.uses(aids.Annealing) {
		if rate = min(float64(s.Updates+1)/warmUpdates, 1); !s.Search.On {
			rate *= float64(t.end()-a.Steps) / float64(t.end()-s.Settled)
		}
	}
	jitter := a.Steps-s.Began >= plainPasses*t.data.Frames()
	if t.grounding.RarelyBelow = rarelyAtFirst; jitter {
		t.grounding.RarelyBelow = rarelyBelow
	}
	if err := t.grounding.Step(s.Member, rate, jitter, func(shard int) []*grounding.Episode { return t.episodes(shard, shards[shard]) }); err != nil {
		return false, err
	}
	if a.Steps, s.Updates = a.Steps+frames, s.Updates+1; s.Search.On {
		s.Settled = a.Steps
	}
	if s.Updates%averageEvery == 0 || s.Updates < averageEvery {
		t.average(float32(min(averageEvery/(averagedShare*float64(s.Updates)), 1)))
	}
	return true, nil
}

func (t *Trainer) episodes(shard int, examples []int) (all []*grounding.Episode) {
	frames, spans := t.data.steps(examples, len(t.Task.Symbols()))
	features := t.encoders[shard].features(t.data, frames)
	hints := t.hints.of(shard, features, spans)
	for _, example := range examples {
		e, n := &grounding.Episode{Spans: t.data.spans}, t.data.length(example)
		e.Trace, e.Machine = t.data.label(example)
		size := len(hints) / len(features) * n
		e.Features, features, e.Hints, hints = features[:n], features[n:], hints[:size], hints[size:]
		all = append(all, e)
	}
	return all
}

// average moves the agent's weights a share of the way to those in training.
func (t *Trainer) average(share float32) {
	for i, p := range t.Agent.Grounders()[t.state.Member].Weights.Params() {
		mean := p.Values()
		for j, x := range t.training[t.state.Member].Weights.Params()[i].Values() {
			mean[j] += share * (x - mean[j])
		}
	}
}

// endRound measures the present member if that is due, and reviews its trial. It reports whether the member is to train on.
func (t *Trainer) endRound(ctx context.Context) (point *agents.CurvePoint, more bool, err error) {
	until := t.Agent.Settings.Until
	if until > 0 || t.Agent.Settings.EvalEvery >= 0 && t.state.Updates%(curveRounds*roundUpdates) == 0 {
		var reached bool
		point, reached, err = t.measure(ctx, until)
		if err != nil || reached {
			return point, false, err
		}
	}
	return point, true, t.review(ctx)
}

func (t *Trainer) reader(member int) *reader {
	if t.readers[member] == nil {
		t.readers[member] = newReader(t.Agent, t.Agent.Grounders()[member])
	}
	return t.readers[member]
}

// measure returns the present member's accuracies, of which Success is that of the labels. With no goal it reads curveFrames of
// the test data. Otherwise it reads the validation examples in random order, until it is a deviation short of the goal.
func (t *Trainer) measure(ctx context.Context, goal float64) (_ *agents.CurvePoint, reached bool, err error) {
	k, rng := len(t.Task.Symbols()), seeds.Evaluation.Rand(0, uint64(t.Agent.Steps))
	data, examples := t.data, slices.Clone(t.validation)
	if goal == 0 {
		data, examples = t.test, t.test.first(rng.Perm(t.test.Examples()), curveFrames)
	} else {
		rng.Shuffle(len(examples), func(i, j int) { examples[i], examples[j] = examples[j], examples[i] })
	}
	var right vec.Mean
	confusion := vec.Matrix(k, k)
	for len(examples) > 0 && err == nil && (right.N == 0 || right.Value() >= goal-math.Sqrt(goal*(1-goal)/right.N)) {
		some := data.first(examples, goalFrames)
		examples, err = examples[len(some):], t.reader(t.state.Member).each(ctx, data, some, func(example int, readings [][]float64) {
			trace, machine := data.label(example)
			read := likeliest(readings[0], k)
			if right.Count(machine.Reproduces(read, trace.Signals)); data.truth != nil {
				for step, symbol := range data.symbols(example) {
					confusion[symbol][read[step]]++
				}
			}
		})
	}
	reached = goal > 0 && len(examples) == 0 && confirms(right, goal)
	point := &agents.CurvePoint{Success: right.Value(), Accuracy: math.NaN(), TaskAccuracy: math.NaN()}
	if err != nil || data.truth == nil || t.audit == nil {
		return point, reached, err
	}
	judged, err := t.audit.Judge(ctx, confusion)
	point.Accuracy, point.TaskAccuracy = judged.Accuracy, judged.TaskAccuracy
	return point, reached, err
}

// SetStop changes when training stops. If it has stopped, the last member trains on.
func (t *Trainer) SetStop(steps int, until float64) {
	if s := &t.Agent.Settings; s.Steps != steps || s.Until != until {
		if s.Steps, s.Until = steps, until; t.state.Member == len(t.training) {
			t.state.Member, t.state.Updates, t.state.Search.On = t.state.Member-1, roundUpdates, false
		}
		t.holdOut()
	}
}
