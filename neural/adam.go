package neural

import (
	"cmp"
	"math"

	. "github.com/gomlx/gomlx/core/graph"

	"github.com/nrm/nrm/internal/parallel"
	"github.com/nrm/nrm/internal/vec"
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

	weights *Weights
	maxNorm float64
	blocks  []adamBlock
}

// adamBlock updates one range of the weights, which is short enough to stay in a core's cache through all of Adam's passes.
type adamBlock struct {
	call       *Call
	start, end int
	// squares is the sum of those of its gradient.
	squares float64
}

// adamBlockSize is the most weights in a block on the CPU.
const adamBlockSize = 1 << 14

// NewAdam returns an optimiser that scales down any summed gradient longer than maxNorm.
func NewAdam(w *Weights, shards int, maxNorm float64) *Adam {
	n, blocks := w.size, 1
	if OnCPU() {
		blocks = (n + adamBlockSize - 1) / adamBlockSize
	}
	// The backend aligns a buffer of 16 floats or more, and a dot product's bits depend on that.
	size := (n/blocks + 16) &^ 15
	blocks = (n + size - 1) / size
	program := Compile(func(b *Builder) []*Node {
		scale, mean, square, gradient := b.Floats(), b.Floats(size), b.Floats(size), b.Floats(size)
		// The floor keeps the moments of an idle weight from decaying into denormals, which are slow.
		gradient = AddScalar(Mul(gradient, scale), 1e-15)
		mean = Add(MulScalar(mean, beta1), MulScalar(gradient, 1-beta1))
		square = Add(MulScalar(square, beta2), MulScalar(Square(gradient), 1-beta2))
		return []*Node{mean, square, Div(mean, AddScalar(Sqrt(square), epsilon))}
	})
	// The last block may reach past the weights.
	mean, square := make([]float32, blocks*size), make([]float32, blocks*size)
	o := &Adam{Mean: mean[:n], Square: square[:n], weights: w, maxNorm: maxNorm}
	for range shards {
		o.Shards = append(o.Shards, make([]float32, n))
	}
	for i := range blocks {
		call := program.NewCall()
		call.Out[0], call.Out[1] = vec.Row(mean, i, size), vec.Row(square, i, size)
		o.blocks = append(o.blocks, adamBlock{call: call, start: i * size, end: min((i+1)*size, n)})
	}
	return o
}

// Step moves the weights against the sum of Shards.
func (o *Adam) Step(learningRate float64) {
	parallel.For(len(o.blocks), func(i int) { o.blocks[i].sum(o.Shards) })
	squares := 0.0
	for _, b := range o.blocks {
		squares += b.squares
	}
	o.Steps++
	t := float64(o.Steps)
	scale, rate := o.maxNorm/max(math.Sqrt(squares), o.maxNorm), learningRate*math.Sqrt(1-math.Pow(beta2, t))/(1-math.Pow(beta1, t))
	parallel.For(len(o.blocks), func(i int) { o.blocks[i].step(o.weights, scale, rate) })
}

func (b *adamBlock) sum(shards [][]float32) {
	gradient := b.call.In[3][:b.end-b.start]
	copy(gradient, shards[0][b.start:])
	for _, shard := range shards[1:] {
		vec.AddScaled32(gradient, 1, shard[b.start:b.end])
	}
	b.squares = float64(vec.Dot32(gradient, gradient))
}

func (b *adamBlock) step(w *Weights, scale, rate float64) {
	c := b.call
	c.In[0][0] = float32(scale)
	copy(c.In[1], c.Out[0])
	copy(c.In[2], c.Out[1])
	c.Run()
	first := 0
	for _, p := range w.params {
		if start, end := max(first, b.start), min(first+p.Size(), b.end); start < end {
			vec.AddScaled32(p.values[start-first:end-first], float32(-rate*cmp.Or(p.Rate, 1)), c.Out[2][start-b.start:end-b.start])
		}
		first += p.Size()
	}
}

// Checkpoint saves or restores the optimiser's state.
func (o *Adam) Checkpoint(a *archive.Archive, name string) {
	archive.Value(a, name+"/steps", &o.Steps)
	archive.Array(a, name+"/mean", o.Mean)
	archive.Array(a, name+"/square", o.Square)
}
