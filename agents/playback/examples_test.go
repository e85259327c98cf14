package playback

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/nrm/nrm/rscheck"
)

func TestExamplesAreTheSurestInAnyOrder(t *testing.T) {
	for seed := range uint64(5) {
		var x Examples
		for _, i := range rand.New(rand.NewPCG(seed, 0)).Perm(40) {
			frame := i % 20 // Each comes twice. The first ten are read rightly, and the next is alone in its state.
			p := 0.6 + float64(frame%10)/100
			probabilities := []float64{p, 1 - p}
			if frame >= 10 {
				slices.Reverse(probabilities)
			}
			at := rscheck.Place{State: 1}
			if frame == 10 {
				at.State = 2
			}
			x.Add(at, []byte{byte(frame)}, probabilities)
		}
		var got []byte
		for _, f := range slices.Concat(x.Surest(0), x.Mistakes(0, 3), x.Surest(1)) {
			got = append(got, f.Obs...)
		}
		if want := []byte{9, 8, 7, 6, 19, 10, 18}; !slices.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}
