package automaton

import "iter"

// link is an arc at one step of a trellis, between two of its nodes.
type link struct {
	from, to, symbol int32
	probability      float64
}

// links yields the arcs that fit step t's signal, once forward has found the nodes.
func (tr *Trellis) links(p *Probabilistic, prior []float64, t int) iter.Seq[link] {
	return func(yield func(link) bool) {
		fits := tr.fitsAt(p, t)
		for i, to := range tr.at(t + 1) {
			tr.place[to.state] = int32(tr.starts[t+1] + i)
		}
		for i, from := range tr.at(t) {
			for _, arc := range p.Leaving(int(from.state)) {
				if fits[arc.Signal] == 0 {
					continue
				}
				if !yield(link{int32(tr.starts[t] + i), tr.place[arc.To], arc.Symbol, prior[t*p.Symbols+int(arc.Symbol)] * arc.Weight * fits[arc.Signal]}) {
					return
				}
			}
		}
	}
}
