package diagnose

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/internal/vec"
)

// Samples sums up the sequences of symbols that an aware agent's hypotheses read in fresh episodes, without the rewards.
type Samples struct {
	Sequences int `json:"sequences"`
	// Fit is the share of them that would earn the episode's rewards, and Right the share that misread nothing.
	Fit   float64 `json:"fit"`
	Right float64 `json:"right"`
	// Groundings sorts them by what they misread, the commonest first.
	Groundings []SampledGrounding `json:"groundings"`
}

// SampledGrounding is one way to read an episode.
type SampledGrounding struct {
	// Misreads holds phrases such as "gem as pickaxe". It is empty for the truth.
	Misreads []string `json:"misreads"`
	Share    float64  `json:"share"`
}

// summarise sums up the hypotheses of some episodes.
func summarise(machines []*automaton.Probabilistic, symbols []string, episodes []Episode) *Samples {
	var fit, right vec.Mean
	found := map[string]*SampledGrounding{}
	for _, e := range episodes {
		for _, read := range e.Hypotheses {
			misreads := []string{}
			for t, symbol := range e.True {
				if read[t] != symbol {
					misreads = append(misreads, symbols[symbol]+" as "+symbols[read[t]])
				}
			}
			slices.Sort(misreads)
			misreads = slices.Compact(misreads)
			key := strings.Join(misreads, "\n")
			found[key] = cmp.Or(found[key], &SampledGrounding{Misreads: misreads})
			found[key].Share++
			fit.Count(machines[e.Task].Reproduces(read, e.Signals))
			right.Count(len(misreads) == 0)
		}
	}
	samples := &Samples{Sequences: int(fit.N), Fit: fit.Value(), Right: right.Value()}
	for _, key := range slices.Sorted(maps.Keys(found)) {
		samples.Groundings = append(samples.Groundings, SampledGrounding{found[key].Misreads, found[key].Share / fit.N})
	}
	slices.SortStableFunc(samples.Groundings, func(a, b SampledGrounding) int { return cmp.Compare(b.Share, a.Share) })
	return samples
}
