package agents

import (
	. "github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/ml/layers/activation"

	"github.com/nrm/nrm/neural"
)

// reconstruction is the squared error of a linear decoder that draws a frame's features
// from its reading alone. Two looks that share one symbol cannot both be drawn well.
type reconstruction struct {
	head
	weight float64
}

// reconstructionWeight is small, or the readings would come to tell of the layout and not of the symbol.
const reconstructionWeight = 0.02

func newReconstruction(p *pupil) term {
	k, size := len(p.agent.Symbols()), p.agent.encoder.size()
	r := &reconstruction{weight: p.weigh(reconstructionWeight)}
	decoder := r.weights.Dense(k, size, 0, activation.TypeNone)
	r.compile(p, k, size, func(b *neural.Builder, symbols, features *Node) *Node {
		return ReduceSum(Square(Sub(decoder.Apply(b, symbols), features)), 1)
	})
	return r
}

func (r *reconstruction) score(l *lesson) float64 {
	k := l.symbols()
	loss := r.run(l, r.weight, func(i int, symbols, features []float32) {
		narrow(symbols, row(l.prior, i, k))
		copy(features, l.frames[i])
	}, func(i int, gradient []float32) { widen(row(l.target, i, k), gradient) })
	l.throughSoftmax()
	return loss
}
