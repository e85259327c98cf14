// Package gradtest checks gradients against finite differences.
package gradtest

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/nrm/nrm/neural"
)

// Check compares a gradient with differences of a value, along itself and along parts of itself, to within 0.5%.
//
// The value passes through float32, so a fixed step may measure only rounding, whose size depends on the CPU's
// kernels. The step is instead the least whose change is 20,000 times the rounding, and the formula is of fourth order.
func Check(t *testing.T, network *neural.Weights, gradient []float32, value func() float64) {
	t.Helper()
	const rounding, margin, tolerance = 0x1p-24, 20_000, 0.005
	gradient = slices.Clone(gradient)
	start, weights, rng := network.Vector(), network.Vector(), rand.New(rand.NewPCG(1, 1))
	defer network.SetVector(start)
	size := math.Abs(value())
	for _, kept := range []float64{1, 0.3, 0.3} {
		direction, want := make([]float64, len(weights)), 0.0
		for i, x := range gradient {
			if rng.Float64() < kept {
				direction[i] = float64(x)
				want = math.Hypot(want, direction[i])
			}
		}
		at := func(distance float64) float64 {
			for i := range weights {
				weights[i] = start[i] + float32(distance*direction[i]/want)
			}
			network.SetVector(weights)
			return value()
		}
		step := margin * rounding * max(size/want, 1)
		if got := (8*(at(step)-at(-step)) - at(2*step) + at(-2*step)) / (12 * step); !(math.Abs(got-want) < tolerance*want) {
			t.Errorf("the derivative is %g by differences of %g, and %g by the gradient", got, step, want)
		}
	}
}
