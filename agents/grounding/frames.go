package grounding

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/nrm/nrm/internal/vec"
)

// Frames is some frames with, for each, a row of numbers over the symbols.
type Frames struct {
	Features [][]float32
	// Probabilities is the grounder's reading.
	Probabilities []float64
	// Gradient is that of the objective at the logits. Losses add to it.
	Gradient []float64
	// Scratch is for a loss's own use.
	Scratch []float64
}

// Len returns the number of frames.
func (f Frames) Len() int { return len(f.Features) }

// Symbols returns the width of the rows.
func (f Frames) Symbols() int { return len(f.Probabilities) / f.Len() }

// Slice returns the frames from start up to end.
func (f Frames) Slice(start, end int) Frames {
	k := f.Symbols()
	return Frames{f.Features[start:end], f.Probabilities[start*k : end*k], f.Gradient[start*k : end*k], f.Scratch[start*k : end*k]}
}

// Frame returns one frame's rows.
func (f Frames) Frame(i int) (probabilities, gradient, scratch []float64) {
	k := f.Symbols()
	return vec.Row(f.Probabilities, i, k), vec.Row(f.Gradient, i, k), vec.Row(f.Scratch, i, k)
}

// CrossEntropy returns a frame's weighted cross-entropy with one symbol, and adds its gradient.
func (f Frames) CrossEntropy(i, symbol int, weight float64) float64 {
	probabilities, gradient, _ := f.Frame(i)
	floats.AddScaled(gradient, weight, probabilities)
	gradient[symbol] -= weight
	return -weight * math.Log(probabilities[symbol])
}

// ThroughSoftmax takes Scratch for a gradient at the probabilities, and adds what that comes to at the logits.
func (f Frames) ThroughSoftmax() {
	for i := range f.Len() {
		probabilities, gradient, outer := f.Frame(i)
		mean := floats.Dot(probabilities, outer)
		for symbol, p := range probabilities {
			gradient[symbol] += p * (outer[symbol] - mean)
		}
	}
}

// Likeliest returns each frame's likeliest symbol.
func (f Frames) Likeliest() []int {
	symbols := make([]int, f.Len())
	for i := range symbols {
		symbols[i] = vec.Argmax(vec.Row(f.Probabilities, i, f.Symbols()))
	}
	return symbols
}

// read runs a network on the frames, and clears their gradient.
func (f *Frames) read(r *Reader, spans []Span) {
	f.Probabilities = r.readWithin(f.Probabilities, f.Features, spans)
	f.clearGradient()
}

func (f *Frames) clearGradient() {
	f.Gradient, f.Scratch = vec.Resize(f.Gradient, len(f.Probabilities)), vec.Resize(f.Scratch, len(f.Probabilities))
	clear(f.Gradient)
}
