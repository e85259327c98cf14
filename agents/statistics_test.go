package agents

import (
	"math"
	"testing"
)

func TestAGrounderSettlesWhenItsSurpriseStopsFalling(t *testing.T) {
	// A surprise of 1/√steps falls by 29% each time that the steps double. Above a floor of 1 it soon falls by far less.
	for floor, want := range map[float64]bool{0: false, 1: true} {
		var s statistics
		for round := 1; round <= 400; round++ {
			s.add([]outcome{{NLL: floor + 1/math.Sqrt(float64(round))}})
			s.endRound(1000 * round)
		}
		if got := s.surpriseSettled(400_000); got != want {
			t.Errorf("above a floor of %v, settled is %v", floor, got)
		}
	}
}
