package offline

import (
	"context"
	"math"
	"slices"

	"github.com/nrm/nrm/agents"
	"github.com/nrm/nrm/agents/internal/seeds"
	"github.com/nrm/nrm/internal/vec"
)

const (
	// Under a goal, one example in heldOutOneIn is kept out of training to confirm it, and at most mostHeldOut are.
	heldOutOneIn, mostHeldOut = 10, 5000
	// Fewer than leastHeldOut would say too little. Data that small is all learned from, and all confirms the goal.
	leastHeldOut = 50
	// confidence is the normal distribution's 95th percentile.
	confidence = 1.645
	// Without a goal, a point of the learning curves reads curveFrames, every curveSteps gradient steps.
	// With a goal, it reads goalFrames at a time, every round.
	curveFrames, curveSteps, goalFrames = 2000, 512, 512
)

// holdOut splits some data into the examples that are learned from, and those that confirm the goal of some settings.
func holdOut(d *Data, s agents.Settings) (training, validation []int) {
	count := min(d.Examples()/heldOutOneIn, mostHeldOut)
	if s.Until == 0 || count < leastHeldOut {
		return d.all(), d.all()
	}
	order := seeds.Evaluation.Rand(s.Seed, math.MaxUint64).Perm(d.Examples())
	return slices.Sorted(slices.Values(order[count:])), order[:count]
}

// confirms reports whether a share is above a goal by more than chance. Training looks after every round, so
// without a margin it would stop on a lucky measurement, and fresh data would often fall short.
func confirms(right vec.Mean, goal float64) bool {
	share := right.Value()
	return share-confidence*math.Sqrt(share*(1-share)/right.N) >= goal
}

func (t *Trainer) measureIsDue() bool {
	return t.Settings.Until > 0 || t.Settings.EvalEvery >= 0 && t.grounding.TrialSteps()%curveSteps < t.grounding.Steps
}

// measure returns the present grounder's accuracies, of which Success is that of the labels. With no goal it reads curveFrames
// of the test data. Otherwise it reads the validation examples in random order, until it is a deviation short of the goal.
func (t *Trainer) measure(ctx context.Context) (_ *agents.CurvePoint, reached bool, err error) {
	goal, rng := t.Settings.Until, seeds.Evaluation.Rand(0, uint64(t.Steps))
	data, examples := t.data, slices.Clone(t.validation)
	if goal == 0 {
		data, examples = t.test, t.test.first(rng.Perm(t.test.Examples()), curveFrames)
	} else {
		rng.Shuffle(len(examples), func(i, j int) { examples[i], examples[j] = examples[j], examples[i] })
	}
	member, k := t.grounding.Member(), len(t.Symbols())
	if t.readers[member] == nil {
		t.readers[member] = t.NewFrameReader(t.Grounders[member])
	}
	var right vec.Mean
	confusion := vec.Matrix(k, k)
	count := func(example int, readings [][]float64) {
		trace, machine := data.label(example)
		read := likeliest(readings[0], k)
		right.Count(machine.Reproduces(read, trace.Signals))
		if data.truth == nil {
			return
		}
		for step, symbol := range data.symbols(example) {
			confusion[symbol][read[step]]++
		}
	}
	for len(examples) > 0 && (right.N == 0 || right.Value() >= goal-math.Sqrt(goal*(1-goal)/right.N)) {
		some := data.first(examples, goalFrames)
		examples = examples[len(some):]
		if err := data.readEach(ctx, t.readers[member], some, count); err != nil {
			return nil, false, err
		}
	}
	reached = goal > 0 && len(examples) == 0 && confirms(right, goal)
	point := &agents.CurvePoint{Success: right.Value(), Accuracy: math.NaN(), TaskAccuracy: math.NaN()}
	if data.truth == nil || t.audit == nil {
		return point, reached, nil
	}
	judged, err := t.audit.Judge(ctx, confusion)
	point.Accuracy, point.TaskAccuracy = judged.Accuracy, judged.TaskAccuracy
	return point, reached, err
}
