package vec

import "gonum.org/v1/gonum/blas/blas32"

// AddScaled32 adds a multiple of from to a vector of the same length.
func AddScaled32(to []float32, by float32, from []float32) { blas32.Axpy(by, vector(from), vector(to)) }

// Dot32 returns the dot product of two vectors.
func Dot32(x, y []float32) float32 { return blas32.Dot(vector(x), vector(y)) }

func vector(values []float32) blas32.Vector {
	return blas32.Vector{N: len(values), Inc: 1, Data: values}
}
