package report

import (
	"math"
	"slices"
)

// curve is a metric of one run over its steps, which rise.
type curve struct{ steps, values []float64 }

// newCurve returns the points that have a finite value and that come after those before them.
func newCurve(steps, values []float64) (c curve) {
	for i, value := range values {
		if sum := value + steps[i]; !math.IsNaN(sum) && !math.IsInf(sum, 0) && (len(c.steps) == 0 || steps[i] > c.end()) {
			c.steps, c.values = append(c.steps, steps[i]), append(c.values, value)
		}
	}
	return c
}

func (c curve) end() float64 { return c.steps[len(c.steps)-1] }

// curvePoints is the most points that are kept of a run's curve, and bandPoints the number in a band.
const curvePoints, bandPoints = 400, 64

// thinned returns at most curvePoints of the points, the first and the last among them.
func (c curve) thinned() (thin curve) {
	n := min(len(c.steps), curvePoints)
	for k := range n {
		i := k * (len(c.steps) - 1) / max(n-1, 1)
		thin.steps, thin.values = append(thin.steps, c.steps[i]), append(thin.values, c.values[i])
	}
	return thin
}

// at returns the value at a step that the curve spans.
func (c curve) at(step float64) float64 {
	i, found := slices.BinarySearch(c.steps, step)
	if found {
		return c.values[i]
	}
	share := (step - c.steps[i-1]) / (c.steps[i] - c.steps[i-1])
	return c.values[i-1] + share*(c.values[i]-c.values[i-1])
}

// after returns the part of the curve from a step on.
func (c curve) after(step float64) curve {
	i, found := slices.BinarySearch(c.steps, step)
	if found || i == 0 {
		return curve{c.steps[i:], c.values[i:]}
	}
	return curve{append([]float64{step}, c.steps[i:]...), append([]float64{c.at(step)}, c.values[i:]...)}
}

// band is a group's learning curve.
//
// Its estimates span only the steps that every run has. To pad a run that stopped would invent
// data, and to leave it out would keep just the slow runs. What some runs did later is in tails.
type band struct {
	steps     []float64
	estimates []Estimate
	tails     []curve
}

// sameEnd is how much longer than the shortest a run must be to have a tail. Runs with one cap differ by part of a round.
const sameEnd = 1.05

// withCurve counts the runs that have a metric's curve.
func (g *group) withCurve(metric string) int {
	return g.count(func(r *record) bool { return len(r.curves[metric].steps) > 0 })
}

func (g *group) band(s Statistic, metric string) (b band) {
	runs, sizes := g.having(func(r *record) bool { return len(r.curves[metric].steps) > 0 })
	if len(runs) == 0 {
		return b
	}
	first, last := runs[0].curves[metric].steps[0], runs[0].curves[metric].end()
	for _, r := range runs {
		first, last = max(first, r.curves[metric].steps[0]), min(last, r.curves[metric].end())
	}
	resamples, values := newBootstrap(sizes, curveResamples), make([]float64, len(runs))
	for k := 0; k < bandPoints && first <= last; k++ {
		step := min(first+(last-first)*float64(k)/(bandPoints-1), last)
		for i, r := range runs {
			values[i] = r.curves[metric].at(step)
		}
		b.steps, b.estimates = append(b.steps, step), append(b.estimates, resamples.estimate(s, values))
	}
	for _, r := range runs {
		if c := r.curves[metric]; c.end() > last*sameEnd {
			b.tails = append(b.tails, c.after(last))
		}
	}
	return b
}
