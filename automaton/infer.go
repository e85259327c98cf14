package automaton

import (
	"slices"
)

// Possible reports whether any symbols could have earned an episode's signals.
func (p *Probabilistic) Possible(observed []Signal) bool {
	var trellis Trellis
	return trellis.forward(p, slices.Repeat([]float64{1}, len(observed)*p.Symbols), observed).mantissa > 0
}

// Infer returns the likeliest way through a machine that gives an episode's signals, when most steps are taken to do
// nothing. It returns whether that is a success and its laps, or false if the machine cannot give them.
func (p *Probabilistic) Infer(m *Machine, observed []Signal) (success bool, laps int, ok bool) {
	likely := *p
	likely.Arcs = slices.Clone(p.Arcs)
	for i, arc := range likely.Arcs {
		likely.Arcs[i].Weight = p.priorOf(arc)
	}
	var trellis Trellis
	symbols, ok := trellis.Likeliest(&likely, slices.Repeat([]float64{1}, len(observed)*p.Symbols), observed)
	state := 0
	for _, symbol := range symbols {
		if m.Lap(state, symbol) {
			laps++
		}
		state = m.Step(state, symbol)
	}
	return ok && (m.Accepting(state) || laps > 0 && !m.Terminal(state)), laps, ok
}

// priorOf returns how likely an arc is taken to be when nothing is known of the symbols.
func (p *Probabilistic) priorOf(arc Arc) float64 {
	if arc.To == arc.From && p.Signals[arc.Signal].Reward == p.usual {
		return usualShare
	}
	return 1 - usualShare
}
