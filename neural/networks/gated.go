package networks

import (
	. "github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/ml/layers/activation"

	"github.com/nrm/nrm/neural"
)

// Gated returns a network for a policy with many goals. Where that would read features and context through one dense layer, the
// context multiplies the features, so that each goal has weights of its own. The networks for pictures do as much already.
func Gated(network Network) Network {
	if d, ok := network.(dense); ok {
		return gated{d}
	}
	return network
}

type gated struct{ dense }

// With gateGain, a context of a few ones among zeros opens the gates to about 1. Half as many gates left hard goals in flatworld unlearned.
const gates, gateGain = 128, 2

func (g gated) Policy(w *neural.Weights, contextSize int) (PolicyLayers, int) {
	read, open := w.Dense(g.encoder.Size(), gates, 1, activation.TypeNone), w.Dense(contextSize, gates, gateGain, activation.TypeNone)
	return func(b *neural.Builder, features, context *Node) *Node {
		return Mul(read.Apply(b, features), open.Apply(b, context))
	}, gates
}
