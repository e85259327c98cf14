package agents

import (
	"cmp"
	"slices"

	"github.com/nrm/nrm/agents/aids"
	"github.com/nrm/nrm/agents/belief"
	"github.com/nrm/nrm/internal/vec"
	"github.com/nrm/nrm/rl"
)

// lookahead plans the subgoals of a controller's slots, by the policy's own value.
type lookahead struct {
	agent *Agent
	actor *rl.Actor
	err   error // The first of the actor's.
	// plans were made with the weights that the agent had at a number of steps.
	plans map[*belief.Task]*aids.Plan
	steps int
}

// lookaheadRows is the number of exemplars of each symbol, which are valued in one call.
const lookaheadRows = 8

// choose gives an episode a new subgoal if its likeliest state is not the one that it was last planned for, or if it has stalled.
func (l *lookahead) choose(s *beliefState, r *aids.Replanning, features []float32) error {
	m := s.goal.Machine
	if m.Starts != nil || !endsAtAcceptance(m) {
		return nil
	}
	copy(s.spare, s.belief)
	s.goal.AssumeRunning(s.spare)
	q := vec.Argmax(s.spare)
	if q == s.plannedFor && !r.Stalled() {
		return nil
	}
	r.Begin()
	if l.plans == nil || l.steps != l.agent.Steps {
		l.plans, l.steps = map[*belief.Task]*aids.Plan{}, l.agent.Steps
	}
	if l.plans[s.goal] == nil {
		l.plans[s.goal] = aids.NewPlan(m, s.progress, l.agent.exemplars, l.value, min(l.agent.Settings.Gamma, mostPlanDiscount))
	}
	if q == s.plannedFor {
		s.subgoal = l.plans[s.goal].Another(q, features, r)
	} else {
		s.plannedFor, s.subgoal = q, l.plans[s.goal].Choose(q, features)
	}
	return l.err
}

// mostPlanDiscount keeps a plan from going round in a cycle when the policy does not discount.
const mostPlanDiscount = 0.999

// value is an [aids.Value].
func (l *lookahead) value(frames [][]float32, goal int32, harms []int32) (values []float64) {
	k := len(l.agent.Symbols())
	for part := range slices.Chunk(frames, lookaheadRows) {
		for row, features := range part {
			input := vec.Row(l.actor.Inputs, row, len(features)+2*k)
			context := input[copy(input, features):]
			clear(context)
			addSubgoal(context, &aids.Subgoal{Helps: []int32{goal}, Harms: harms}, 1)
		}
		l.err = cmp.Or(l.err, l.actor.Forward())
		for row := range part {
			_, value := l.actor.Output(row)
			values = append(values, float64(value))
		}
	}
	return values
}

func addSubgoal(context []float32, goal *aids.Subgoal, mass float32) {
	for _, s := range goal.Helps {
		context[s] += mass
	}
	for _, s := range goal.Harms {
		context[len(context)/2+int(s)] += mass
	}
}

// exemplar is a frame in which a subgoal was reached.
type exemplar struct {
	symbol   int
	features []float32
}

// readSymbol returns the symbol that the agent takes a slot's frame for, or that a declared baseline is told.
func (w *Worker) readSymbol(slot int) (symbol int, ok bool) {
	if symbols := w.states[slot].symbols; symbols != nil {
		return vec.Argmax(symbols), true
	} else if w.agent.kind.Inspects {
		return w.truth.Truth(slot).Symbol, true
	}
	return 0, false
}

// noteExemplar keeps a slot's frame, if it is the round's first for its symbol.
func (w *Worker) noteExemplar(slot int) {
	symbol, ok := w.readSymbol(slot)
	if ok && w.agent.exemplars != nil && !slices.ContainsFunc(w.exemplars, func(e exemplar) bool { return e.symbol == symbol }) {
		w.exemplars = append(w.exemplars, exemplar{symbol, slices.Clone(w.encoded[slot])})
	}
}
