package automaton

import (
	"math"
	"slices"
)

// LogTruth returns the logarithm of the degree to which the symbols give the signals
// in product fuzzy logic, where "a and b" is ab and "a or b" is a + b − ab. A state
// holds after a step if, for some arc that fits the step's signal, the arc's
// state held and its symbol was read. The prior is as for LogLikelihood.
//
// Gradient, laid out as the prior is, is set to the derivative of the result by the
// logarithm of each probability. If no sequence fits, the result is −Inf and gradient is left as it was.
func (tr *Trellis) LogTruth(p *Probabilistic, prior []float64, signals []Signal, gradient []float64) float64 {
	if tr.forward(p, prior, signals).mantissa == 0 {
		return math.Inf(-1)
	}
	// A node's alpha is its truth. The last node stands for the end, in whichever state.
	end := len(tr.nodes)
	tr.nodes = append(tr.nodes, node{})
	falsity := make([]float64, len(tr.nodes))
	for i := 1; i <= end; i++ {
		tr.nodes[i].alpha, falsity[i] = wide{}, 1
	}
	or := func(node int, truth wide) {
		tr.nodes[node].alpha.add(truth.times(falsity[node]))
		falsity[node] *= truth.negated()
	}
	for t := range signals {
		for l := range tr.links(p, prior, t) {
			or(int(l.to), tr.nodes[l.from].alpha.times(l.probability))
		}
	}
	for i := tr.starts[len(signals)]; i < end; i++ {
		or(end, tr.nodes[i].alpha)
	}

	// A node's beta is the derivative of the total by its truth. That of an "or" by one part is the falsity of the others.
	total := tr.nodes[end].alpha
	for i := tr.starts[len(signals)]; i < end; i++ {
		tr.nodes[i].beta = one.times(falsity[end] / tr.nodes[i].alpha.negated())
	}
	clear(gradient)
	for t := range slices.Backward(signals) {
		for l := range tr.links(p, prior, t) {
			from := &tr.nodes[l.from]
			onward := tr.nodes[l.to].beta.times(l.probability).times(falsity[l.to] / from.alpha.times(l.probability).negated())
			from.beta.add(onward)
			gradient[t*p.Symbols+int(l.symbol)] += share(from.alpha, onward, total)
		}
	}
	return total.log()
}
