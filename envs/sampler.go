package envs

import (
	"context"
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/internal/splitmix"
)

const (
	// sampleFrames is how many frames of each symbol are kept, memory allowing: enough to measure an accuracy to about 1%.
	sampleFrames = 500
	// sampleBytes bounds the memory of all the frames kept.
	sampleBytes = 256 << 20
	// sampleSteps bounds the random play: about a second of a light Python environment.
	sampleSteps = 32_000
	// sampleTraffic bounds the bytes of all the frames played, which take a few seconds to cross a pipe.
	sampleTraffic = 4 << 30
	sampleSlots   = 16
)

func sampleLength(spec Spec) int { return min(sampleSteps, sampleTraffic/spec.Size()) }

// sampler is the Source of a world that tells symbols, but cannot be set to
// show one. Its probes are drawn from random play of its own, done once.
type sampler struct {
	*product
	frames func() ([][][]byte, error) // by symbol
}

func newSampler(ctx context.Context, p *product) *sampler {
	return &sampler{p, sync.OnceValues(func() ([][][]byte, error) { return p.sample(ctx) })}
}

// Probe fills obs with one of the frames in which random play met the symbol.
// It returns false if there was none, or if the play failed: see [ProbeError].
func (s *sampler) Probe(symbol int, seed uint64, obs []byte) bool {
	frames, err := s.frames()
	if err != nil || symbol < 0 || symbol >= len(frames) || len(frames[symbol]) == 0 {
		return false
	}
	stream := splitmix.Stream(seed)
	copy(obs, frames[symbol][stream.Below(len(frames[symbol]))])
	return true
}

// ProbeError returns the failure that keeps a Prober from showing any symbol, if
// there is one. Only a user's environment can fail, in the random play that its probes come from.
func ProbeError(p Prober) error {
	if s, ok := p.(*sampler); ok {
		_, err := s.frames()
		return err
	}
	return nil
}

// sample plays at random with no task to end the episodes, and keeps an even sample of each symbol's frames.
func (p *product) sample(ctx context.Context) ([][][]byte, error) {
	alphabet, size := p.machines[0].Symbols, p.Spec().Size()
	idle := *p
	idle.machines = []*automaton.Machine{automaton.Blank(alphabet)}

	keep, stepsLeft := max(min(sampleFrames, sampleBytes/size/len(alphabet)), 1), sampleLength(p.Spec())
	frames, seen := make([][][]byte, len(alphabet)), make([]int, len(alphabet))
	rng := rand.New(rand.NewPCG(0, 0))
	begin := func(int) (RandomEpisode, bool) { return RandomEpisode{Seed: rng.Uint64(), Actions: rng}, true }
	return frames, playOnce(ctx, &idle, sampleSlots, begin, func(s *RandomStep, truth Truth) bool {
		if s.Step == 0 {
			return true
		}
		symbol := truth.Symbol
		if seen[symbol]++; seen[symbol] <= keep {
			frames[symbol] = append(frames[symbol], slices.Clone(s.Move.Obs))
		} else if i := rng.IntN(seen[symbol]); i < keep {
			copy(frames[symbol][i], s.Move.Obs)
		}
		stepsLeft--
		return stepsLeft > 0 && slices.ContainsFunc(p.symbolOf, func(symbol int32) bool { return seen[symbol] < keep })
	})
}
