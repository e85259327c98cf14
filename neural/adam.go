package neural

import (
	"math"

	. "github.com/gomlx/gomlx/core/graph"

	"github.com/nrm/nrm/neural/archive"
)

// Adam's constants (Kingma and Ba, 2015). The second moment forgets within a
// hundred steps, because whole runs here take a few thousand.
const (
	beta1   = 0.9
	beta2   = 0.99
	epsilon = 1e-6
)

// Adam updates Weights from a gradient that comes in shards.
type Adam struct {
	// Shards receives each shard's gradient. Step sums them in this order.
	Shards [][]float32
	// Mean and Square are the moving moments of the gradient. With Steps, they are all of Adam's state.
	Mean, Square []float32
	Steps        int

	call *Call
}

// NewAdam returns an optimiser that scales down any summed gradient longer than maxNorm.
func NewAdam(w *Weights, shards int, maxNorm float64) *Adam {
	n := w.size
	call := Compile(func(b *Builder) []*Node {
		rate, mean, square := b.Floats(), b.Floats(n), b.Floats(n)
		gradient := b.Floats(n)
		for range shards - 1 {
			gradient = Add(gradient, b.Floats(n))
		}
		norm := Sqrt(ReduceAllSum(Square(gradient)))
		gradient = Mul(gradient, MulScalar(Reciprocal(MaxScalar(norm, maxNorm)), maxNorm))
		// The floor keeps the moments of an idle weight from decaying into denormals, which are slow.
		gradient = AddScalar(gradient, 1e-15)
		mean = Add(MulScalar(mean, beta1), MulScalar(gradient, 1-beta1))
		square = Add(MulScalar(square, beta2), MulScalar(Square(gradient), 1-beta2))
		change := Mul(Div(mean, AddScalar(Sqrt(square), epsilon)), rate)
		outputs, start := []*Node{mean, square}, 0
		for _, p := range w.params {
			step := Slice(change, AxisRange(start, start+p.Size()))
			if p.Rate != 0 {
				step = MulScalar(step, p.Rate)
			}
			outputs = append(outputs, Sub(Reshape(p.Node(b), -1), step))
			start += p.Size()
		}
		return outputs
	}).NewCall()
	a := &Adam{Shards: call.In[3:], Mean: call.In[1], Square: call.In[2], call: call}
	call.Out = [][]float32{a.Mean, a.Square}
	for _, p := range w.params {
		call.Out = append(call.Out, p.values)
	}
	return a
}

// Step moves the weights against the sum of Shards.
func (o *Adam) Step(learningRate float64) {
	o.Steps++
	t := float64(o.Steps)
	o.call.In[0][0] = float32(learningRate * math.Sqrt(1-math.Pow(beta2, t)) / (1 - math.Pow(beta1, t)))
	o.call.Run()
}

// Checkpoint saves or restores the optimiser's state.
func (o *Adam) Checkpoint(a *archive.Archive, name string) {
	archive.Value(a, name+"/steps", &o.Steps)
	archive.Array(a, name+"/mean", o.Mean)
	archive.Array(a, name+"/square", o.Square)
}
