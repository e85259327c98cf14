package automaton

import (
	"math"
	"slices"
)

// Trellis computes the exact likelihood of an episode's signals by the
// forward-backward algorithm. It visits only the states that the signals so far
// allow. The zero Trellis is ready; reusing one saves its memory.
type Trellis struct {
	nodes  []node
	starts []int     // nodes[starts[t]:starts[t+1]] are the states possible after t steps.
	place  []int32   // Where each state is in nodes, for one step.
	fits   []float64 // A row for each step, from Probabilistic.Fits.
	// logDensity is the log-likelihood with the fits as densities, and not as shares of each step's best.
	logDensity float64
}

type node struct {
	state       int32
	alpha, beta wide
}

// Posterior receives what the signals say of an episode. A nil field is not computed.
type Posterior struct {
	// Symbols is set to the probability of each symbol at each step, laid out as the
	// prior is. Where the prior is a softmax, the gradient of the negative
	// log-likelihood at the logits is the prior minus this.
	Symbols []float64
	// Arcs is increased by the expected number of uses of each arc: the gradient
	// of the log-likelihood with respect to the logarithm of the arc's weight.
	Arcs []float64
}

// LogLikelihood returns the logarithm of the probability that the machine gives the
// signals, when step t reads symbol s with probability prior[t*p.Symbols+s]. Each
// transition is weighed by how well it explains the signal. The result is −Inf if no sequence of symbols fits, and the posterior is then left as it was.
func (tr *Trellis) LogLikelihood(p *Probabilistic, prior []float64, signals []Signal, posterior Posterior) float64 {
	total := tr.forward(p, prior, signals)
	if total.mantissa == 0 {
		return math.Inf(-1)
	}
	if posterior.Symbols != nil || posterior.Arcs != nil {
		tr.backward(p, prior, signals, total, posterior)
	}
	return total.log()
}

func (tr *Trellis) at(t int) []node { return tr.nodes[tr.starts[t]:tr.starts[t+1]] }

func (tr *Trellis) fitsAt(p *Probabilistic, t int) []float64 {
	return tr.fits[t*len(p.Signals):][:len(p.Signals)]
}

func (tr *Trellis) forward(p *Probabilistic, prior []float64, signals []Signal) (total wide) {
	tr.nodes = append(tr.nodes[:0], node{alpha: one})
	tr.starts = append(tr.starts[:0], 0, 1)
	tr.place = slices.Grow(tr.place[:0], p.States)[:p.States]
	clear(tr.place)
	tr.fits, tr.logDensity = slices.Grow(tr.fits[:0], len(signals)*len(p.Signals))[:len(signals)*len(p.Signals)], 0
	for t, signal := range signals {
		start, fits := int32(len(tr.nodes)), tr.fitsAt(p, t)
		tr.logDensity += p.Fits(fits, signal, t)
		for _, from := range tr.at(t) {
			for _, arc := range p.Leaving(int(from.state)) {
				if fits[arc.Signal] == 0 {
					continue
				}
				if tr.place[arc.To] < start {
					tr.place[arc.To] = int32(len(tr.nodes))
					tr.nodes = append(tr.nodes, node{state: arc.To})
				}
				tr.nodes[tr.place[arc.To]].alpha.add(from.alpha.times(prior[t*p.Symbols+int(arc.Symbol)] * arc.Weight * fits[arc.Signal]))
			}
		}
		tr.starts = append(tr.starts, len(tr.nodes))
	}
	for _, last := range tr.at(len(signals)) {
		total.add(last.alpha)
	}
	if p.Model != nil {
		tr.logDensity += total.log()
	}
	return total
}

func (tr *Trellis) backward(p *Probabilistic, prior []float64, signals []Signal, total wide, posterior Posterior) {
	clear(posterior.Symbols)
	for i := range tr.at(len(signals)) {
		tr.at(len(signals))[i].beta = one
	}
	for t := range slices.Backward(signals) {
		fits := tr.fitsAt(p, t)
		for i, to := range tr.at(t + 1) {
			tr.place[to.state] = int32(tr.starts[t+1] + i)
		}
		for i := range tr.at(t) {
			from := &tr.at(t)[i]
			for j, arc := range p.Leaving(int(from.state)) {
				if fits[arc.Signal] == 0 {
					continue
				}
				symbol := t*p.Symbols + int(arc.Symbol)
				onward := tr.nodes[tr.place[arc.To]].beta.times(prior[symbol] * arc.Weight * fits[arc.Signal])
				from.beta.add(onward)
				use := share(from.alpha, onward, total)
				if posterior.Symbols != nil {
					posterior.Symbols[symbol] += use
				}
				if posterior.Arcs != nil {
					posterior.Arcs[p.first[from.state]+j] += use
				}
			}
		}
	}
}
