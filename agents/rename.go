package agents

import (
	"context"
	"slices"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/rscheck"
)

// rename has an agent's grounder call each output from[s] by the name of symbol s.
//
// The policy has learned to act on beliefs that came from the old names. Where a task admits
// the renaming, each state of its machine has a twin under the old names, and the policy is
// shown that. Where it does not, rewards corrected the belief in training, so the policy knows the true one.
func rename(ctx context.Context, a *Agent, from []int, played *rscheck.Support) error {
	if slices.IsSorted(from) {
		return nil
	} else if a.Generalises() {
		// Its policy has learned what the true symbols look like, from tasks that admit no other reading.
		a.grounders[0].Adopt(a.grounders[0], from)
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
		for q, twin := range twins(m, from) {
			if refusal != nil && a.aids.AddsEvidence() {
				twin = q
			}
			if h.PolicyStates != nil {
				twin = h.PolicyStates[task][twin]
			}
			states[task] = append(states[task], twin)
		}
	}
	h.PolicyStates = states
	a.grounders[0].Adopt(a.grounders[0], from)
	return nil
}

// policyState returns the state that the policy is shown for a state of one of the agent's tasks.
func (h *history) policyState(task, state int) int {
	if h.PolicyStates == nil {
		return state
	}
	return h.PolicyStates[task][state]
}

// twins returns, for each state, the one that a shortest episode to it reaches when each symbol s is read as image[s].
func twins(m *automaton.Machine, image []int) []int {
	twin, met := make([]int, m.States()), make([]bool, m.States())
	for q := range twin {
		twin[q] = q
	}
	met[0] = true
	for queue := []int{0}; len(queue) > 0; queue = queue[1:] {
		for symbol, next := range m.Row(queue[0]) {
			if !met[next] && !m.Terminal(queue[0]) {
				met[next], twin[next], queue = true, m.Step(twin[queue[0]], image[symbol]), append(queue, int(next))
			}
		}
	}
	return twin
}
