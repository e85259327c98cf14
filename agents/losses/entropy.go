package losses

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/nrm/nrm/agents/grounding"
	"github.com/nrm/nrm/internal/vec"
)

// entropyWeight is small, since most frames truly are empty.
const entropyWeight = 0.05

// Entropy rewards the entropy of a batch's mean reading (Manhaeve et al., 2021), so that every symbol is put to use.
func Entropy(setup grounding.Setup) grounding.Loss {
	weight := entropyWeight * setup.Weight
	return grounding.LossFunc(func(b *grounding.Batch) float64 {
		k, n := b.Symbols(), float64(b.Len())
		mean := make([]float64, k)
		for i := range b.Len() {
			floats.AddScaled(mean, 1/n, vec.Row(b.Probabilities, i, k))
		}
		for i := range b.Scratch {
			b.Scratch[i] = weight * math.Log(mean[i%k])
		}
		b.ThroughSoftmax()
		return -weight * n * stat.Entropy(mean)
	})
}
