package rl

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/nrm/nrm/neural"
)

// The draws are made in Go and the loss in a graph, and PPO needs the two to agree.
func TestMaskedMixedActionsHaveTheProbabilityOfTheirDraw(t *testing.T) {
	actions, mask := Mixed{Categorical{3}, 1}, Mask{Size: 3, FromEnd: 3}
	call := neural.Compile(func(b *neural.Builder) []*graph.Node {
		params := mask.Apply(b.Floats(1, 5), b.Floats(1, 4))
		density := actions.Density(params)
		return []*graph.Node{params, density.LogProbability(b.Floats(1, 5)), density.Entropy()}
	}).NewCall()
	copy(call.In[0], []float32{0, 9, 0, 0.3, -1})
	copy(call.In[1], []float32{7, 0, 1, 0})
	action, rng := make([]float32, 2), rand.New(rand.NewPCG(1, 2))
	for range 20 {
		call.Run()
		drawn := actions.Sample(action, call.Out[0], 1, rng)
		clear(call.In[2])
		actions.Encode(call.In[2], action)
		call.Run()
		if action[0] == 1 || math.Abs(drawn-float64(call.Out[1][0])) > 1e-4 {
			t.Fatalf("%v was drawn with %v, and has %v", action, drawn, call.Out[1])
		}
	}
	_, deviation := actions.Controls.control([]float32{0.3, -1}, 0, 1)
	want := math.Ln2 + math.Log(deviation*math.Sqrt(2*math.Pi*math.E))
	if got := float64(call.Out[2][0]); !(math.Abs(got-want) < 1e-4) {
		t.Errorf("the entropy is %v, not %v", got, want)
	}
}
