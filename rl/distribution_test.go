package rl

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/nrm/nrm/internal/vec"
	"github.com/nrm/nrm/neural"
)

func TestDistributionsWorkedByHand(t *testing.T) {
	// A sigmoid of 0 is halfway, so that deviation is e^−1.375. That mean is 1.5 × 0.5.
	deviation, half := math.Exp(-1.375), float32(math.Atanh(0.5))
	for _, c := range []struct {
		d                       Distribution
		params, action          []float32
		logProbability, entropy float64
	}{
		// The choices have the probabilities (1/4, 3/4) and (1/3, 1/3, 1/3).
		{Categorical{2, 3}, []float32{0, float32(math.Log(3)), 5, 5, 5}, []float32{1, 2}, math.Log(0.25), math.Log(4) - 0.75*math.Log(3) + math.Log(3)},
		// The action is two deviations from the first mean, and on the second.
		{Gaussian(2), []float32{half, 0, -2, -2}, []float32{float32(0.75 + 2*deviation), 0}, -2 + 2.75 - math.Log(2*math.Pi), -2.75 + math.Log(2*math.Pi*math.E)},
	} {
		call := neural.Compile(func(b *neural.Builder) []*graph.Node {
			density := c.d.Density(b.Floats(1, c.d.Params()))
			return []*graph.Node{density.LogProbability(b.Floats(1, c.d.Params())), density.Entropy()}
		}).NewCall()
		copy(call.In[0], c.params)
		c.d.Encode(call.In[1], c.action)
		call.Run()
		if got := call.Out; math.Abs(float64(got[0][0])-c.logProbability) > 1e-4 || math.Abs(float64(got[1][0])-c.entropy) > 1e-4 {
			t.Errorf("%#v: got %v, want %g and %g", c.d, got, c.logProbability, c.entropy)
		}
		// The entropy is also the mean of −log p over draws.
		var drawn vec.Mean
		rng := rand.New(rand.NewPCG(1, 1))
		for range 20_000 {
			drawn.Add(-c.d.Sample(c.action, c.params, 1, rng))
		}
		if math.Abs(drawn.Value()-c.entropy) > 0.03 {
			t.Errorf("%#v: draws have the entropy %g, want %g", c.d, drawn.Value(), c.entropy)
		}
	}
}
