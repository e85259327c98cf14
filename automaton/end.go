package automaton

import (
	"fmt"
	"slices"
)

// End says what acceptance does to an episode. The zero value is EndAccept.
type End string

const (
	// EndAccept terminates an episode at the first acceptance, as a success.
	EndAccept End = "accept"
	// EndHorizon goes on through acceptance. An episode terminates only in a
	// dead state, and succeeds if it is in an accepting one when it is cut.
	EndHorizon End = "horizon"
	// EndRepeat counts a lap at each acceptance, and restarts the machine.
	// An episode succeeds if it has a lap and no failure.
	EndRepeat End = "repeat"
)

// Ends lists every End, the default first.
var Ends = []End{EndAccept, EndHorizon, EndRepeat}

// Check returns an error unless e is one of Ends, or the zero value.
func (e End) Check() error {
	if e != "" && !slices.Contains(Ends, e) {
		return fmt.Errorf("unknown end %q: choose from %s, %s, %s", e, EndAccept, EndHorizon, EndRepeat)
	}
	return nil
}

// WithEnd returns m, which must end at acceptance, with another end. States keep their
// numbers, so under EndRepeat the accepting ones are still there, though no step enters them.
func (m *Machine) WithEnd(end End) (*Machine, error) {
	switch err := end.Check(); {
	case err != nil:
		return nil, err
	case m.End != "" && m.End != EndAccept:
		return nil, fmt.Errorf("the machine already has the end %s", m.End)
	case end == "" || end == EndAccept:
		return m, nil
	}
	ended := *m
	if ended.End = end; end == EndRepeat {
		ended.Next, ended.Laps = slices.Clone(m.Next), make([]bool, len(m.Next))
		for i, to := range m.Next {
			if m.Accepting(int(to)) {
				ended.Next[i], ended.Laps[i] = 0, true
			}
		}
	}
	return &ended, nil
}

// Terminal reports whether an episode terminates on entering state q.
func (m *Machine) Terminal(q int) bool {
	return m.Outcomes[q] == Failure || m.Outcomes[q] == Success && m.End != EndHorizon && m.Starts == nil
}

// Accepting reports whether the task is done in state q. Under EndHorizon, an episode that is cut there succeeds.
func (m *Machine) Accepting(q int) bool { return m.Outcomes[q] == Success }

// Lap reports whether reading symbol s in state q counts a lap, which it can only under EndRepeat.
func (m *Machine) Lap(q, s int) bool { return m.Laps != nil && m.Laps[q*len(m.Symbols)+s] }

// Achieves reports whether reading symbol s in state q leads to acceptance or counts a lap.
func (m *Machine) Achieves(q, s int) bool { return m.Accepting(m.Step(q, s)) || m.Lap(q, s) }

// StepsToSuccess returns the fewest steps from each state to acceptance or to the next lap, or Unreachable.
func (m *Machine) StepsToSuccess() []int {
	goal := make([]bool, len(m.Outcomes))
	for q := range goal {
		goal[q] = m.Accepting(q)
	}
	if m.Laps == nil {
		return m.Distances(goal)
	}
	// For this purpose a lap leads to a goal state of its own, after the rest.
	unrolled := Table{m.Symbols, slices.Concat(m.Next, m.Row(0))}
	for i, lap := range m.Laps {
		if lap {
			unrolled.Next[i] = int32(len(goal))
		}
	}
	return unrolled.Distances(append(goal, true))[:len(goal)]
}

// SucceedsOnRepeating reports whether a long episode that reads nothing but symbol s can be a success.
func (m *Machine) SucceedsOnRepeating(s int) (succeeds bool) {
	// The first half of the steps leads into a cycle, and the second goes round it.
	for q, step := 0, 0; step < 2*m.States(); step++ {
		succeeds = succeeds || step >= m.States() && m.Achieves(q, s)
		if q = m.Step(q, s); m.Terminal(q) {
			return m.Accepting(q)
		}
	}
	return succeeds
}
