package losses

import (
	. "github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/ml/layers/activation"

	"github.com/nrm/nrm/agents/grounding"
	"github.com/nrm/nrm/internal/vec"
	"github.com/nrm/nrm/neural"
)

type reconstruction struct {
	head
	weight float64
}

// reconstructionWeight is small, or the readings would come to tell of the layout and not of the symbol.
const reconstructionWeight = 0.02

// Reconstruction is the squared error of a linear decoder that predicts a frame's features
// from its reading alone. Two things that share one symbol cannot both be predicted well.
func Reconstruction(setup grounding.Setup) grounding.Loss {
	k, size := setup.Symbols, setup.Features
	r := &reconstruction{weight: reconstructionWeight * setup.Weight}
	decoder := r.weights.Dense(k, size, 0, activation.TypeNone)
	r.compile(setup, k, size, func(b *neural.Builder, symbols, features *Node) *Node {
		return ReduceSum(Square(Sub(decoder.Apply(b, symbols), features)), 1)
	})
	return r
}

func (r *reconstruction) Score(b *grounding.Batch) float64 {
	k := b.Symbols()
	loss := r.run(b, r.weight, func(i int, symbols, features []float32) {
		vec.Narrow(symbols, vec.Row(b.Probabilities, i, k))
		copy(features, b.Features[i])
	}, func(i int, gradient []float32) { vec.Widen(vec.Row(b.Scratch, i, k), gradient) })
	b.ThroughSoftmax()
	return loss
}
