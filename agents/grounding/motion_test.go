package grounding

import (
	"math"
	"testing"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/nrm/nrm/neural"
)

func TestMotionDrawsTheAttentionOnlyWhereFewPlacesTellTheAction(t *testing.T) {
	const places = 100
	call := neural.Compile(func(b *neural.Builder) []*graph.Node {
		return []*graph.Node{graph.Reshape(localised(b.Floats(2, places)), 1)}
	}).NewCall()
	// The pull is 1 / (1 + (filled / 7)⁴). The second pair has no evidence, and so no say.
	for filled, want := range map[int]float64{0: 1, 1: 0.9996, 7: 0.5, 14: 1.0 / 17, places: 0} {
		clear(call.In[0])
		for place := range filled {
			call.In[0][place] = 0.3
		}
		call.Run()
		got := float64(call.Out[0][0])
		if !(math.Abs(got-want) < 1e-3) {
			t.Errorf("evidence in %d places pulls by %g, want %g", filled, got, want)
		}
	}
}
