package losses

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/nrm/nrm/agents/grounding"
	"github.com/nrm/nrm/internal/vec"
)

// Hints is the loss of partial labels: −log of the probability that a frame is read as one of the symbols that its episode's hints allow.
func Hints(grounding.Setup) grounding.Loss {
	return grounding.LossFunc(func(b *grounding.Batch) (loss float64) {
		for _, s := range b.Episodes {
			for t := range len(s.Episode.Hints) / b.Symbols() {
				probabilities, gradient, _ := s.Frame(t)
				hints := vec.Row(s.Episode.Hints, t, len(probabilities))
				allowed := floats.Dot(probabilities, hints)
				loss -= math.Log(allowed)
				for symbol, p := range probabilities {
					gradient[symbol] += p - p*hints[symbol]/allowed
				}
			}
		}
		return loss
	})
}
