package automaton

import "slices"

// Likeliest returns the likeliest sequence of symbols among those that give the
// signals, by Viterbi's algorithm. The prior is as for LogLikelihood. It returns
// false if no sequence fits. Of two symbols that tie, it takes the earlier.
func (tr *Trellis) Likeliest(p *Probabilistic, prior []float64, signals []Signal) (symbols []int, ok bool) {
	if tr.forward(p, prior, signals).mantissa == 0 {
		return nil, false
	}
	// Each node's beta is the probability of its best way to the end, which begins with the step in best.
	type step struct{ symbol, node int32 }
	best := make([]step, len(tr.nodes))
	for i := range tr.at(len(signals)) {
		tr.at(len(signals))[i].beta = one
	}
	for t := range slices.Backward(signals) {
		for l := range tr.links(p, prior, t) {
			from, onward := &tr.nodes[l.from], tr.nodes[l.to].beta.times(l.probability)
			if onward.mantissa > 0 && (from.beta.mantissa == 0 || share(onward, one, from.beta) > 1) {
				from.beta, best[l.from] = onward, step{l.symbol, l.to}
			}
		}
	}
	symbols = make([]int, len(signals))
	node := int32(0)
	for t := range symbols {
		symbols[t], node = int(best[node].symbol), best[node].node
	}
	return symbols, true
}
