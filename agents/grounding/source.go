package grounding

import (
	"math/rand/v2"
	"slices"

	"github.com/nrm/nrm/automaton"
)

// source is where a Trainer's episodes come from: a Buffer of play, or a Dataset.
type source interface {
	// drawBatch chooses the episodes of one batch, and returns the number of frames that a grounder must read of them.
	// The function that it returns puts them in a Batch, and may run at the same time as those of other shards.
	drawBatch(rng *rand.Rand) (frames int, load func(b *Batch))
}

// fillChunks accepts one episode, and then as many as fit in the rest of its last chunk. It returns the number of their frames.
// Offer chooses an episode and returns its number of frames, and accept takes the one that was offered last.
func fillChunks(offer func() int, accept func()) (frames int) {
	const mostMisses = 3
	for misses := 0; misses < mostMisses; {
		length := offer()
		room := (ChunkFrames - frames%ChunkFrames) % ChunkFrames
		if frames > 0 && length > room {
			misses++
			continue
		}
		accept()
		frames += length
	}
	return frames
}

// strata sorts episodes by how they went, so that draws can be even across the groups.
// A good policy hardly ever fails and a bad one hardly ever succeeds, and a grounder needs both.
type strata[E any] []*stratum[E]

type stratum[E any] struct {
	key      stratumKey
	episodes []E // Oldest first.
	// floats counts the features that a Buffer holds for them.
	floats int
}

// add puts an episode in the stratum of a key, and returns that stratum.
func (s *strata[E]) add(key stratumKey, episode E) *stratum[E] {
	i := slices.IndexFunc(*s, func(other *stratum[E]) bool { return other.key == key })
	if i < 0 {
		i = len(*s)
		*s = append(*s, &stratum[E]{key: key})
	}
	group := (*s)[i]
	group.episodes = append(group.episodes, episode)
	return group
}

// stratumKey is what the episodes of one stratum have in common. It comes from the signals alone.
type stratumKey struct {
	task, gains int
	outcome     automaton.Outcome
}

// maxGains bounds the number of strata for a task whose rewards can repeat.
const maxGains = 16

// classify returns the stratum of a machine's episode, and whether each step paid.
func classify(trace automaton.Trace, machine *automaton.Probabilistic) (key stratumKey, paid []bool) {
	key.task = trace.Task
	paid = make([]bool, len(trace.Signals))
	fits := make([]float64, len(machine.Signals))
	for t, signal := range trace.Signals {
		signal, _ = machine.Decode(fits, signal, t)
		if machine.Gains(signal) {
			key.gains = min(key.gains+1, maxGains)
		}
		key.outcome = machine.Outcome(signal)
		paid[t] = machine.Pays(signal)
	}
	return key, paid
}
