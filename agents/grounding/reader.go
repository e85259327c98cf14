package grounding

import (
	"fmt"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/nrm/nrm/internal/vec"
	"github.com/nrm/nrm/neural"
)

// Reader runs one or more grounders on the same frames. It is for one goroutine.
type Reader struct {
	call *neural.Call
	rows int
}

// NewReaders returns readers that may run at the same time, each on a number of frames in one call.
func NewReaders(count, rows int, grounders ...*Grounder) []*Reader {
	program := neural.Compile(func(b *neural.Builder) (logits []*graph.Node) {
		features := b.Floats(rows, grounders[0].Features())
		for _, g := range grounders {
			logits = append(logits, g.Logits(b, features))
		}
		return logits
	})
	all := make([]*Reader, count)
	for i := range all {
		all[i] = &Reader{program.NewCall(), rows}
	}
	return all
}

// Features returns the input of the next Run, with a row for each frame.
func (r *Reader) Features() []float32 { return r.call.In[0] }

// Run computes the logits of the Features.
func (r *Reader) Run() error {
	r.call.Run()
	return r.CheckLogits()
}

// CheckLogits returns ErrDiverged unless all the Logits are finite.
func (r *Reader) CheckLogits() error {
	for _, logits := range r.call.Out {
		if !vec.Finite(logits) {
			return ErrDiverged
		}
	}
	return nil
}

// ErrDiverged is the error for a grounder whose outputs are not finite.
var ErrDiverged = fmt.Errorf("the grounder: %w", neural.ErrNotFinite)

// Logits returns one grounder's for a row of the latest call.
func (r *Reader) Logits(grounder, row int) []float32 {
	return vec.Row(r.call.Out[grounder], row, len(r.call.Out[grounder])/r.rows)
}

// Each runs on any number of frames, and calls take with each frame's number and its row for Logits.
func (r *Reader) Each(frames [][]float32, take func(frame, row int)) {
	r.call.RunRows(r.rows, len(frames), func(i, row int) { copy(vec.Row(r.Features(), row, len(frames[i])), frames[i]) }, take)
}

// Read returns the first grounder's probabilities of the symbols, with a row for each frame. It reuses the memory of to.
func (r *Reader) Read(to []float64, frames [][]float32) []float64 {
	return r.readWithin(to, frames, nil)
}

// readWithin is Read for frames that may each have a Span.
func (r *Reader) readWithin(to []float64, frames [][]float32, spans []Span) []float64 {
	k := len(r.Logits(0, 0))
	to = vec.Resize(to, k*len(frames))
	r.Each(frames, func(i, row int) {
		span := Span{0, k}
		if len(spans) > 0 {
			span = spans[i]
		}
		span.Softmax(vec.Row(to, i, k), r.Logits(0, row))
	})
	return to
}

// Span is the symbols from First up to End.
type Span struct{ First, End int }

// Softmax writes the probabilities of a frame that can show only the span's symbols. The others get next to none, so that their logarithm is finite.
func (s Span) Softmax(probabilities []float64, logits []float32) {
	for symbol := range probabilities {
		probabilities[symbol] = vec.LeastProbability
	}
	vec.Softmax(probabilities[s.First:s.End], logits[s.First:s.End], 1)
}
