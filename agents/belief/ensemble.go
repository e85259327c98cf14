package belief

import (
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/nrm/nrm/internal/vec"
	"github.com/nrm/nrm/neural/archive"
)

// Ensemble is the Awareness of several grounders, each of which is one hypothesis.
type Ensemble struct {
	Members int
	// Alike, if not nil, holds for each member the first that learned the same map. Each map then counts once.
	Alike []int
}

// Hypotheses implements Awareness.
func (e *Ensemble) Hypotheses(*rand.Rand) (all []Hypothesis) {
	for member := range e.Members {
		if e.Alike == nil || member < len(e.Alike) && e.Alike[member] == member {
			all = append(all, func(probabilities []float64, readings [][]float64) { copy(probabilities, readings[member]) })
		}
	}
	return all
}

// Marginal implements Awareness. With Alike, it is the mean over the maps of the mean reading of each map's members.
func (e *Ensemble) Marginal(probabilities []float64, readings [][]float64) {
	if e.Alike == nil {
		vec.Average(probabilities, readings)
		return
	}
	sizes, maps := make([]int, len(e.Alike)), len(slices.Compact(slices.Sorted(slices.Values(e.Alike))))
	for _, first := range e.Alike {
		sizes[first]++
	}
	clear(probabilities)
	for member, first := range e.Alike {
		floats.AddScaled(probabilities, 1/float64(maps*sizes[first]), readings[member])
	}
}

// Checkpoint has nothing to do: the grounders are the agent's, and whoever sets Alike keeps it.
func (*Ensemble) Checkpoint(*archive.Archive, string) {}
