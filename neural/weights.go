package neural

import (
	"fmt"
	"math/rand/v2"

	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/compute/shapes"
	"github.com/gomlx/gomlx/core/autodiff"
	. "github.com/gomlx/gomlx/core/graph"

	"github.com/nrm/nrm/internal/vec"
	"github.com/nrm/nrm/neural/archive"
)

// Weights holds the parameters of a network. Declare them on the zero Weights, then call Init.
// They may be read or written whenever no Call that uses them is running.
type Weights struct {
	params []*Param
	size   int
}

// Param is one array within Weights. Each has a buffer of its own, since cutting one up costs a graph more than a small layer does.
type Param struct {
	// Rate, if not 0, scales the steps of Adam.
	Rate float64
	// Start, if not nil, holds the array's first values, which are then not random.
	Start []float32

	values    []float32
	buffer    buffer
	deviation float64
}

// Param declares an array whose first values are normal, with the given standard deviation.
func (w *Weights) Param(deviation float64, dims ...int) *Param {
	p := &Param{buffer: buffer{shape: shapes.Make(dtypes.Float32, dims...)}, deviation: deviation}
	w.params, w.size = append(w.params, p), w.size+p.Size()
	return p
}

// Join returns the parameters of several Weights, which it shares with them, as one.
func Join(parts ...*Weights) *Weights {
	w := &Weights{}
	for _, part := range parts {
		w.params, w.size = append(w.params, part.params...), w.size+part.size
	}
	return w
}

// Init draws the first values of the declared parameters.
func (w *Weights) Init(rng *rand.Rand) {
	for _, p := range w.params {
		p.buffer, p.values = newBuffer[float32](p.buffer.shape)
		if p.Start != nil || p.deviation == 0 {
			copy(p.values, p.Start)
			continue
		}
		for i := range p.values {
			p.values[i] = float32(p.deviation * rng.NormFloat64())
		}
	}
}

// Vector returns a copy of all the values, one array after another.
func (w *Weights) Vector() []float32 {
	vector := make([]float32, 0, w.size)
	for _, p := range w.params {
		vector = append(vector, p.values...)
	}
	return vector
}

// SetVector replaces all the values with those of a Vector.
func (w *Weights) SetVector(vector []float32) {
	for _, p := range w.params {
		vector = vector[copy(p.values, vector):]
	}
}

// Approach moves each value a share of the way to its like in other Weights of the same layout.
func (w *Weights) Approach(other *Weights, share float32) {
	for i, p := range w.params {
		vec.AddScaled32(p.values, -share, p.values)
		vec.AddScaled32(p.values, share, other.params[i].values)
	}
}

// Checkpoint saves or restores the weights, as one Vector. It does neither if one is not finite.
func (w *Weights) Checkpoint(a *archive.Archive, name string) {
	vector := w.Vector()
	if archive.Array(a, name, vector); !vec.Finite(vector) {
		a.Fail(fmt.Errorf("%s: %w", name, ErrNotFinite))
	} else if a.Restoring() {
		w.SetVector(vector)
	}
}

// Gradient returns the gradient of a scalar with respect to the weights, laid out as a Vector.
func (w *Weights) Gradient(b *Builder, scalar *Node) *Node {
	nodes := make([]*Node, len(w.params))
	for i, p := range w.params {
		nodes[i] = p.Node(b)
	}
	parts := autodiff.Gradient(scalar, nodes...)
	for i, part := range parts {
		parts[i] = Reshape(part, -1)
	}
	return Concatenate(parts, 0)
}

// Params returns the arrays in the order of their declaration.
func (w *Weights) Params() []*Param { return w.params }

// Size returns the number of values in the array.
func (p *Param) Size() int { return p.buffer.shape.Size() }

// Values returns the array itself.
func (p *Param) Values() []float32 { return p.values }

// Node returns the array in the graph being built.
func (p *Param) Node(b *Builder) *Node {
	if b.params[p] == nil && b.frozen {
		b.params[p] = Reshape(Const(b.graph, p.values), p.buffer.shape.Dimensions...)
	} else if b.params[p] == nil {
		b.params[p] = b.input(input{shape: p.buffer.shape, param: p})
	}
	return b.params[p]
}
