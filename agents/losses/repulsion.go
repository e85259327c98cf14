package losses

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/nrm/nrm/agents/grounding"
)

// repulsionWeight is enough to move a member to another admitted map, and too little to make it misfit the rewards.
const repulsionWeight = 0.2

// Repulsion is the term of bears (Marconato et al., 2024). It rewards the divergence of an
// ensemble's member from the mean of itself and those before it. The first member has none.
func Repulsion(s grounding.Setup) grounding.Loss {
	if s.Member == 0 {
		return nil
	}
	weight, members := repulsionWeight*s.Weight, float64(s.Member+1)
	return grounding.LossFunc(func(b *grounding.Batch) (loss float64) {
		sum := slices.Clone(b.Probabilities)
		for earlier := range s.Member {
			floats.Add(sum, b.ReadBy(earlier))
		}
		for i, p := range b.Probabilities {
			logRatio := math.Log(members * p / sum[i])
			loss -= weight * p * logRatio
			b.Scratch[i] = -weight * (logRatio - p/sum[i])
		}
		b.ThroughSoftmax()
		return loss
	})
}
