package region

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

const axes = 6

func randomPoint(rng *rand.Rand) (point []float32, x []float64) {
	for range axes {
		point = append(point, float32(4*rng.Float64()-2))
		x = append(x, float64(point[len(point)-1]))
	}
	return point, x
}

// entries returns what rewards would check of a set: the steps of random walks from outside it, up to the first step inside.
func entries(holds func(x []float64) bool, walks int, rng *rand.Rand) (e Examples) {
	const stride, longest = 0.3, 40
	for len(e.Inside) < walks {
		point, x := randomPoint(rng)
		for step := 0; step < longest && !holds(x); step++ {
			e.Outside = append(e.Outside, slices.Clone(point))
			for axis := range point {
				point[axis] = min(max(point[axis]+float32(stride*rng.NormFloat64()), -2), 2)
				x[axis] = float64(point[axis])
			}
			if holds(x) {
				e.Inside = append(e.Inside, point)
			}
		}
	}
	rng.Shuffle(len(e.Outside), func(i, j int) { e.Outside[i], e.Outside[j] = e.Outside[j], e.Outside[i] })
	return e
}

func TestFitFindsAWholeRegionFromItsEdge(t *testing.T) {
	for _, c := range []struct {
		name  string
		holds func(x []float64) bool
		axes  []int
	}{
		{"a threshold", func(x []float64) bool { return x[3] > 0.5 }, []int{3}},
		{"a box", func(x []float64) bool { return x[0] < -0.2 && math.Abs(x[5]) < 1 }, []int{0, 5}},
		{"beyond either limit", func(x []float64) bool { return math.Abs(x[1]) > 1.5 || x[2] < -1 }, []int{1, 2}},
		{"a half-space", func(x []float64) bool { return x[0]+2*x[2]-x[4] > 1 }, []int{0, 2, 4}},
		{"a disc", func(x []float64) bool { return math.Hypot(x[1]-0.5, x[4]+0.3) < 1 }, []int{1, 4}},
		{"two points near each other", func(x []float64) bool { return math.Hypot(x[0]-x[2], x[1]-x[3]) < 1 }, []int{0, 1, 2, 3}},
	} {
		rng := rand.New(rand.NewPCG(1, 2))
		r := Fit(entries(c.holds, 300, rng))
		if r == nil || !slices.Equal(r.Axes(), c.axes) || !r.Valid(axes) {
			t.Errorf("%s: got %v, want a region along %v", c.name, r, c.axes)
			continue
		}
		held, wrong := 0, 0
		for range 20_000 {
			point, x := randomPoint(rng)
			if c.holds(x) {
				held++
			}
			if c.holds(x) != r.Contains(point) {
				wrong++
			}
		}
		if 50*wrong > held {
			t.Errorf("%s: %v is wrong on %d points, beside %d in the set", c.name, r, wrong, held)
		}
	}
}

func TestFitRefusesWhatNoSimpleRegionExplains(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	threshold := func(x []float64) bool { return x[0] > 0.5 }
	twoDiscs := func(x []float64) bool { return min(math.Hypot(x[0]-1, x[1]), math.Hypot(x[2]+1, x[3])) < 0.6 }
	noisy := entries(threshold, 300, rng)
	for _, point := range slices.Concat(noisy.Inside, noisy.Outside) {
		point[0] += float32(0.2 * rng.NormFloat64())
	}
	same := slices.Repeat([][]float32{make([]float32, axes)}, 100)
	for name, examples := range map[string]Examples{
		"two discs": entries(twoDiscs, 300, rng), "a noisy float": noisy, "seven examples": entries(threshold, 7, rng),
		"one point on both sides": {same, same}, "nothing outside": {Inside: same}, "nothing": {},
	} {
		if r := Fit(examples); r != nil {
			t.Errorf("%s: got %v", name, r)
		}
	}
}

func TestOneExampleIsEnoughForAFurtherSide(t *testing.T) {
	outside := append(slices.Repeat([][]float32{{0, 0}, {0, 1}}, 100), []float32{1, 0})
	r := Fit(Examples{slices.Repeat([][]float32{{1, 1}}, 200), outside})
	if r == nil || !r.Contains([]float32{1, 1}) || r.Contains([]float32{1, 0}) || r.Contains([]float32{0, 1}) {
		t.Errorf("got %v, want the points where both flags are set", r)
	}
}

// The points are a pressed button and three places, one-hot. Only one example presses at a wrong place.
func TestOfTwoSidesThatFitTheBetterTestedIsTaken(t *testing.T) {
	idle := slices.Repeat([][]float32{{0, 1, 0, 0}, {0, 0, 1, 0}, {0, 0, 0, 1}}, 20)
	r := Fit(Examples{slices.Repeat([][]float32{{1, 0, 0, 1}}, 20), append(idle, []float32{1, 1, 0, 0})})
	if r == nil || r.Contains([]float32{1, 0, 1, 0}) {
		t.Errorf("got %v, want a press at the last place", r)
	}
}

func TestASideLiesHalfwayBetweenTheNearestExamples(t *testing.T) {
	r := Fit(Examples{slices.Repeat([][]float32{{3}, {5}}, 4), slices.Repeat([][]float32{{2}, {0}}, 4)})
	for x, want := range map[float32]float64{2: -1, 2.5: 0, 3: 1} {
		if got := r.Margin([]float32{x}); got != want {
			t.Errorf("the margin at %v is %v, want %v", x, got, want)
		}
	}
}

func TestValidRefusesDamage(t *testing.T) {
	side, term := Side{Axis: 1, Slope: 1}, Term{Weight: 1, Factors: [2]int{1, One}}
	for _, r := range []Region{
		{}, {Sides: []Side{side}, Terms: []Term{term}}, {Terms: []Term{term}, Outside: true},
		{Sides: []Side{{Axis: 2}}}, {Sides: []Side{{Axis: One}}}, {Terms: []Term{{Factors: [2]int{0, -2}}}},
		{Sides: slices.Repeat([]Side{side}, MaxSides+1)}, {Terms: slices.Repeat([]Term{term}, MaxTerms+1)},
	} {
		if r.Valid(2) {
			t.Errorf("%v passes for a region of two axes", r)
		}
	}
}
