package grid

import (
	"slices"

	"github.com/nrm/nrm/automaton"
)

// node is a point of the search for an episode that goes on past acceptance.
type node struct {
	state, cell int32
	lapped      bool
}

// lasts reports whether some walk of the whole horizon is a success. It takes a scarce
// item to be there or gone as the agent likes, and gives up
// after visiting a number of nodes; in either case its yes is not sure.
func (s *search) lasts(m *automaton.Machine, symbolOf []int32, scarce []bool, nodes int) (lasts, sure bool) {
	succeeds := func(at node) bool { return at.lapped || m.Accepting(int(at.state)) }
	successors := func(into []node, at node) []node {
		read := func(cell int32, k kind) {
			q, symbol := int(at.state), int(symbolOf[k])
			if to := m.Step(q, symbol); m.Outcomes[to] != automaton.Failure {
				into = append(into, node{int32(to), cell, at.lapped || m.Lap(q, symbol)})
			}
		}
		for action := range actions {
			cell := s.target(at.cell, action)
			if read(cell, s.kinds[cell]); scarce != nil && scarce[s.kinds[cell]] {
				read(cell, s.empty())
			}
		}
		return into
	}
	var next, back []node
	// settles reports whether the agent can go to and fro from here for any number of steps, and succeed.
	settles := func(at node, left int) bool {
		for _, other := range next {
			if back = successors(back[:0], other); succeeds([2]node{at, other}[left%2]) && slices.Contains(back, at) {
				return true
			}
		}
		return false
	}

	// The nodes that a walk can be at after each step. A node's mark is the last step that reached it.
	layer, marks := []node{{cell: s.agent}}, map[node]int{}
	var later []node
	for step, work := 1, 0; step <= s.Horizon() && len(layer) > 0; step++ {
		if work += len(layer); work > nodes {
			return true, false
		}
		later = later[:0]
		for _, at := range layer {
			if next = successors(next[:0], at); settles(at, s.Horizon()-step+1) {
				return true, scarce == nil
			}
			for _, to := range next {
				if marks[to] != step {
					marks[to], later = step, append(later, to)
				}
			}
		}
		layer, later = later, layer
	}
	lasts = slices.ContainsFunc(layer, succeeds)
	return lasts, !lasts || scarce == nil
}

func goesOn(m *automaton.Machine) bool {
	return m.End == automaton.EndHorizon || m.End == automaton.EndRepeat
}
