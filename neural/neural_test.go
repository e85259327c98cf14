package neural_test

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/ml/layers/activation"

	"github.com/nrm/nrm/neural"
	"github.com/nrm/nrm/neural/archive"
)

// This fits a line to three points.
func Example() {
	var w neural.Weights
	line := w.Dense(1, 1, 1, activation.TypeNone)
	w.Init(rand.New(rand.NewPCG(1, 1)))

	adam := neural.NewAdam(&w, 1, 10)
	call := neural.Compile(func(b *neural.Builder) []*graph.Node {
		x, y := b.Floats(3, 1), b.Floats(3, 1)
		return []*graph.Node{w.Gradient(b, graph.ReduceAllSum(graph.Square(graph.Sub(line.Apply(b, x), y))))}
	}).NewCall()
	copy(call.In[0], []float32{0, 1, 2})
	copy(call.In[1], []float32{1, 3, 5})
	call.Out[0] = adam.Shards[0]
	for range 500 {
		call.Run()
		adam.Step(0.05)
	}
	fmt.Printf("y = %.1f x + %.1f\n", line.Weight.Values()[0], line.Bias.Values()[0])
	// Output: y = 2.0 x + 1.0
}

func TestAdamSumsShardsAndClips(t *testing.T) {
	var w neural.Weights
	w.Param(0, 2)
	w.Init(nil)
	adam := neural.NewAdam(&w, 2, 1)
	copy(adam.Shards[0], []float32{1, -6})
	copy(adam.Shards[1], []float32{2, 2})
	adam.Step(0.1)
	// The sum (3, −4) is clipped to (0.6, −0.8), and a first step moves each weight by the rate.
	for i, pair := range [][2]float32{{adam.Mean[0], 0.06}, {adam.Mean[1], -0.08}, {w.Vector()[0], -0.1}, {w.Vector()[1], 0.1}} {
		if math.Abs(float64(pair[0]-pair[1])) > 1e-5 {
			t.Errorf("figure %d is %g, want %g", i, pair[0], pair[1])
		}
	}
}

func TestWeightsThatAreNotFiniteAreNeverSaved(t *testing.T) {
	for _, bad := range []float64{math.NaN(), math.Inf(-1)} {
		var w neural.Weights
		p := w.Param(0, 2)
		w.Init(nil)
		p.Values()[1] = float32(bad)
		a := archive.Create(new(bytes.Buffer))
		if w.Checkpoint(a, "weights"); !errors.Is(a.Close(), neural.ErrNotFinite) {
			t.Errorf("%v was saved", bad)
		}
	}
}
