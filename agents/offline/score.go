package offline

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/nrm/nrm/agents/belief"
	"github.com/nrm/nrm/agents/diagnose"
	"github.com/nrm/nrm/agents/internal/seeds"
	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/internal/vec"
)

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
