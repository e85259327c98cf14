package belief

import (
	"math/big"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/nrm/nrm/neural/archive"
	"github.com/nrm/nrm/rscheck"
)

// Mixture is Awareness by the audit: one grounder, followed by each admitted map in turn. Any such
// reading fits the rewards as well as the grounder's own, so nothing needs training. Call SetMaps before use.
type Mixture struct {
	maps   *rscheck.Maps
	shares [][]float64
}

// mostHypotheses is the most maps that read an episode. Past it they are drawn, though the marginal stays exact.
const mostHypotheses = 64

// SetMaps replaces the maps that are mixed.
func (m *Mixture) SetMaps(maps *rscheck.Maps) { m.maps, m.shares = maps, maps.Shares() }

// HasMaps reports whether SetMaps has been called.
func (m *Mixture) HasMaps() bool { return m.maps != nil }

// Hypotheses implements Awareness.
func (m *Mixture) Hypotheses(rng *rand.Rand) (all []Hypothesis) {
	add := func(image []int) {
		all = append(all, func(probabilities []float64, readings [][]float64) {
			clear(probabilities)
			for symbol, p := range readings[0] {
				probabilities[image[symbol]] += p
			}
		})
	}
	if m.maps.Count().Cmp(big.NewInt(mostHypotheses)) > 0 {
		for range mostHypotheses {
			add(m.maps.Sample(rng))
		}
		return all
	}
	for image := range m.maps.All() {
		add(slices.Clone(image))
	}
	return all
}

// Marginal implements Awareness.
func (m *Mixture) Marginal(probabilities []float64, readings [][]float64) {
	clear(probabilities)
	for symbol, p := range readings[0] {
		floats.AddScaled(probabilities, p, m.shares[symbol])
	}
}

// Checkpoint has nothing to do: the maps follow from the agent's tasks, world and labels.
func (*Mixture) Checkpoint(*archive.Archive, string) {}
