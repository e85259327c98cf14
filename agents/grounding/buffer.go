package grounding

import (
	"iter"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/nrm/nrm/automaton"
)

// Buffer keeps recent episodes of play, in strata by how they went. Draws are even across strata.
type Buffer struct {
	// Uniform keeps a single stratum.
	Uniform bool
	// Merges is for raw pixels. It keeps, and has a grounder read, the equal features of an episode once.
	// It also draws evenly across episodes, since the few in a rare stratum would be learned by heart.
	Merges bool
	// CountsOnce, with Merges, gives equal features the mean of their gradients between two steps that pay, and not the sum.
	CountsOnce bool
	strata     strata[*Episode]
}

const (
	// stratumEpisodes and bufferFloats (128 MiB) bound what is kept, however long training runs.
	stratumEpisodes = 256
	bufferFloats    = 32 << 20
	// packedFloats (512 MiB) takes its place for whole pictures, of which a grounder needs tens of thousands.
	packedFloats = 128 << 20
)

// stratumEpisodes is higher for a grounder on raw pixels, which would learn a few hundred by heart.
func (b *Buffer) stratumEpisodes() int {
	if b.Merges {
		return 16 * stratumEpisodes
	}
	return stratumEpisodes
}

// Clear drops every episode.
func (b *Buffer) Clear() { b.strata = nil }

// Empty reports whether it holds no episode.
func (b *Buffer) Empty() bool { return len(b.strata) == 0 }

// Add keeps an episode of a machine, and returns those that it leaves no room for.
func (b *Buffer) Add(e *Episode, machine *automaton.Probabilistic) (dropped []*Episode) {
	if len(e.Signals) == 0 {
		return []*Episode{e}
	}
	var key stratumKey
	key, e.paid = classify(e.Trace, machine)
	if b.Merges {
		e.merge()
	}
	if b.Merges && b.CountsOnce {
		e.countSightings()
	}
	if b.Uniform {
		key = stratumKey{}
	}
	b.strata.add(key, e).floats += e.floats()
	budget := bufferFloats
	if e.packed.rows != nil {
		budget = packedFloats
	}
	for _, s := range b.strata {
		for len(s.episodes) > b.stratumEpisodes() || len(s.episodes) > 1 && s.floats > budget/len(b.strata) {
			s.floats -= s.episodes[0].floats()
			dropped = append(dropped, s.episodes[0])
			s.episodes = slices.Delete(s.episodes, 0, 1)
		}
	}
	return dropped
}

// Draw returns an episode.
func (b *Buffer) Draw(rng *rand.Rand) *Episode {
	s := b.drawStratum(rng)
	return s.episodes[rng.IntN(len(s.episodes))]
}

func (b *Buffer) drawBatch(rng *rand.Rand) (frames int, load func(*Batch)) {
	var offered *Episode
	var chosen []*Episode
	frames = fillChunks(func() int {
		offered = b.Draw(rng)
		return offered.frames()
	}, func() { chosen = append(chosen, offered) })
	return frames, func(batch *Batch) {
		batch.Buffer = b
		for _, e := range chosen {
			batch.take(e)
		}
	}
}

func (b *Buffer) drawStratum(rng *rand.Rand) (drawn *stratum[*Episode]) {
	if !b.Merges {
		return b.strata[rng.IntN(len(b.strata))]
	}
	total := 0
	for _, s := range b.strata {
		total += len(s.episodes)
		if rng.IntN(total) < len(s.episodes) {
			drawn = s
		}
	}
	return drawn
}

// DrawFrame returns the features of one frame. Most frames show nothing, so those of steps that paid are preferred.
func (b *Buffer) DrawFrame(rng *rand.Rand) []float32 {
	const tries = 16
	e, step := b.Draw(rng), 0
	for range tries {
		step = rng.IntN(len(e.Signals))
		if e.Paid(step) {
			break
		}
	}
	return e.frame(nil, step)
}

// All yields the episodes in an order that, added again, gives the same Buffer.
func (b *Buffer) All() iter.Seq[*Episode] { return b.Newest(math.MaxInt) }

// Newest is All for the newest episodes of each stratum, which take about a number of floats in all.
func (b *Buffer) Newest(floats int) iter.Seq[*Episode] {
	return func(yield func(*Episode) bool) {
		for _, s := range b.strata {
			left := s.floats
			for i, e := range s.episodes {
				if (left <= floats/len(b.strata) || i == len(s.episodes)-1) && !yield(e) {
					return
				}
				left -= e.floats()
			}
		}
	}
}

// Sample returns whole episodes in random order: about a number of frames of each stratum, and at most about a total.
func (b *Buffer) Sample(each, total int, rng *rand.Rand) (sample []*Episode) {
	for _, s := range b.strata {
		frames := 0
		for _, i := range rng.Perm(len(s.episodes)) {
			sample = append(sample, s.episodes[i].Unpacked())
			frames += len(s.episodes[i].Signals)
			if frames >= min(each, total/len(b.strata)) {
				break
			}
		}
	}
	rng.Shuffle(len(sample), func(i, j int) { sample[i], sample[j] = sample[j], sample[i] })
	return sample
}
