package grounding

import (
	"slices"

	"github.com/nrm/nrm/automaton"
)

// Episode is what a learner saw of one episode: the signal of each step, and the features of the frame after it.
type Episode struct {
	automaton.Trace
	// Features has a row for each step. It is nil in an episode that AppendPacked has filled.
	Features [][]float32
	// Actions holds Settings.ActionSize floats for each step, end to end.
	Actions []float32
	// Machine, if not nil, is that of a task of the episode's own, in place of the Trainer's.
	Machine *automaton.Probabilistic
	// Spans, if not nil, holds the only symbols that each step can show.
	Spans []Span
	// Detected may hold a detector's guesses for each of the first steps: nil, or a probability for each atom of the alphabet.
	Detected [][]float32
	// Hints, if not nil, holds a row for each step: how well each symbol agrees with what else is known of its frame.
	Hints []float64
	// Readings holds the grounder's latest probabilities for each step's frame, as AppendReading writes them. Only Settings.HardFrames needs them.
	Readings []byte

	packed packedFrames
	paid   []bool
	// Where the Buffer Merges, distinct holds the different Features, and which says where each step's is among them.
	distinct [][]float32
	which    []int
	// sightings counts, for each step, those with the same features since the last step that paid and before the next.
	sightings []int
}

// floats returns the memory that the episode's frames take, in floats.
func (e *Episode) floats() int {
	if rows := e.packed.rows; rows != nil {
		return len(rows) * len(rows[0]) / 4
	}
	return len(e.inputs()) * len(e.Features[0])
}

// frames returns the number that a grounder must read.
func (e *Episode) frames() int { return max(len(e.inputs()), len(e.packed.rows)) }

// inputs returns the features that a grounder must read.
func (e *Episode) inputs() [][]float32 {
	if e.distinct != nil {
		return e.distinct
	}
	return e.Features
}

// merge has equal features share their memory. It compares each with only the latest few, since a long episode may have no two alike.
func (e *Episode) merge() {
	const latest = 32
	e.distinct, e.which = nil, make([]int, len(e.Features))
	for t, features := range e.Features {
		first := max(len(e.distinct)-latest, 0)
		i := first + slices.IndexFunc(e.distinct[first:], func(other []float32) bool { return slices.Equal(other, features) })
		if i < first {
			i, e.distinct = len(e.distinct), append(e.distinct, features)
		}
		e.which[t], e.Features[t] = i, e.distinct[i]
	}
}

// countSightings fills sightings, for an episode that is merged.
func (e *Episode) countSightings() {
	e.sightings = make([]int, len(e.which))
	for first, end := 0, 1; first < len(e.which); end++ {
		if end < len(e.which) && !e.paid[end] && !e.paid[first] {
			continue
		}
		counts := map[int]int{}
		for _, i := range e.which[first:end] {
			counts[i]++
		}
		for ; first < end; first++ {
			e.sightings[first] = counts[e.which[first]]
		}
	}
}

// weight returns that of a step's gradient.
func (e *Episode) weight(step int) float64 {
	if e.sightings == nil {
		return 1
	}
	return 1 / float64(e.sightings[step])
}

// Paid reports whether a step's reward differed from that of a step on which nothing happens.
func (e *Episode) Paid(step int) bool { return e.paid[step] }
