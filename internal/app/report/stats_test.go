package report

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"
)

func TestStatistics(t *testing.T) {
	for _, c := range []struct {
		values    []float64
		iqm, mean float64
	}{
		{[]float64{7}, 7, 7},
		{[]float64{9, 0, 3}, 4, 4},
		{[]float64{100, 1, 2, 4}, 3, 26.75},
		{[]float64{0, 1, 1, 1, 1}, 1, 0.8},
		{[]float64{-50, 9, 1, 2, 3, 4, 5, 6, 200}, 4, 20},
	} {
		b := newBootstrap([]int{len(c.values)}, 10)
		if iqm, mean := b.estimate(IQM, c.values).Value, b.estimate(Mean, c.values).Value; iqm != c.iqm || mean != c.mean {
			t.Errorf("%v has IQM %g and mean %g, want %g and %g", c.values, iqm, mean, c.iqm, c.mean)
		}
	}
}

func TestEachCaseWeighsTheSameInAMean(t *testing.T) {
	e := newBootstrap([]int{3, 0, 1}, tableResamples).estimate(Mean, []float64{1, 2, 3, 10})
	if e.Value != 6 || *e.Interval != [2]float64{5.5, 6.5} {
		t.Errorf("got %g in %v, want (2 + 10) / 2 in [5.5 6.5]", e.Value, *e.Interval)
	}
}

func TestIntervalsAreStratified(t *testing.T) {
	values := []float64{0, 0, 0, 10, 10, 10}
	if e := newBootstrap([]int{3, 3}, tableResamples).estimate(IQM, values); *e.Interval != [2]float64{5, 5} {
		t.Errorf("tasks that differ, with seeds that do not, gave %v", *e.Interval)
	}
	if e := newBootstrap([]int{1, 1, 1, 1, 1, 1}, tableResamples).estimate(IQM, values); e.Interval != nil {
		t.Errorf("one seed of each task gave %v", *e.Interval)
	}
}

// The oracle sorts every one of the 3³ × 4⁴ resamples.
func TestIntervalAgainstEveryResample(t *testing.T) {
	strata := [][]float64{{0.1, 0.9, 0.4}, {0.3, 0.5, 1, 0.8}}
	var all []float64
	for n := range 27 * 256 {
		var resample []float64
		for _, stratum := range strata {
			for range stratum {
				resample, n = append(resample, stratum[n%len(stratum)]), n/len(stratum)
			}
		}
		slices.Sort(resample)
		all = append(all, stat.Mean(resample[1:6], nil))
	}
	slices.Sort(all)
	got := newBootstrap([]int{3, 4}, tableResamples).estimate(IQM, slices.Concat(strata...)).Interval
	if low, high := all[len(all)/40], all[len(all)*39/40]; math.Abs(got[0]-low) > 0.021 || math.Abs(got[1]-high) > 0.021 {
		t.Errorf("interval %v, want [%g %g]", *got, low, high)
	}
}

// With 5 seeds a percentile bootstrap is known to be a little narrow.
func TestIntervalsCover(t *testing.T) {
	rng, b := rand.New(rand.NewPCG(3, 4)), newBootstrap(slices.Repeat([]int{5}, 8), curveResamples)
	covered := 0
	for range 500 {
		values := make([]float64, 40)
		for i := range values {
			values[i] = (float64(i/5)-3.5)/4 + rng.NormFloat64()
		}
		if low, high := b.estimate(IQM, values).bounds(); low < 0 && 0 < high {
			covered++
		}
	}
	if covered < 435 || covered > 490 {
		t.Errorf("%d of 500 intervals hold the truth", covered)
	}
}

func TestABandNeverOutlivesARun(t *testing.T) {
	short := &record{curves: map[string]curve{"m": {[]float64{10, 100}, []float64{0, 90}}}}
	long := &record{curves: map[string]curve{"m": {[]float64{0, 200, 400}, []float64{0, 20, 30}}}}
	b := (&group{strata: [][]*record{{short, long, {}}}}).band(Mean, "m")
	last := len(b.steps) - 1
	if b.steps[0] != 10 || b.steps[last] != 100 || b.estimates[0].Value != 0.5 || b.estimates[last].Value != 50 {
		t.Errorf("the band goes from %v at %g to %v at %g", b.estimates[0], b.steps[0], b.estimates[last], b.steps[last])
	}
	if len(b.tails) != 1 || !slices.Equal(b.tails[0].steps, []float64{100, 200, 400}) || !slices.Equal(b.tails[0].values, []float64{10, 20, 30}) {
		t.Errorf("tails %v", b.tails)
	}
}
