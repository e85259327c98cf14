package main

import (
	"github.com/nrm/nrm/agents"
	"github.com/nrm/nrm/agents/aids"
	"github.com/nrm/nrm/neural/archive"
)

func init() {
	agents.RegisterAid(aids.Aid{Name: "warm-up", Applies: func(a *aids.Agent) bool { return a.NeuralPolicy }, New: newWarmUp})
}

const warmUpRounds = 8

// newWarmUp raises the policy's learning rate over the first rounds, while the grounder's readings are still noise.
func newWarmUp(*aids.Agent) aids.Hooks {
	rounds := 0
	return aids.Hooks{
		Schedule:   func(r *aids.Round) { r.RateScale *= min(float64(rounds+1)/warmUpRounds, 1) },
		Learn:      func(*aids.Round) { rounds++ },
		Checkpoint: func(file *archive.Archive) { archive.Value(file, "aids/warm-up", &rounds) },
	}
}
