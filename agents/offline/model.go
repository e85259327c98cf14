package offline

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/nrm/nrm/agents"
	"github.com/nrm/nrm/agents/belief"
	"github.com/nrm/nrm/agents/diagnose"
	"github.com/nrm/nrm/agents/internal/seeds"
	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/internal/splitmix"
	"github.com/nrm/nrm/internal/vec"
)

// Model is a grounder, with the task and the support of the data that it learns from.
type Model struct {
	// Agent has no policy, unless the model is only to Predict.
	Agent   *agents.Agent
	Task    Task
	Support Support

	audit *Audit
	alike firstAlike // Of an ensemble.
}

// Audit returns the maps that the labels of the model's data admit.
func (m *Model) Audit(ctx context.Context) (Audit, error) {
	if m.audit == nil {
		audit, err := m.Task.Audit(ctx, m.Support, nil)
		if err != nil {
			return audit, err
		}
		m.audit = &audit
	}
	return *m.audit, nil
}

// report writes what the model says of a frame, given each grounder's reading.
type report func(probabilities []float64, readings [][]float64)

// Ready gives a mixture its maps, which [agents.Agent.Read] needs. The model's own methods do that themselves.
func (m *Model) Ready(ctx context.Context) error {
	_, err := m.reporter(ctx)
	return err
}

// marginal readies the model's awareness, if it has any, and returns what it says. Ties says that it gives the symbols in doubt equal shares.
func (m *Model) marginal(ctx context.Context) (_ report, ties bool, err error) {
	mixture, mixes := m.Agent.Awareness().(*belief.Mixture)
	switch {
	case !m.Agent.Aware():
		return func(probabilities []float64, readings [][]float64) { copy(probabilities, readings[0]) }, false, nil
	case m.weighsMaps():
		return m.alike.marginal, true, nil
	case !mixes || m.Agent.Plays():
		return m.Agent.Awareness().Marginal, false, nil
	}
	audit, err := m.Task.Audit(ctx, m.Support, m.Agent.Pins())
	if err != nil {
		return nil, false, err
	}
	mixture.SetMaps(audit.Maps)
	return mixture.Marginal, true, nil
}

// reporter is marginal, with its ties broken.
func (m *Model) reporter(ctx context.Context) (report, error) {
	marginal, ties, err := m.marginal(ctx)
	if !ties {
		return marginal, err
	}
	return func(probabilities []float64, readings [][]float64) {
		marginal(probabilities, readings)
		breakTies(probabilities, readings[0])
	}, nil
}

// tieBreak is the largest share by which breakTies changes a probability.
const tieBreak = 0.01

// breakTies moves each probability a little, at random but the same way for the same reading. The symbols in doubt
// have equal shares, and the likeliest would otherwise be whichever comes first, which is right more or less often than its share says.
func breakTies(probabilities, reading []float64) {
	var seed uint64
	for _, p := range reading {
		seed = splitmix.Mix(seed + uint64(math.Float32bits(float32(p))))
	}
	rng := rand.New(rand.NewPCG(seed, 0))
	for i := range probabilities {
		probabilities[i] *= 1 + tieBreak*rng.Float64()
	}
	floats.Scale(1/floats.Sum(probabilities), probabilities)
}

// atStep returns each grounder's reading of one step.
func atStep(readings [][]float64, step, symbols int) [][]float64 {
	rows := make([][]float64, len(readings))
	for g := range rows {
		rows[g] = vec.Row(readings[g], step, symbols)
	}
	return rows
}

// Predict returns the probabilities of each frame's symbols, and their shape: (frames, symbols) or, for a static task,
// (examples, concepts, values). A concept with fewer values than another has zeros after its own.
func (m *Model) Predict(ctx context.Context, d *Data) (probabilities []float32, shape []int, err error) {
	report, err := m.reporter(ctx)
	if err != nil {
		return nil, nil, err
	}
	k, width := len(m.Task.Symbols()), 0
	for step := range max(len(d.spans), 1) {
		width = max(width, d.span(step, k).End-d.span(step, k).First)
	}
	if shape = []int{d.Frames(), width}; m.Task.Static != nil {
		shape = []int{d.Examples(), len(m.Task.Static.Concepts), width}
	}
	probabilities, reported := make([]float32, d.Frames()*width), make([]float64, k)
	return probabilities, shape, newReader(m.Agent, m.Agent.Grounders()...).each(ctx, d, d.all(), func(example int, readings [][]float64) {
		for step := range d.length(example) {
			report(reported, atStep(readings, step, k))
			own := reported[d.span(step, k).First:d.span(step, k).End]
			floats.Scale(1/floats.Sum(own), own)
			vec.Narrow(vec.Row(probabilities, d.frame(example, step), width), own)
		}
	})
}

