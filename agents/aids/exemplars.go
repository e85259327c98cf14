package aids

import (
	"errors"
	"slices"

	"github.com/nrm/nrm/internal/vec"
	"github.com/nrm/nrm/neural/archive"
)

// Exemplars holds the features of the latest few frames that go with each symbol.
type Exemplars struct {
	each, size int
	features   []float32
	counts     []int // Of all that each symbol has had.
}

// NewExemplars returns none, for a number of symbols, of frames of each, and of features.
func NewExemplars(symbols, each, size int) *Exemplars {
	return &Exemplars{each, size, make([]float32, symbols*each*size), make([]int, symbols)}
}

// Add keeps a copy of a frame's features, in place of the symbol's oldest.
func (e *Exemplars) Add(symbol int, features []float32) {
	copy(vec.Row(e.features, symbol*e.each+e.counts[symbol]%e.each, e.size), features)
	e.counts[symbol]++
}

// Symbols returns the size of the alphabet.
func (e *Exemplars) Symbols() int { return len(e.counts) }

// Of returns those of a symbol.
func (e *Exemplars) Of(symbol int) [][]float32 {
	return slices.Collect(slices.Chunk(vec.Row(e.features, symbol, e.each*e.size), e.size))[:min(e.counts[symbol], e.each)]
}

// Checkpoint saves or restores them.
func (e *Exemplars) Checkpoint(a *archive.Archive, name string) {
	symbols := len(e.counts)
	archive.Array(a, name+"/features", e.features)
	if archive.Value(a, name+"/counts", &e.counts); len(e.counts) != symbols || slices.Min(e.counts) < 0 {
		a.Fail(errors.New("the exemplars do not fit the symbols"))
	}
}
