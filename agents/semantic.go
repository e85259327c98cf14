package agents

import (
	"slices"

	. "github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/ml/layers/activation"
	"gonum.org/v1/gonum/floats"

	"github.com/nrm/nrm/neural"
)

// semantic is the semantic loss (Xu et al., 2018) beside a neural reward predictor.
// The predictor knows no machine: it reads the step's symbols, the sum of those on the
// earlier steps that paid, and the task. The machine comes in only as the penalty
// −log P(the symbols fit the rewards), which is the likelihood's term.
type semantic struct{ head }

func newSemantic(p *pupil) term {
	const hidden = 32
	k, tasks, signals := len(p.agent.Symbols()), len(p.agent.guides), 0
	for _, g := range p.agent.guides {
		signals = max(signals, len(g.probabilistic.Signals))
	}
	s := &semantic{}
	first := s.weights.Dense(2*k+tasks, hidden, 1, activation.TypeTanh)
	second := s.weights.Dense(hidden, signals, 0.3, activation.TypeNone)
	s.compile(p, 2*k, tasks+signals, func(b *neural.Builder, read, given *Node) *Node {
		task, signal := neural.Columns(given, 0, tasks), neural.Columns(given, tasks, tasks+signals)
		logits := second.Apply(b, first.Apply(b, Concatenate([]*Node{read, task}, 1)))
		return Neg(ReduceSum(Mul(signal, neural.LogChances(logits)), 1))
	})
	return s
}

func (s *semantic) score(l *lesson) float64 { return likelihood(l) + s.predict(l) }

// predict returns the predictor's cross-entropy on the signals.
func (s *semantic) predict(l *lesson) float64 {
	type step struct {
		exercise
		t int
	}
	var steps []step
	for _, e := range l.episodes {
		for t := range e.signals {
			steps = append(steps, step{e, t})
		}
	}
	k, tasks := l.symbols(), len(l.agent.guides)
	paid, atPaid := make([]float64, k), make([]float64, len(l.prior))
	loss := s.run(l, 1, func(i int, read, given []float32) {
		at := steps[i]
		if at.t == 0 {
			clear(paid)
		}
		narrow(read, row(l.prior, i, k))
		narrow(read[k:], paid)
		given[at.Task] = 1
		if signal := slices.Index(l.machine(at.exercise).Signals, at.signals[at.t]); signal >= 0 {
			given[tasks+signal] = 1
		}
		if at.signals[at.t].Reward != 0 {
			floats.Add(paid, row(l.prior, i, k))
		}
	}, func(i int, gradient []float32) {
		widen(row(l.target, i, k), gradient[:k])
		widen(row(atPaid, i, k), gradient[k:])
	})
	// A step that paid is also an input of each later step of its episode.
	later := make([]float64, k)
	for i, at := range slices.Backward(steps) {
		if at.signals[at.t].Reward != 0 {
			floats.Add(row(l.target, i, k), later)
		}
		if floats.Add(later, row(atPaid, i, k)); at.t == 0 {
			clear(later)
		}
	}
	l.throughSoftmax()
	return loss
}
