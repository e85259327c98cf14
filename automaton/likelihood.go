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
	starts []int   // nodes[starts[t]:starts[t+1]] are the states possible after t steps.
	place  []int32 // Where each state is in nodes, for one step.
}

type node struct {
	state       int32
	alpha, beta wide
}

// Posterior receives what the signals say of an episode. A nil field is not computed.
type Posterior struct {
	// Symbols is set to the chance of each symbol at each step, laid out as the
	// prior is. Where the prior is a softmax, the gradient of the negative
	// log-likelihood at the logits is the prior minus this.
	Symbols []float64
	// Arcs is increased by the expected number of uses of each arc: the gradient
	// of the log-likelihood with respect to the logarithm of the arc's weight.
	Arcs []float64
}

// LogLikelihood returns the logarithm of the chance that the machine gives the
// signals, when step t reads symbol s with chance prior[t*p.Symbols+s]. It is
// −Inf if no sequence of symbols fits, and the posterior is then left as it was.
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

func (tr *Trellis) forward(p *Probabilistic, prior []float64, signals []Signal) (total wide) {
	tr.nodes = append(tr.nodes[:0], node{alpha: one})
	tr.starts = append(tr.starts[:0], 0, 1)
	tr.place = slices.Grow(tr.place[:0], p.States)[:p.States]
	clear(tr.place)
	for t, signal := range signals {
		start := int32(len(tr.nodes))
		for _, from := range tr.at(t) {
			for _, arc := range p.Leaving(int(from.state)) {
				if p.Signals[arc.Signal] != signal {
					continue
				}
				if tr.place[arc.To] < start {
					tr.place[arc.To] = int32(len(tr.nodes))
					tr.nodes = append(tr.nodes, node{state: arc.To})
				}
				tr.nodes[tr.place[arc.To]].alpha.add(from.alpha.times(prior[t*p.Symbols+int(arc.Symbol)] * arc.Weight))
			}
		}
		tr.starts = append(tr.starts, len(tr.nodes))
	}
	for _, last := range tr.at(len(signals)) {
		total.add(last.alpha)
	}
	return total
}

func (tr *Trellis) backward(p *Probabilistic, prior []float64, signals []Signal, total wide, posterior Posterior) {
	clear(posterior.Symbols)
	for i := range tr.at(len(signals)) {
		tr.at(len(signals))[i].beta = one
	}
	for t, signal := range slices.Backward(signals) {
		for i, to := range tr.at(t + 1) {
			tr.place[to.state] = int32(tr.starts[t+1] + i)
		}
		for i := range tr.at(t) {
			from := &tr.at(t)[i]
			for j, arc := range p.Leaving(int(from.state)) {
				if p.Signals[arc.Signal] != signal {
					continue
				}
				symbol := t*p.Symbols + int(arc.Symbol)
				onward := tr.nodes[tr.place[arc.To]].beta.times(prior[symbol] * arc.Weight)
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
