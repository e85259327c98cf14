package losses

import "github.com/nrm/nrm/agents/grounding"

// smoothingWeight is small because a belief takes in the doubt of every step of an episode.
const smoothingWeight = 0.005

// Smoothing charges each reading its cross-entropy with the even distribution, so that none is ever certain.
func Smoothing(setup grounding.Setup) grounding.Loss {
	weight := smoothingWeight * setup.Weight / float64(setup.Symbols)
	return grounding.LossFunc(func(b *grounding.Batch) (loss float64) {
		for i := range b.Len() {
			for symbol := range b.Symbols() {
				loss += b.CrossEntropy(i, symbol, weight)
			}
		}
		return loss
	})
}
