package aids

import (
	"errors"
	"slices"

	"github.com/nrm/nrm/internal/vec"
	"github.com/nrm/nrm/neural/archive"
)

// Exemplars holds the features of the latest few frames in which each symbol was reached as a subgoal.
type Exemplars struct {
	size     int
	features []float32
	counts   []int // Of all that each symbol has had.
}

// exemplarsEach gives a mean value to about a step, where layouts differ.
const exemplarsEach = 8

// NewExemplars returns none, for a number of symbols and of features.
func NewExemplars(symbols, size int) *Exemplars {
	return &Exemplars{size, make([]float32, symbols*exemplarsEach*size), make([]int, symbols)}
}

// Add keeps a copy of a frame's features, in place of the symbol's oldest.
func (e *Exemplars) Add(symbol int, features []float32) {
	copy(vec.Row(e.features, symbol*exemplarsEach+e.counts[symbol]%exemplarsEach, e.size), features)
	e.counts[symbol]++
}

func (e *Exemplars) of(symbol int) [][]float32 {
	return slices.Collect(slices.Chunk(vec.Row(e.features, symbol, exemplarsEach*e.size), e.size))[:min(e.counts[symbol], exemplarsEach)]
}

// Checkpoint saves or restores them.
func (e *Exemplars) Checkpoint(a *archive.Archive, name string) {
	symbols := len(e.counts)
	archive.Array(a, name+"/features", e.features)
	if archive.Value(a, name+"/counts", &e.counts); len(e.counts) != symbols || slices.Min(e.counts) < 0 {
		a.Fail(errors.New("the exemplars do not fit the symbols"))
	}
}
