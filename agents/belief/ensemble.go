package belief

import (
	"math/rand/v2"

	"github.com/nrm/nrm/internal/vec"
	"github.com/nrm/nrm/neural/archive"
)

// Ensemble is the Awareness of that many grounders, each of which is one hypothesis.
type Ensemble int

// Hypotheses implements Awareness.
func (e Ensemble) Hypotheses(*rand.Rand) (all []Hypothesis) {
	for member := range int(e) {
		all = append(all, func(probabilities []float64, readings [][]float64) { copy(probabilities, readings[member]) })
	}
	return all
}

// Marginal implements Awareness.
func (Ensemble) Marginal(probabilities []float64, readings [][]float64) {
	vec.Average(probabilities, readings)
}

// Checkpoint has nothing to do: the grounders are the agent's.
func (Ensemble) Checkpoint(*archive.Archive, string) {}