// Score is how well a model reads some data.
type Score struct {
	Examples int
	// LabelAccuracy is the share of them whose label the grounder's own likeliest symbols give: all the rewards, the verdict or the static label.
	LabelAccuracy float64
	// Diagnosis is nil unless the data holds its true symbols.
	Diagnosis *diagnose.Diagnosis
}

const (
	// A diagnosis keeps at most diagnosedValues probabilities of each kind (64 MiB), from examples in random order.
	diagnosedValues = 1 << 23
	diagnosedFrames = 200_000
	// sampledExamples show what an aware model's hypotheses read.
	sampledExamples = 100
)

// Score judges the model on labelled data, against the maps of its Audit.
func (m *Model) Score(ctx context.Context, d *Data) (s Score, err error) {
	report, err := m.reporter(ctx)
	if err != nil {
		return s, err
	}
	k, seed := len(m.Task.Symbols()), m.Agent.Settings.Seed
	evidence := evidence{model: m, report: report, own: make(diagnose.Readings, k), reported: make(diagnose.Readings, k), rng: seeds.Hypotheses.Rand(seed, 0)}
	var right vec.Mean
	err = newReader(m.Agent, m.Agent.Grounders()...).each(ctx, d, seeds.Evaluation.Rand(0, 0).Perm(d.Examples()), func(example int, readings [][]float64) {
		trace, machine := d.label(example)
		read := likeliest(readings[0], k)
		if right.Count(machine.Reproduces(read, trace.Signals)); d.truth != nil && evidence.frames < min(diagnosedFrames, diagnosedValues/k) {
			evidence.add(diagnose.Episode{Trace: trace, True: d.symbols(example), Read: read}, machine, readings)
		}
	})
	if s = (Score{Examples: d.Examples(), LabelAccuracy: right.Value()}); err == nil && d.truth != nil {
		s.Diagnosis, err = evidence.judge(ctx)
	}
	return s, err
}

// evidence collects what a diagnosis needs.
type evidence struct {
	model         *Model
	report        report
	rng           *rand.Rand
	own, reported diagnose.Readings
	episodes      []diagnose.Episode
	// machines holds that of each task. Each example of a static task counts as a task.
	machines []*automaton.Probabilistic
	risk     diagnose.Risk
	frames   int
	trellis  automaton.Trellis
}

func (e *evidence) add(episode diagnose.Episode, machine *automaton.Probabilistic, readings [][]float64) {
	k, a := len(e.own), e.model.Agent
	var hypotheses []belief.Hypothesis
	if a.Aware() && len(e.episodes) < sampledExamples {
		hypotheses = a.Awareness().Hypotheses(e.rng)
		if e.model.weighsMaps() {
			hypotheses = e.model.alike.distinct(hypotheses)
		}
		episode.Hypotheses = make([][]int, len(hypotheses))
	}
	for step, symbol := range episode.True {
		rows, reported := atStep(readings, step, k), make([]float64, k)
		for i, hypothesis := range hypotheses {
			hypothesis(reported, rows)
			episode.Hypotheses[i] = append(episode.Hypotheses[i], vec.Argmax(reported))
		}
		e.report(reported, rows)
		e.own[symbol], e.reported[symbol] = append(e.own[symbol], rows[0]), append(e.reported[symbol], reported)
		e.risk.Concept -= math.Log(max(reported[symbol], vec.LeastProbability))
	}
	e.risk.Reward -= e.trellis.LogLikelihood(machine, readings[0], episode.Signals, automaton.Posterior{})
	last, _ := machine.Decode(make([]float64, len(machine.Signals)), episode.Signals[len(episode.True)-1], len(episode.True)-1)
	if episode.Success = machine.Outcome(last) == automaton.Success; e.model.Task.Static != nil {
		episode.Task, e.machines = len(e.machines), append(e.machines, machine)
	}
	e.episodes, e.frames = append(e.episodes, episode), e.frames+len(episode.True)
}

func (e *evidence) judge(ctx context.Context) (*diagnose.Diagnosis, error) {
	m := e.model
	audit, err := m.Audit(ctx)
	if err != nil {
		return nil, err
	}
	if m.Task.Static == nil {
		e.machines = m.Task.probabilistic()
	}
	d, err := diagnose.Judge(ctx, audit.Maps, e.machines, e.own, func() ([]diagnose.Episode, error) { return slices.Clip(e.episodes), nil })
	for i := range d.Groups {
		d.Groups[i].Play = "recorded"
	}
	if m.Task.Static == nil && !m.Task.Verdicts {
		d.States = diagnose.ByState(m.Task.Machines, e.episodes)
	}
	n := float64(e.frames)
	d.Reported, d.Labels = e.reported, m.Agent.LabelsUsed()
	d.Risk = diagnose.Risk{Concept: e.risk.Concept / n, Reward: e.risk.Reward / n, Shortcut: (e.risk.Concept - e.risk.Reward) / n}
	if m.Agent.Aware() {
		d.Samples = diagnose.Sample(e.machines, m.Task.Symbols(), e.episodes)
	}
	return &d, err
}
