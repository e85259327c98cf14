package main

import (
	"math"

	"github.com/nrm/nrm/agents"
	"github.com/nrm/nrm/agents/grounding"
)

func init() {
	agents.RegisterLoss("sharpened", agents.Method{Loss: func(grounding.Setup) grounding.Loss { return grounding.LossFunc(sharpened) }})
}

// sharpened is each frame's cross-entropy with its posterior, squared and normalised.
// That target lies between the likelihood's, which is the posterior, and abduction's, which is one symbol.
func sharpened(b *grounding.Batch) (loss float64) {
	for _, episode := range b.Episodes {
		if math.IsInf(b.Posterior(episode), -1) {
			continue // No symbols could have earned its rewards.
		}
		for i := range episode.Len() {
			_, _, posterior := episode.Frame(i)
			total := 0.0
			for _, p := range posterior {
				total += p * p
			}
			for symbol, p := range posterior {
				loss += episode.CrossEntropy(i, symbol, p*p/total) // It adds the gradient too.
			}
		}
	}
	return loss
}
