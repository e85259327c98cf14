package diagnose

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestARegionLiesAlongTheFloatsThatDecideIt(t *testing.T) {
	for _, c := range []struct {
		name  string
		holds func(x []float64) bool
		axes  []int
	}{
		{"a threshold", func(x []float64) bool { return x[3] > 0.5 }, []int{3}},
		{"a ring", func(x []float64) bool { return math.Abs(math.Hypot(x[1], x[4])-1) < 0.4 }, []int{1, 4}},
		{"two quadrants, of which neither float tells alone", func(x []float64) bool { return x[0]*x[2] > 0 }, []int{0, 2}},
	} {
		rng, examples := rand.New(rand.NewPCG(1, 2)), make([]example, 600)
		for i := range examples {
			point := make([]float64, 6)
			for axis := range point {
				point[axis] = rng.NormFloat64()
			}
			examples[i] = example{point, c.holds(point), i}
		}
		if got := chooseAxes(examples, nil); !slices.Equal(got, c.axes) {
			t.Errorf("%s lies along %v, want %v", c.name, got, c.axes)
		}
	}
}
