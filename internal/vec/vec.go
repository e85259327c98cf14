// Package vec holds the few operations on flat matrices and probability vectors that the learning packages share.
package vec

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// Negligible is a probability too small to change what a float32 network computes.
const Negligible = 1e-6

// Row returns row i of a matrix that is stored row by row.
func Row[T any](matrix []T, i, width int) []T { return matrix[i*width : (i+1)*width] }

// Matrix returns rows of zeros.
func Matrix(rows, columns int) [][]float64 {
	all, values := make([][]float64, rows), make([]float64, rows*columns)
	for i := range all {
		all[i] = Row(values, i, columns)
	}
	return all
}

// Resize returns n values, reusing the memory of the given ones. It does not clear them.
func Resize[T any](values []T, n int) []T { return slices.Grow(values[:0], n)[:n] }

// SquaredDistance returns the square of the Euclidean distance between two points.
func SquaredDistance[T float32 | float64](a, b []T) (sum T) {
	for i, x := range a {
		sum += (x - b[i]) * (x - b[i])
	}
	return sum
}

// Argmax returns the place of the first largest value, or 0 if there are none.
func Argmax(values []float64) int {
	// floats.MaxIdx tests twice for NaN in each turn, which made it the largest cost of a step in a task of 1,000 states.
	index, largest := 0, math.Inf(-1)
	for i, x := range values {
		if x > largest {
			index, largest = i, x
		}
	}
	return index
}

// Average writes the mean of some rows.
func Average(mean []float64, rows [][]float64) {
	clear(mean)
	for _, row := range rows {
		floats.AddScaled(mean, 1/float64(len(rows)), row)
	}
}

// Narrow copies numbers for a network to use. The tiniest become 0, since their products are denormal, and slow.
func Narrow(to []float32, from []float64) {
	for i, x := range from {
		if math.Abs(x) < Negligible*Negligible {
			x = 0
		}
		to[i] = float32(x)
	}
}

// Widen copies the numbers that a network gave.
func Widen(to []float64, from []float32) {
	for i, x := range from {
		to[i] = float64(x)
	}
}

// Finite reports whether no value is NaN or infinite.
func Finite(values []float32) bool {
	var zero float32
	for _, x := range values {
		zero += x * 0
	}
	return zero == 0
}

// lowestLogit leaves nothing impossible, so that any evidence has a likelihood.
const lowestLogit = -60

// LeastProbability is about the least that Softmax gives.
const LeastProbability = 1e-26

// Softmax writes the distribution with the given logits, divided by a temperature.
func Softmax(probabilities []float64, logits []float32, temperature float64) {
	top, total := slices.Max(logits), 0.0
	for i, logit := range logits {
		probabilities[i] = math.Exp(max(float64(logit-top)/temperature, lowestLogit))
		total += probabilities[i]
	}
	for i := range logits {
		probabilities[i] /= total
	}
}

// Sample draws an index with the given probabilities.
func Sample(probabilities []float64, rng *rand.Rand) int {
	u := rng.Float64()
	for i, p := range probabilities {
		if u -= p; u < 0 {
			return i
		}
	}
	return len(probabilities) - 1
}
