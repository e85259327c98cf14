package envs

import (
	"errors"
	"slices"
	"sync"

	"github.com/nrm/nrm/automaton"
)

const (
	// sampleFrames is how many frames of each symbol are kept, memory allowing: enough to measure an accuracy to about 1%.
	sampleFrames = 500
	// sampleBytes bounds the memory of all the frames kept.
	sampleBytes = 256 << 20
	// sampleSteps bounds the random play: about a second of a light Python environment.
	sampleSteps = 32_000
	sampleSlots = 16
)

// sampler is the Source of a Custom that tells symbols. Such an environment cannot be
// set to show a symbol, so its probes are drawn from random play of its own, done once.
type sampler struct {
	*customSource
	frames func() ([][][]byte, error) // by symbol
}

func newSampler(source *customSource) *sampler {
	return &sampler{source, sync.OnceValues(source.sample)}
}

// Probe fills obs with one of the frames in which random play met the symbol.
// It returns false if there was none, or if the play failed: see [ProbeError].
func (s *sampler) Probe(symbol int, seed uint64, obs []byte) bool {
	frames, err := s.frames()
	if err != nil || symbol < 0 || symbol >= len(frames) || len(frames[symbol]) == 0 {
		return false
	}
	chance := newStream(seed, forProbe, 0)
	copy(obs, frames[symbol][chance.below(len(frames[symbol]))])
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
func (s *customSource) sample() (frames [][][]byte, err error) {
	alphabet, spec := s.machines[0].Symbols, s.Spec()
	idle := *s
	idle.machines = []*automaton.Machine{automaton.Blank(alphabet)}
	batch, inspector, err := idle.Open(sampleSlots)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, batch.Close()) }()

	keep := max(min(sampleFrames, sampleBytes/spec.Size()/len(alphabet)), 1)
	frames, seen := make([][][]byte, len(alphabet)), make([]int, len(alphabet))
	chance := newStream(0, forProbe, 1)
	moves := make([]Move, sampleSlots)
	for slot := range moves {
		moves[slot] = Move{Slot: slot, Obs: make([]byte, spec.Size()), Truncated: true}
	}
	for range sampleSteps / sampleSlots {
		var starts []Start
		for slot := range moves {
			if moves[slot].Action = chance.below(spec.Actions); moves[slot].Terminated || moves[slot].Truncated {
				starts = append(starts, Start{Slot: slot, Seed: chance.next()})
			}
		}
		if err := batch.Reset(starts); err != nil {
			return nil, err
		}
		if err := batch.Step(moves); err != nil {
			return nil, err
		}
		for slot, move := range moves {
			symbol := inspector.Truth(slot).Symbol
			if seen[symbol]++; seen[symbol] <= keep {
				frames[symbol] = append(frames[symbol], slices.Clone(move.Obs))
			} else if i := chance.below(seen[symbol]); i < keep {
				copy(frames[symbol][i], move.Obs)
			}
		}
		if !slices.ContainsFunc(s.env.symbols, func(name string) bool { return seen[s.numberOf[name]] < keep }) {
			break
		}
	}
	return frames, nil
}
