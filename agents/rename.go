package agents

import (
	"context"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/rscheck"
)

// keepPolicyStates has the policy act as before, once its grounder calls each output from[s] by the name of symbol s.
//
// The policy has learned to act on beliefs that came from the old names. Where a task admits
// the renaming, each state of its machine has a counterpart under the old names, and the policy is
// shown that. Where it does not, rewards corrected the belief in training, so the policy knows the true one.
func keepPolicyStates(ctx context.Context, a *Agent, from []int, played *rscheck.Support) error {
	if a.Generalises() {
		// Its policy has learned what the true symbols look like, from tasks that admit no other reading.
		return nil
	}
	h, states := &a.history, make([][]int, len(a.Machines))
	for task, m := range a.Machines {
		p := problem([]*automaton.Machine{m}, h.World)
		p.Support = played
		refusal, err := rscheck.Check(ctx, p, from)
		if err != nil {
			return err
		}
		for q, counterpart := range counterparts(m, from) {
			if refusal != nil && a.aids.AddsEvidence() {
				counterpart = q
			}
			if h.PolicyStates != nil {
				counterpart = h.PolicyStates[task][counterpart]
			}
			states[task] = append(states[task], counterpart)
		}
	}
	h.PolicyStates = states
	return nil
}

// policyState returns the state that the policy is shown for a state of one of the agent's tasks.
func (h *history) policyState(task, state int) int {
	if h.PolicyStates == nil {
		return state
	}
	return h.PolicyStates[task][state]
}

// counterparts returns, for each state, the one that a shortest episode to it reaches when each symbol s is read as image[s].
func counterparts(m *automaton.Machine, image []int) []int {
	counterpart, met := make([]int, m.States()), make([]bool, m.States())
	for q := range counterpart {
		counterpart[q] = q
	}
	met[0] = true
	for queue := []int{0}; len(queue) > 0; queue = queue[1:] {
		for symbol, next := range m.Row(queue[0]) {
			if !met[next] && !m.Terminal(queue[0]) {
				met[next] = true
				counterpart[next] = m.Step(counterpart[queue[0]], image[symbol])
				queue = append(queue, int(next))
			}
		}
	}
	return counterpart
}
