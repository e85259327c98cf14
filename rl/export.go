package rl

import (
	. "github.com/gomlx/gomlx/core/graph"

	"github.com/nrm/nrm/neural"
)

// Step is one step of a network as a graph, for export. It returns what [Distribution.Describe] writes at a temperature
// of 1, the value, and the next recurrent state. Both states are nil for a network that has none.
func Step(b *neural.Builder, network Network, inputs, state *Node) (described, value, next *Node) {
	var r *Recurrence
	if state != nil {
		r = &Recurrence{state: state, keep: OnesLike(neural.Columns(state, 0, 1))}
	}
	outputs, actions := network.Forward(b, inputs, r), network.Shape().Actions
	switch density := actions.Density(neural.Columns(outputs, 0, actions.Params())).(type) {
	case squashedDensity:
		described = density.described()
	case categoricalDensity:
		described = Exp(density.logProbabilities)
	case gaussianDensity:
		described = Concatenate([]*Node{density.mean, Exp(density.logDeviation)}, 1)
	case mixedDensity:
		described = Concatenate([]*Node{Exp(density.choices.logProbabilities), density.controls.mean, Exp(density.controls.logDeviation)}, 1)
	default:
		described = neural.Columns(outputs, 0, actions.Params())
	}
	if r != nil {
		next = r.state
	}
	return described, Reshape(neural.Columns(outputs, actions.Params(), actions.Params()+1), -1), next
}
