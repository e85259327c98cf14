package networks

import (
	"errors"

	"github.com/gomlx/compute"
	. "github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/ml/nn"

	"github.com/nrm/nrm/neural"
)

// GraphEncoder is an Encoder that can also run in a graph, as an export needs.
// In training the built-in ones prepare observations in Go, which is faster.
type GraphEncoder interface {
	// Features takes a row of floats for each observation: the values of its array, and then its further floats.
	Features(b *neural.Builder, values *Node) *Node
}

// Features runs an encoder in a graph. Like a graph's operations, it panics with an error if it cannot.
func Features(encoder Encoder, b *neural.Builder, values *Node) *Node {
	inGraph, ok := encoder.(GraphEncoder)
	if !ok {
		panic(errors.New("its encoder is no networks.GraphEncoder"))
	}
	return inGraph.Features(b, values)
}

func (byteScaler) Features(_ *neural.Builder, values *Node) *Node { return MulScalar(values, 1.0/255) }

func (e *pca) Features(b *neural.Builder, values *Node) *Node {
	return e.project(b, e.arranged(values))
}

// arranged is arrange in a graph.
func (e *pca) arranged(values *Node) *Node {
	p := e.picture
	return Transpose(Reshape(values, -1, p.Patch, p.Width/p.Patch, p.Patch*p.Channels), 1, 2)
}

func (q *quantiser) Features(b *neural.Builder, values *Node) *Node {
	levels := Mul(Sub(Reshape(values, -1, q.array.Channels), Reshape(q.low.Node(b), 1, -1)), Reshape(q.gain.Node(b), 1, -1))
	return Features(q.Encoder, b, Reshape(Floor(AddScalar(ClipScalar(levels, 0, 255), 0.5)), -1, q.array.Size()))
}

func (e *floatEncoder) Features(b *neural.Builder, values *Node) *Node {
	z := Mul(Sub(values, Reshape(e.mean.Node(b), 1, -1)), Reshape(e.gain.Node(b), 1, -1))
	size := Abs(z)
	z = Mul(Sign(z), Add(MinScalar(size, linearRange), Log(MaxScalar(AddScalar(size, 1-linearRange), 1))))
	if e.waves == 0 {
		return z
	}
	frequencies := e.frequencies.Node(b)
	phase := nn.Dense(z, frequencies, nil, compute.DenseLayoutOutputsInput)
	used := Reshape(Sign(ReduceSum(Square(frequencies), 1)), 1, -1)
	pairs := Stack([]*Node{Sin(phase), Mul(Cos(phase), used)}, 2)
	return Concatenate([]*Node{z, Reshape(pairs, -1, 2*e.waves)}, 1)
}

func (j *joined) Features(b *neural.Builder, values *Node) *Node {
	if j.bytes == 0 {
		return Concatenate([]*Node{Features(j.first.Encoder(), b, values), Features(j.second.Encoder(), b, values)}, 1)
	}
	all := values.Shape().Dim(1)
	array := all - j.second.Encoder().(*floatEncoder).floats
	return Concatenate([]*Node{
		Features(j.first.Encoder(), b, neural.Columns(values, 0, array)),
		Features(j.second.Encoder(), b, neural.Columns(values, array, all)),
	}, 1)
}
