package losses

import (
	"github.com/nrm/nrm/agents/grounding"
	"github.com/nrm/nrm/internal/vec"
)

// labelsPerBatch is the most labelled frames in one batch; more than that take turns at random.
const labelsPerBatch = 16

// Labels is the cross-entropy of the labelled frames in the settings.
func Labels(s grounding.Setup) grounding.Loss {
	return grounding.LossFunc(func(b *grounding.Batch) (loss float64) {
		n := len(s.Labels.Symbols)
		chosen := b.Rand.Perm(n)[:min(n, labelsPerBatch)]
		features := make([][]float32, len(chosen))
		for i, label := range chosen {
			features[i] = vec.Row(s.Labels.Features, label, s.Features)
		}
		labelled := b.Extra(features)
		for i, label := range chosen {
			loss += labelled.CrossEntropy(i, s.Labels.Symbols[label], s.Weight)
		}
		return loss
	})
}
