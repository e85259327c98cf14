package losses

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/nrm/nrm/agents/grounding"
	"github.com/nrm/nrm/neural/archive"
)

type priors struct {
	weight float64
	// counts is a moving sum of each symbol's abduced labels, and fresh holds those of each shard's latest batch.
	counts []float64
	fresh  [][]float64
}

const (
	priorsWeight = 0.1
	// priorsMemory is the share of the counts that a step keeps.
	priorsMemory = 0.95
)

// Priors makes up for imbalance, after Tsamoura et al. (2025). It estimates how common each symbol is from
// abduced labels, and adds the cross-entropy of the rare ones, with more weight the rarer they are.
func Priors(setup grounding.Setup) grounding.Loss {
	k := setup.Symbols
	t := &priors{weight: priorsWeight * setup.Weight, counts: make([]float64, k)}
	for range setup.Shards {
		t.fresh = append(t.fresh, make([]float64, k))
	}
	return t
}

func (p *priors) Score(b *grounding.Batch) (loss float64) {
	fresh, most := p.fresh[b.Shard], slices.Max(p.counts)
	clear(fresh)
	for _, e := range b.Episodes {
		for t, symbol := range b.Abduce(e) {
			fresh[symbol]++
			// The root keeps a symbol that has hardly been seen from drowning the rest.
			loss += e.CrossEntropy(t, symbol, p.weight*(math.Sqrt((most+1)/(p.counts[symbol]+1))-1))
		}
	}
	return loss
}

func (p *priors) Update() {
	floats.Scale(priorsMemory, p.counts)
	for _, fresh := range p.fresh {
		floats.Add(p.counts, fresh)
	}
}

func (p *priors) Checkpoint(a *archive.Archive, name string) {
	archive.Array(a, name+"/counts", p.counts)
}
