package grounding

import (
	"slices"
	"testing"
)

func TestPackedFeaturesComeBackWithTheirBits(t *testing.T) {
	var features []float32
	for level := range 256 {
		features = append(features, float32(level)*(1.0/255))
	}
	features = append(features, -1e-9, 3.25)
	var e Episode
	e.AppendPacked(make([]float32, len(features)), 256)
	e.AppendPacked(features, 256)
	if got := e.Unpacked().Features; len(got) != 2 || !slices.Equal(got[1], features) || e.floats() != 2*(256/4+2) {
		t.Errorf("it takes %d floats, and gives %v", e.floats(), got)
	}
}
