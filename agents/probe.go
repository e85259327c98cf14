package agents

import (
	"cmp"
	"errors"

	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/internal/parallel"
)

// probeSlots is the number of frames read in one call.
const probeSlots = 32

// Probe shows the agent a number of fresh frames of each symbol. It returns what the grounder makes of them,
// and what the agent reports: the same or, if it is aware, the mean of its voices.
func (a *Agent) Probe(source envs.Source, frames int, seed uint64) (own, reported Readings, err error) {
	if err := a.checkNames(); err != nil {
		return nil, nil, err
	}
	return a.probe(source, len(a.Symbols()), frames, seed)
}

// probe is Probe for a source with a number of symbols.
func (a *Agent) probe(source envs.Source, symbols, frames int, seed uint64) (own, reported Readings, err error) {
	prober, ok := source.(envs.Prober)
	if !ok {
		return nil, nil, errors.New("this environment does not tell its symbols, so a grounding cannot be checked against them; two runs can still be compared with each other")
	}
	if err := cmp.Or(a.checkSpec(source.Spec()), envs.ProbeError(prober)); err != nil {
		return nil, nil, err
	}
	pairs, k := a.newEyes(min(a.Settings.Shards, symbols), probeSlots), len(a.Symbols())
	own, reported = make(Readings, symbols), make(Readings, symbols)
	read := func(e *eyes, symbol int) {
		rng := random(seed, probeStream, uint64(symbol))
		for len(own[symbol]) < frames {
			shown := 0
			for shown < min(probeSlots, frames-len(own[symbol])) && prober.Probe(symbol, evaluationSeed(rng), e.show(shown)) {
				shown++
			}
			if shown == 0 {
				break
			}
			e.look()
			for slot := range shown {
				networks := e.networks(slot)
				report := networks[0]
				if a.Aware() {
					report = make([]float64, k)
					a.awareness.marginal(report, networks)
				}
				own[symbol], reported[symbol] = append(own[symbol], networks[0]), append(reported[symbol], report)
			}
		}
	}
	parallel.For(len(pairs), func(i int) {
		for symbol := i; symbol < symbols; symbol += len(pairs) {
			read(pairs[i], symbol)
		}
	})
	return own, reported, nil
}
