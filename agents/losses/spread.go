package losses

import "github.com/nrm/nrm/agents/grounding"

// exploringWeight multiplies the usual weight of the entropy term. It was tuned on MNIST-Half, with held-out training images.
const exploringWeight = 10

// Spread leads a member of an ensemble that is exploring towards a map that uses every symbol.
// Repulsion alone seldom finds such a map where a collapse fits the labels too.
func Spread(setup grounding.Setup) grounding.Loss {
	setup.Weight *= exploringWeight
	entropy := Entropy(setup)
	return grounding.LossFunc(func(b *grounding.Batch) float64 {
		if !b.Exploring {
			return 0
		}
		return entropy.Score(b)
	})
}
