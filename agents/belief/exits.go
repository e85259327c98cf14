package belief

import (
	"gonum.org/v1/gonum/floats"

	"github.com/nrm/nrm/automaton"
)

// With no signal to rule states out, each soon has some belief. So a machine of more than manyStates
// is stepped by its exits, and drops a state whose belief is negligible. Smaller ones are quick anyway.
const manyStates, negligible = 256, 1e-9

// exits holds, for each state, the transitions that leave it. All other symbols stay.
type exits [][]exit

type exit struct{ symbol, to int32 }

func newExits(m *automaton.Machine) exits {
	all := make(exits, m.States())
	for q := range all {
		for symbol, to := range m.Row(q) {
			if int(to) != q {
				all[q] = append(all[q], exit{int32(symbol), to})
			}
		}
	}
	return all
}

// step is [automaton.Probabilistic.Step], to within negligible for each state.
func (all exits) step(next, belief, symbols []float64) {
	clear(next)
	total := floats.Sum(symbols)
	for q, mass := range belief {
		if mass <= negligible {
			continue
		}
		stay := total
		for _, e := range all[q] {
			next[e.to] += mass * symbols[e.symbol]
			stay -= symbols[e.symbol]
		}
		next[q] += mass * max(stay, 0)
	}
	floats.Scale(1/floats.Sum(next), next)
}
