package losses

import (
	"slices"

	. "github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/ml/layers/activation"
	"gonum.org/v1/gonum/floats"

	"github.com/nrm/nrm/agents/grounding"
	"github.com/nrm/nrm/internal/vec"
	"github.com/nrm/nrm/neural"
)

type semantic struct {
	head
	tasks, signals int
}

// Semantic is the semantic loss (Xu et al., 2018) beside a neural reward predictor.
// The predictor knows no machine: it reads the step's symbols, the sum of those on the
// earlier steps that paid, and the task. The machine comes in only as the penalty
// −log P(the symbols fit the rewards), which is the likelihood's term.
func Semantic(setup grounding.Setup) grounding.Loss {
	const hidden = 32
	k, tasks, signals := setup.Symbols, len(setup.Machines), 0
	for _, machine := range setup.Machines {
		signals = max(signals, len(machine.Signals))
	}
	s := &semantic{tasks: tasks, signals: signals}
	first := s.weights.Dense(2*k+tasks, hidden, 1, activation.TypeTanh)
	second := s.weights.Dense(hidden, signals, 0.3, activation.TypeNone)
	s.compile(setup, 2*k, tasks+signals, func(b *neural.Builder, read, given *Node) *Node {
		task, signal := neural.Columns(given, 0, tasks), neural.Columns(given, tasks, tasks+signals)
		logits := second.Apply(b, first.Apply(b, Concatenate([]*Node{read, task}, 1)))
		return Neg(ReduceSum(Mul(signal, neural.LogProbabilities(logits)), 1))
	})
	return s
}

func (s *semantic) Score(b *grounding.Batch) float64 { return likelihood(b) + s.predict(b) }

// predict returns the predictor's cross-entropy on the signals.
func (s *semantic) predict(b *grounding.Batch) float64 {
	type step struct {
		*grounding.Sequence
		t int
	}
	var steps []step
	for _, e := range b.Episodes {
		for t := range e.Signals {
			steps = append(steps, step{e, t})
		}
	}
	k, fits := b.Symbols(), make([]float64, s.signals)
	paid, atPaid := make([]float64, k), make([]float64, len(b.Probabilities))
	loss := s.run(b, 1, func(i int, read, given []float32) {
		at := steps[i]
		if at.t == 0 {
			clear(paid)
		}
		vec.Narrow(read, vec.Row(b.Probabilities, i, k))
		vec.Narrow(read[k:], paid)
		given[at.Episode.Task] = 1
		decoded, _ := at.Machine.Decode(fits, at.Signals[at.t], at.t)
		if signal := slices.Index(at.Machine.Signals, decoded); signal >= 0 {
			given[s.tasks+signal] = 1
		}
		if at.Episode.Paid(at.t) {
			floats.Add(paid, vec.Row(b.Probabilities, i, k))
		}
	}, func(i int, gradient []float32) {
		vec.Widen(vec.Row(b.Scratch, i, k), gradient[:k])
		vec.Widen(vec.Row(atPaid, i, k), gradient[k:])
	})
	// A step that paid is also an input of each later step of its episode.
	later := make([]float64, k)
	for i, at := range slices.Backward(steps) {
		if at.Episode.Paid(at.t) {
			floats.Add(vec.Row(b.Scratch, i, k), later)
		}
		if floats.Add(later, vec.Row(atPaid, i, k)); at.t == 0 {
			clear(later)
		}
	}
	b.ThroughSoftmax()
	return loss
}
