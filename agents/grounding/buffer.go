package grounding

import (
	"iter"
	"math/rand/v2"
	"slices"

	"github.com/nrm/nrm/automaton"
)

// Buffer keeps recent episodes, in strata by how they went. Draws are even across strata:
// a good policy hardly ever fails and a bad one hardly ever succeeds, and a grounder needs both.
type Buffer struct {
	// Uniform keeps a single stratum.
	Uniform bool
	// Merges is for raw pixels. It keeps, and has a grounder read, the equal features of an episode once.
	// It also draws evenly across episodes, since the few in a rare stratum would be learned by heart.
	Merges bool
	// CountsOnce, with Merges, gives equal features the mean of their gradients between two steps that pay, and not the sum.
	CountsOnce bool
	strata     []*stratum
}

type stratum struct {
	key      Stratum
	episodes []*Episode // Oldest first.
	floats   int
}

const (
	// maxGains bounds the number of strata for a task whose rewards can repeat.
	maxGains = 16
	// stratumEpisodes and bufferFloats (128 MiB) bound what is kept, however long training runs.
	stratumEpisodes = 256
	bufferFloats    = 32 << 20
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
	e.paid = make([]bool, len(e.Signals))
	key := StratumOf(e.Trace, machine, e.paid)
	if b.Merges {
		if e.merge(); b.CountsOnce {
			e.countSightings()
		}
	}
	if b.Uniform {
		key = Stratum{}
	}
	i := slices.IndexFunc(b.strata, func(s *stratum) bool { return s.key == key })
	if i < 0 {
		i, b.strata = len(b.strata), append(b.strata, &stratum{key: key})
	}
	b.strata[i].episodes = append(b.strata[i].episodes, e)
	b.strata[i].floats += e.floats()
	for _, s := range b.strata {
		for len(s.episodes) > b.stratumEpisodes() || len(s.episodes) > 1 && s.floats > bufferFloats/len(b.strata) {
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

func (b *Buffer) drawStratum(rng *rand.Rand) (drawn *stratum) {
	if !b.Merges {
		return b.strata[rng.IntN(len(b.strata))]
	}
	total := 0
	for _, s := range b.strata {
		if total += len(s.episodes); rng.IntN(total) < len(s.episodes) {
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
	return e.Features[step]
}

// All yields the episodes in an order that, added again, gives the same Buffer.
func (b *Buffer) All() iter.Seq[*Episode] { return b.Newest(bufferFloats) }

// Newest is All for the newest episodes of each stratum, with about a number of features in all.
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
			sample, frames = append(sample, s.episodes[i]), frames+len(s.episodes[i].Signals)
			if frames >= min(each, total/len(b.strata)) {
				break
			}
		}
	}
	rng.Shuffle(len(sample), func(i, j int) { sample[i], sample[j] = sample[j], sample[i] })
	return sample
}
