package automaton

import "slices"

// Conjunction returns a machine that runs several side by side, and so never builds their product.
// Its states are theirs, one part after another. An episode is in one state of each part: it fails when any
// part does, succeeds when all accept at once, and is paid the mean of their rewards.
//
// The parts must be machines of formulas over one alphabet, that end at acceptance. One part is returned as it is.
func Conjunction(parts ...*Machine) *Machine {
	if len(parts) == 1 {
		return parts[0]
	}
	m, n := &Machine{Table: Table{Symbols: parts[0].Symbols}}, float64(len(parts))
	for _, part := range parts {
		start := len(m.Outcomes)
		m.Starts, m.Outcomes = append(m.Starts, start), append(m.Outcomes, part.Outcomes...)
		m.Costs = append(m.Costs, part.Costs...)
		for i, to := range part.Next {
			m.Next, m.Rewards = append(m.Next, to+int32(start)), append(m.Rewards, part.Rewards[i]/n)
		}
		for _, potential := range part.Potentials {
			m.Potentials = append(m.Potentials, potential/n)
		}
	}
	return m
}

// StepParts moves the state of each part of a [Conjunction] on a symbol. It returns what the step pays, and what it does to the episode.
func (m *Machine) StepParts(states []int, s int) (reward float64, outcome Outcome) {
	for i, q := range states {
		states[i], reward = m.Step(q, s), reward+m.Reward(q, s)
	}
	switch {
	case slices.ContainsFunc(states, m.Terminal):
		return reward, Failure
	case slices.ContainsFunc(states, func(q int) bool { return !m.Accepting(q) }):
		return reward, Running
	}
	return reward, Success
}
