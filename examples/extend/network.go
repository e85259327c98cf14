package main

import (
	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/ml/layers/activation"

	"github.com/nrm/nrm/agents"
	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/neural"
	"github.com/nrm/nrm/neural/networks"
)

func init() {
	agents.RegisterNetwork("linear", func(spec envs.Spec, _ networks.Options) (networks.Network, error) {
		return linear{networks.Dense(networks.Plain(spec))}, nil
	})
}

// linear is the dense network on an observation's raw values, with a grounder of one layer.
type linear struct{ networks.Network }

func (n linear) Grounder(w *neural.Weights, symbols int) networks.Classifier {
	layer := w.Dense(n.Encoder().Size(), symbols, 0.3, activation.TypeNone)
	return func(b *neural.Builder, features *graph.Node) *graph.Node { return layer.Apply(b, features) }
}
