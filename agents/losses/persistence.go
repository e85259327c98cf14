package losses

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/nrm/nrm/agents/grounding"
)

// persistenceWeight is shared by all the steps up to the next reward. It is below 1 so that they cannot outweigh the one that paid.
const persistenceWeight = 0.4

// Persistence holds that the symbol which last paid goes on holding: each later step costs −log of the probability that it is read
// like that one. It is a prior against shortcuts of context, right for symbols that last and wrong for those that do not.
func Persistence(setup grounding.Setup) grounding.Loss {
	return grounding.LossFunc(func(b *grounding.Batch) (loss float64) {
		clear(b.Scratch)
		for _, s := range b.Episodes {
			next := s.Len() // The next step that pays.
			for step := s.Len() - 1; step >= 0; step-- {
				if s.Episode.Paid(step) {
					loss, next = loss+readAlike(s.Slice(step, next), persistenceWeight*setup.Weight), step
				}
			}
		}
		b.ThroughSoftmax()
		return loss
	})
}

// readAlike returns the mean of −log P(a later frame is read as the first is), and adds its gradient at the probabilities to Scratch.
func readAlike(f grounding.Frames, weight float64) (loss float64) {
	first, _, atFirst := f.Frame(0)
	for i := 1; i < f.Len(); i++ {
		later, _, atLater := f.Frame(i)
		share, same := weight/float64(f.Len()-1), floats.Dot(first, later)
		loss -= share * math.Log(same)
		floats.AddScaled(atFirst, -share/same, later)
		floats.AddScaled(atLater, -share/same, first)
	}
	return loss
}
