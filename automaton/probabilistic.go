package automaton

import (
	"cmp"
	"math"
	"slices"
)

// Signal is all that a learner is told of one step.
type Signal struct {
	Reward     float64 `json:"reward"`
	Terminated bool    `json:"terminated"`
}

// Signal returns what reading symbol s in state q tells a learner, and the state that it leads to.
func (m *Machine) Signal(q, s int) (signal Signal, next int) {
	next = m.Step(q, s)
	return Signal{Reward: m.Reward(q, s), Terminated: m.Terminal(next)}, next
}

// Arc is one way for a Probabilistic machine to leave a state.
type Arc struct {
	From, Symbol, To int32
	// Signal numbers the entry of Probabilistic.Signals that the step gives.
	Signal int32
	// Weight is the probability of this arc, given its state and symbol: 1 in a
	// machine that is known, and a parameter in one that is being learned.
	Weight float64
}

// Probabilistic is a reward machine run on uncertain symbols. Each step takes a
// distribution over symbols, so its state is a belief: a distribution over states.
type Probabilistic struct {
	States, Symbols int
	Signals         []Signal
	// Arcs are ordered by From. Their weights may be changed between calls.
	Arcs []Arc
	// Model, if not nil, says how the rewards observed follow from the machine's. It may be changed between calls.
	Model *RewardModel

	first []int // Arcs[first[q]:first[q+1]] leave state q.
	// usual is the reward of a step on which nothing happens, and largest the greatest size of any.
	usual, largest float64
	outcomes       map[Signal]Outcome // Running where a signal has several.
}

// NewProbabilistic returns the machine with the given arcs, which it keeps and sorts.
func NewProbabilistic(states, symbols int, signals []Signal, arcs []Arc) *Probabilistic {
	slices.SortStableFunc(arcs, func(a, b Arc) int { return cmp.Compare(a.From, b.From) })
	first := make([]int, states+1)
	for _, arc := range arcs {
		first[arc.From+1]++
	}
	for q := range states {
		first[q+1] += first[q]
	}
	p := &Probabilistic{States: states, Symbols: symbols, Signals: signals, Arcs: arcs, first: first}
	for _, s := range signals {
		p.largest = max(p.largest, math.Abs(s.Reward))
	}
	p.largest = cmp.Or(p.largest, 1)
	return p
}

// Probabilistic returns the machine's probabilistic form: an arc of weight 1 for each transition.
func (m *Machine) Probabilistic() *Probabilistic {
	var signals []Signal
	numbers := map[Signal]int32{}
	arcs := make([]Arc, len(m.Next))
	for i := range arcs {
		from, symbol := i/len(m.Symbols), i%len(m.Symbols)
		signal, to := m.Signal(from, symbol)
		number, seen := numbers[signal]
		if !seen {
			number = int32(len(signals))
			numbers[signal], signals = number, append(signals, signal)
		}
		arcs[i] = Arc{From: int32(from), Symbol: int32(symbol), To: int32(to), Signal: number, Weight: 1}
	}
	p := NewProbabilistic(m.States(), len(m.Symbols), signals, arcs)
	p.describe(m)
	return p
}

// Leaving returns the arcs out of state q.
func (p *Probabilistic) Leaving(q int) []Arc { return p.Arcs[p.first[q]:p.first[q+1]] }

// Step writes to next the belief after one step, given the probability of each symbol on it.
func (p *Probabilistic) Step(next, belief, symbols []float64) {
	p.Filter(next, belief, symbols, nil)
}

// Filter is Step for one who knows something of the step's signal: it weighs each arc by
// what [Probabilistic.Fits] wrote for its signal (by 1, if fits is nil). It returns the probability that the signal had of fitting.
// If that is 0, so is next.
func (p *Probabilistic) Filter(next, belief, symbols, fits []float64) (probability float64) {
	clear(next)
	for q, mass := range belief {
		switch {
		case mass == 0:
		case fits == nil:
			for _, arc := range p.Leaving(q) {
				next[arc.To] += mass * symbols[arc.Symbol] * arc.Weight
			}
		default:
			for _, arc := range p.Leaving(q) {
				next[arc.To] += mass * symbols[arc.Symbol] * arc.Weight * fits[arc.Signal]
			}
		}
	}
	for _, mass := range next {
		probability += mass
	}
	if probability > 0 {
		for q := range next {
			next[q] /= probability
		}
	}
	return probability
}
