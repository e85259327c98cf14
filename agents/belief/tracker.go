package belief

import "github.com/nrm/nrm/envs"

// Tracker follows the episodes of one slot. Its belief, a distribution over the machine's states, starts sure of state 0.
type Tracker interface {
	// Advance writes the belief after a step. It must keep nothing else between calls, or runs will not resume exactly.
	// It returns the probability that the step's signal had, or 1 if it does not tell.
	Advance(next []float64, step Step) float64
}

// Step is what a Tracker is told of one step.
type Step struct {
	Task *Task
	// Belief is the one before the step.
	Belief []float64
	// Symbols is the grounder's reading of the new frame, or nil with no grounder.
	Symbols []float64
	// Fits holds how well each of the machine's signals explains the step's. It is nil unless rewards may correct the belief.
	Fits []float64
}

// Grounded runs the machine on the grounder's symbols.
type Grounded struct{}

// Advance implements Tracker.
func (Grounded) Advance(next []float64, s Step) float64 {
	if s.Fits == nil && s.Task.exits != nil {
		s.Task.exits.step(next, s.Belief, s.Symbols)
		return 1
	}
	probability := s.Task.Probabilistic.Filter(next, s.Belief, s.Symbols, s.Fits)
	if probability == 0 {
		s.Task.Probabilistic.Step(next, s.Belief, s.Symbols)
	}
	if s.Fits == nil {
		return 1
	}
	return probability
}

// Oracle is told the true state.
type Oracle struct {
	Truth envs.Inspector
	Slot  int
}

// Advance implements Tracker.
func (o Oracle) Advance(next []float64, s Step) float64 {
	clear(next)
	truth := o.Truth.Truth(o.Slot)
	if truth.State != envs.Unknown {
		next[truth.State] = 1
		return 1
	}
	// The parts of a conjunction have a state each.
	for q, mass := range s.Belief {
		if truth.Symbol != envs.Unknown {
			next[s.Task.Machine.Step(q, truth.Symbol)] += mass
		}
	}
	return 1
}
