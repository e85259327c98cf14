package grounding

import (
	"math/rand/v2"

	"github.com/nrm/nrm/internal/region"
)

// LastLoss returns the value of the last grounder's last loss on a batch that is the same each time, and its gradient at the weights.
func (t *Trainer) LastLoss() (value float64, gradient []float32) {
	m := t.members[len(t.members)-1]
	b := m.batches[0]
	b.begin(t.Machines, rand.New(rand.NewPCG(1, 1)))
	_, load := t.Buffer.drawBatch(b.Rand)
	load(b)
	b.read(nil)
	value = b.score(m.losses[len(m.losses)-1:], false).loss
	b.backpropagate(0)
	return value, b.gradient
}

// Restarted returns the number of times that the first grounder has been given new weights.
func (t *Trainer) Restarted() int { return t.members[0].search.Restarts }

// Weight returns that of a step's gradient.
func (e *Episode) Weight(step int) float64 { return e.weight(step) }

// SetRegion gives an output a region.
func (g *Grounder) SetRegion(output int, r *region.Region) { g.regions.set(output, r) }
