package aids

import (
	"errors"
	"slices"

	"github.com/nrm/nrm/internal/vec"
	"github.com/nrm/nrm/neural/archive"
)

// exemplars holds the features of the latest few frames that go with each symbol.
type exemplars struct {
	each, size int
	features   []float32
	counts     []int // Of all that each symbol has had.
}

// newExemplars returns none, for a number of symbols, of frames of each, and of features.
func newExemplars(symbols, each, size int) *exemplars {
	return &exemplars{each, size, make([]float32, symbols*each*size), make([]int, symbols)}
}

// add keeps a copy of a frame's features, in place of the symbol's oldest.
func (e *exemplars) add(symbol int, features []float32) {
	copy(vec.Row(e.features, symbol*e.each+e.counts[symbol]%e.each, e.size), features)
	e.counts[symbol]++
}

// symbols returns the size of the alphabet.
func (e *exemplars) symbols() int { return len(e.counts) }

// of returns the exemplars of a symbol.
func (e *exemplars) of(symbol int) [][]float32 {
	return slices.Collect(slices.Chunk(vec.Row(e.features, symbol, e.each*e.size), e.size))[:min(e.counts[symbol], e.each)]
}

// checkpoint saves or restores the exemplars.
func (e *exemplars) checkpoint(a *archive.Archive, name string) {
	symbols := len(e.counts)
	archive.Array(a, name+"/features", e.features)
	archive.Value(a, name+"/counts", &e.counts)
	if len(e.counts) != symbols || slices.Min(e.counts) < 0 {
		a.Fail(errors.New("the exemplars do not fit the symbols"))
	}
}
