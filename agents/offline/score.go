package offline

import (
	"context"
	"math/rand/v2"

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
func (m *Model) Score(ctx context.Context, d *Data) (Score, error) {
	if err := m.Ready(ctx); err != nil {
		return Score{}, err
	}
	k := len(m.Symbols())
	c := collector{model: m, rng: seeds.Hypotheses.Rand(m.Settings.Seed, 0)}
	c.Own, c.Reported = make(diagnose.Readings, k), make(diagnose.Readings, k)
	var right vec.Mean
	order := seeds.Evaluation.Rand(0, 0).Perm(d.Examples())
	err := d.readEach(ctx, m.NewFrameReader(m.Grounders...), order, func(example int, readings [][]float64) {
		trace, machine := d.label(example)
		read := likeliest(readings[0], k)
		right.Count(machine.Reproduces(read, trace.Signals))
		if d.truth != nil && c.frames < min(diagnosedFrames, diagnosedValues/k) {
			c.add(diagnose.Episode{Trace: trace, Recorded: true, True: d.symbols(example), Read: read}, machine, readings)
		}
	})
	s := Score{Examples: d.Examples(), LabelAccuracy: right.Value()}
	if err != nil || d.truth == nil {
		return s, err
	}
	evidence, err := c.evidence(ctx)
	if err != nil {
		return s, err
	}
	diagnosis, err := diagnose.Diagnose(ctx, m.Model, evidence)
	diagnosis.Detector = d.scoreDetector(m.Symbols())
	s.Diagnosis = &diagnosis
	return s, err
}

// collector gathers the evidence for a diagnosis from the examples of some data.
type collector struct {
	diagnose.Evidence
	model    *Model
	rng      *rand.Rand
	episodes []diagnose.Episode
	risk     diagnose.RiskMeter
	frames   int
}

func (c *collector) add(episode diagnose.Episode, machine *automaton.Probabilistic, readings [][]float64) {
	m, k := c.model, len(c.Own)
	var hypotheses []belief.Hypothesis
	if m.Aware() && len(c.episodes) < sampledExamples {
		hypotheses = m.Awareness.Hypotheses(c.rng)
		episode.Hypotheses = make([][]int, len(hypotheses))
	}
	truths, scratch := make([]float64, len(episode.True)), make([]float64, k)
	for step, symbol := range episode.True {
		rows := atStep(readings, step, k)
		for i, hypothesis := range hypotheses {
			hypothesis(scratch, rows)
			episode.Hypotheses[i] = append(episode.Hypotheses[i], vec.Argmax(scratch))
		}
		reported := m.report(rows)
		c.Own[symbol] = append(c.Own[symbol], rows[0])
		c.Reported[symbol] = append(c.Reported[symbol], reported)
		truths[step] = reported[symbol]
	}
	c.risk.Add(machine, episode.Signals, readings[0], truths)
	end := len(episode.True) - 1
	last, _ := machine.Decode(make([]float64, len(machine.Signals)), episode.Signals[end], end)
	episode.Success = machine.Outcome(last) == automaton.Success
	if m.Task.Static != nil {
		// Each example of a static task counts as a task of its own.
		episode.Task = len(c.Paying)
		c.Paying = append(c.Paying, machine)
	}
	c.episodes = append(c.episodes, episode)
	c.frames += len(episode.True)
}

func (c *collector) evidence(ctx context.Context) (diagnose.Evidence, error) {
	audit, err := c.model.Audit(ctx)
	e, task := c.Evidence, c.model.Task
	e.Maps, e.Risk, e.AlwaysEpisodes = audit.Maps, c.risk.Risk(), true
	e.Episodes = func() ([]diagnose.Episode, error) { return c.episodes, nil }
	e.Hypotheses = e.Episodes
	if task.Static == nil {
		e.Paying = task.probabilistic()
	}
	if task.Static == nil && !task.Verdicts {
		e.Machines = task.Machines
	}
	return e, err
}
