// Package nearest compares frames by their distance from each other.
package nearest

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/internal/splitmix"
)

// sketchSize keeps distances to within about a tenth.
const sketchSize = 256

// Sketch returns an observation's values or, if they are many, a count sketch of them (Charikar, Chen and Farach-Colton, 2002).
// Unlike a thumbnail, it keeps a change to a single pixel. The floats that follow an array are sketched apart from it.
func Sketch(spec envs.Spec, obs []byte) []float64 {
	array := sketch(spec.Height*spec.Width*spec.Channels, func(i int) float64 {
		if spec.FloatArray {
			return float64(envs.Float(obs, i))
		}
		return float64(obs[i])
	})
	return append(array, sketch(spec.Floats, func(i int) float64 { return float64(envs.Float(obs[spec.ArrayBytes():], i)) })...)
}

func sketch(n int, value func(i int) float64) []float64 {
	sums := make([]float64, min(n, sketchSize))
	for i := range n {
		if n <= sketchSize {
			sums[i] = value(i)
		} else if hash := splitmix.Mix(uint64(i)); hash>>63 == 0 {
			sums[hash%sketchSize] += value(i)
		} else {
			sums[hash%sketchSize] -= value(i)
		}
	}
	return sums
}

// Standardise gives each column that varies a deviation of 1, so that no unit of measure decides a distance.
func Standardise(points [][]float64) {
	if len(points) == 0 {
		return
	}
	column := make([]float64, len(points))
	for j := range points[0] {
		for i, point := range points {
			column[i] = point[j]
		}
		if deviation := stat.PopStdDev(column, nil); deviation > 0 {
			for _, point := range points {
				point[j] /= deviation
			}
		}
	}
}

// Sample is a point, and the episode that it came from.
type Sample struct {
	Point   []float64
	Episode int
}

// Separation is the nearest-neighbour test of two samples (Schilling, 1986), which it cuts to one size. It returns the share of
// points whose nearest neighbours from other episodes are of their own sample, 0.5 by chance, and whether that is well above chance.
func Separation(a, b []Sample) (accuracy float64, separate bool) {
	// The share has a deviation of about 0.6/√n by chance. Below leastAccuracy, a difference is too slight to matter.
	const deviation, deviations, leastAccuracy = 0.6, 3, 0.7
	n := min(len(a), len(b))
	all := append(a[:n:n], b[:n]...)
	for i, own := range all {
		least, alike, tied := math.Inf(1), 1.0, 2.0
		for j, other := range all {
			if other.Episode == own.Episode {
				continue
			}
			distance := floats.Distance(own.Point, other.Point, 2)
			if distance < least {
				least, alike, tied = distance, 0, 0
			}
			if distance == least && (i < n) == (j < n) {
				alike++
			}
			if distance == least {
				tied++
			}
		}
		accuracy += alike / tied
	}
	accuracy /= float64(max(2*n, 1))
	return accuracy, accuracy >= max(leastAccuracy, 0.5+deviations*deviation/math.Sqrt(float64(2*n)))
}
