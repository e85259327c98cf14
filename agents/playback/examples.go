package playback

import (
	"bytes"
	"cmp"
	"maps"
	"slices"
	"sync"

	"github.com/nrm/nrm/internal/vec"
	"github.com/nrm/nrm/rscheck"
)

// NoState stands in a Place for the state of a frame that came from no episode.
const NoState = -1

// Frame is an observation, with its true symbol and what the grounder made of it.
type Frame struct {
	rscheck.Place
	Obs []byte
	// Read is the likeliest symbol, and Probability is its own.
	Read        int
	Probability float64
}

// Examples keeps, for each symbol, the distinct frames that a grounder reads most surely: rightly, and in each wrong
// way in each state. It may be filled from several goroutines, and the order does not matter. The zero value is ready.
type Examples struct {
	mutex sync.Mutex
	kept  map[exampleKind][]Frame
}

type exampleKind struct {
	rscheck.Place
	read int
}

const (
	// ExamplesKept of each kind fill half a row of a picture.
	ExamplesKept = 4
	// exampleBytes bounds the frames of all mistakes, past which no new kind is begun.
	exampleBytes = 128 << 20
)

// Add offers a frame, which is copied if it is kept.
func (x *Examples) Add(at rscheck.Place, obs []byte, probabilities []float64) {
	read := vec.Argmax(probabilities)
	e, kind := Frame{at, obs, read, probabilities[read]}, exampleKind{at, read}
	if read == at.Symbol {
		kind.Task, kind.State = 0, NoState
	}
	x.mutex.Lock()
	defer x.mutex.Unlock()
	if x.kept == nil {
		x.kept = map[exampleKind][]Frame{}
	}
	kept := x.kept[kind]
	i, _ := slices.BinarySearchFunc(kept, e, surerFirst)
	if i == ExamplesKept || kept == nil && read != at.Symbol && len(x.kept)*ExamplesKept*len(obs) > exampleBytes || slices.ContainsFunc(kept, e.same) {
		return
	}
	e.Obs = slices.Clone(obs)
	kept = slices.Insert(kept, i, e)
	x.kept[kind] = kept[:min(len(kept), ExamplesKept)]
}

func (e Frame) same(other Frame) bool { return bytes.Equal(e.Obs, other.Obs) }

func surerFirst(a, b Frame) int {
	if a.Probability != b.Probability {
		return cmp.Compare(b.Probability, a.Probability)
	}
	return bytes.Compare(a.Obs, b.Obs)
}

// Surest returns the frames of a symbol that are most surely read as it.
func (x *Examples) Surest(symbol int) []Frame {
	return x.kept[exampleKind{rscheck.Place{State: NoState, Symbol: symbol}, symbol}]
}

// Mistakes returns up to a number of distinct misread frames of a symbol. Each state and reading has its turn, and frames with no state come last.
func (x *Examples) Mistakes(symbol, most int) (chosen []Frame) {
	kinds := slices.DeleteFunc(slices.Collect(maps.Keys(x.kept)), func(k exampleKind) bool { return k.Symbol != symbol || k.read == symbol })
	slices.SortFunc(kinds, func(a, b exampleKind) int {
		return cmp.Or(surerFirst(x.kept[a][0], x.kept[b][0]), a.Compare(b.Place))
	})
	for _, stateless := range []bool{false, true} {
		for turn := range ExamplesKept {
			for _, kind := range kinds {
				if kept := x.kept[kind]; (kind.State == NoState) == stateless && turn < len(kept) && len(chosen) < most && !slices.ContainsFunc(chosen, kept[turn].same) {
					chosen = append(chosen, kept[turn])
				}
			}
		}
	}
	return chosen
}
