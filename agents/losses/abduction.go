package losses

import "github.com/nrm/nrm/agents/grounding"

// Abduction is the loss of abductive learning (Zhou, 2019): the likeliest
// sequence of symbols that fits an episode's rewards is taken for its labels.
func Abduction(grounding.Setup) grounding.Loss { return grounding.LossFunc(abduction) }

func abduction(b *grounding.Batch) (loss float64) {
	for _, e := range b.Episodes {
		for t, symbol := range b.Abduce(e) {
			loss += e.CrossEntropy(t, symbol, 1)
		}
	}
	return loss
}
