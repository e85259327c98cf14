package report

import (
	"cmp"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat"
)

// Statistic names a way to sum up runs.
type Statistic string

// The statistics.
const (
	// IQM is the interquartile mean: that of the runs left once the lowest and the highest quarter, rounded down, are dropped.
	IQM Statistic = "iqm"
	// Mean is the mean of each case's own mean, as in rliable, so a case with fewer runs weighs no less.
	Mean Statistic = "mean"
)

// Estimate is a statistic of some runs, with its 95% interval.
type Estimate struct {
	Runs  int     `json:"runs"`
	Value float64 `json:"value"`
	// Interval is nil if no case has two runs, since nothing then shows how seeds differ.
	Interval *[2]float64 `json:"interval"`
}

// bounds returns the ends of the interval, or else the value twice.
func (e Estimate) bounds() (low, high float64) {
	if e.Interval == nil {
		return e.Value, e.Value
	}
	return e.Interval[0], e.Interval[1]
}

// bootstrap is a fixed set of stratified resamples (Agarwal et al., "Deep Reinforcement
// Learning at the Edge of the Statistical Precipice", 2021). Each draws anew, with
// replacement, as many runs from each stratum as it has.
type bootstrap struct {
	runs int
	// sizes holds the number of runs of each stratum that has any.
	sizes []int
	// draws[i][run] is how often the i-th resample holds a run.
	draws [][]uint16
}

// The numbers of resamples. An end of a curve's band is drawn, and not quoted, so it needs fewer.
const tableResamples, curveResamples = 2000, 400

// newBootstrap returns resamples of runs that are numbered stratum after stratum. They are the same on every call.
func newBootstrap(sizes []int, resamples int) bootstrap {
	b := bootstrap{sizes: slices.DeleteFunc(slices.Clone(sizes), func(size int) bool { return size == 0 })}
	for _, size := range sizes {
		b.runs += size
	}
	if slices.Max(sizes) < 2 {
		return b
	}
	rng, all := rand.New(rand.NewPCG(1, 2)), make([]uint16, resamples*b.runs)
	for draw := range slices.Chunk(all, b.runs) {
		first := 0
		for _, size := range sizes {
			for range size {
				draw[first+rng.IntN(size)]++
			}
			first += size
		}
		b.draws = append(b.draws, draw)
	}
	return b
}

// estimate returns a statistic of a value for each run, with its percentile interval.
func (b bootstrap) estimate(s Statistic, values []float64) Estimate {
	statistic := b.meanOfMeans(values)
	if s == IQM {
		statistic = interquartileMean(values)
	}
	e := Estimate{Runs: len(values), Value: statistic(slices.Repeat([]uint16{1}, len(values)))}
	if len(b.draws) == 0 {
		return e
	}
	resampled := make([]float64, len(b.draws))
	for i, draw := range b.draws {
		resampled[i] = statistic(draw)
	}
	slices.Sort(resampled)
	e.Interval = &[2]float64{stat.Quantile(0.025, stat.Empirical, resampled, nil), stat.Quantile(0.975, stat.Empirical, resampled, nil)}
	return e
}

// meanOfMeans returns the Mean of some values, as a function of how often each is counted.
func (b bootstrap) meanOfMeans(values []float64) func(counts []uint16) float64 {
	return func(counts []uint16) float64 {
		total, first := 0.0, 0
		for _, size := range b.sizes {
			sum := 0.0
			for i := first; i < first+size; i++ {
				sum += values[i] * float64(counts[i])
			}
			total, first = total+sum/float64(size), first+size
		}
		return total / float64(len(b.sizes))
	}
}

// interquartileMean returns the IQM of some values, as a function of how often each is counted.
func interquartileMean(values []float64) func(counts []uint16) float64 {
	// A resample only counts the runs anew, so one sort serves them all.
	order := make([]int, len(values))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(i, j int) int { return cmp.Compare(values[i], values[j]) })
	cut := len(values) / 4
	return func(counts []uint16) float64 {
		sum, rank := 0.0, 0
		for _, i := range order {
			next := rank + int(counts[i])
			sum += values[i] * float64(max(min(next, len(values)-cut)-max(rank, cut), 0))
			rank = next
		}
		return sum / float64(len(values)-2*cut)
	}
}
