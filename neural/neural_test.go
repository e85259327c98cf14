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

	"gonum.org/v1/gonum/floats"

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

func TestAdamAgreesWithItsDefinitionAcrossBlocks(t *testing.T) {
	var w neural.Weights
	w.Param(1, 7)
	w.Param(1, 40_000).Rate = 0.5
	rng := rand.New(rand.NewPCG(1, 1))
	w.Init(rng)
	adam, want := neural.NewAdam(&w, 2, 10), w.Vector()
	mean, square := make([]float64, len(want)), make([]float64, len(want))
	for step := 1.0; step <= 3; step++ {
		gradient := make([]float64, len(want))
		for i := range gradient {
			adam.Shards[0][i], adam.Shards[1][i] = rng.Float32(), 0.1+rng.Float32()
			gradient[i] = float64(adam.Shards[0][i] + adam.Shards[1][i])
		}
		adam.Step(0.1)
		floats.Scale(10/floats.Norm(gradient, 2), gradient)
		for i, g := range gradient {
			mean[i], square[i] = 0.9*mean[i]+0.1*g, 0.99*square[i]+0.01*g*g
			change := 0.1 * mean[i] / (1 - math.Pow(0.9, step)) * math.Sqrt(1-math.Pow(0.99, step)) / (math.Sqrt(square[i]) + 1e-6)
			if i >= 7 {
				change /= 2
			}
			want[i] -= float32(change)
		}
	}
	for i, got := range w.Vector() {
		if math.Abs(float64(got-want[i])) > 1e-5 || math.Abs(float64(adam.Mean[i])-mean[i]) > 1e-6 {
			t.Fatalf("weight %d is %g, want %g", i, got, want[i])
		}
	}
}
