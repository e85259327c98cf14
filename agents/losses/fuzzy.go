package losses

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/nrm/nrm/agents/grounding"
)

// Fuzzy is the loss of Logic Tensor Networks (Badreddine et al., 2022): how false
// it is, in product fuzzy logic, that the symbols earn the rewards. It takes −log T for
// their 1 − T, whose gradient vanishes with T over the many steps of an episode.
func Fuzzy(grounding.Setup) grounding.Loss { return grounding.LossFunc(fuzzy) }

func fuzzy(b *grounding.Batch) (loss float64) {
	for _, e := range b.Episodes {
		logTruth := b.Trellis.LogTruth(e.Machine, e.Probabilities, e.Signals, e.Scratch)
		if math.IsInf(logTruth, -1) {
			continue
		}
		loss -= logTruth
		for t := range e.Len() {
			probabilities, gradient, atLog := e.Frame(t)
			floats.AddScaled(gradient, floats.Sum(atLog), probabilities)
			floats.Sub(gradient, atLog)
		}
	}
	return loss
}
