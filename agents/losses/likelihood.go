// Package losses holds the ways for a grounder to learn from a machine, and the mitigations
// of shortcuts that add to them. Each is a [grounding.NewLoss], in a file of its own.
package losses

import (
	"math"

	"github.com/nrm/nrm/agents/grounding"
)

// Likelihood is the default loss: the negative logarithm of the exact
// probability that the machine, run on the grounder's symbols, pays each episode's rewards.
func Likelihood(grounding.Setup) grounding.Loss { return grounding.LossFunc(likelihood) }

func likelihood(b *grounding.Batch) (loss float64) {
	for _, s := range b.Episodes {
		logLikelihood := b.Posterior(s)
		if math.IsInf(logLikelihood, -1) {
			continue // The trainer accounts for it.
		}
		loss -= logLikelihood
		for i, posterior := range s.Scratch {
			s.Gradient[i] += s.Probabilities[i] - posterior
		}
	}
	return loss
}
