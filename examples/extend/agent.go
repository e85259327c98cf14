package main

import (
	"slices"

	"github.com/nrm/nrm/agents"
	"github.com/nrm/nrm/agents/belief"
	"github.com/nrm/nrm/envs"
)

func init() {
	agents.RegisterKind("argmax", agents.Kind{Grounds: true, Tracker: func(envs.Inspector, int) belief.Tracker { return argmax{} }})
}

// argmax keeps no uncertainty: after each step it is sure of the likeliest state.
type argmax struct{}

func (argmax) Advance(next []float64, step belief.Step) float64 {
	probability := belief.Grounded{}.Advance(next, step)
	likeliest := slices.Index(next, slices.Max(next))
	clear(next)
	next[likeliest] = 1
	return probability
}
