package envs

import (
	"context"
	"hash/maphash"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/internal/splitmix"
)

const (
	// sampleFrames is how many frames of each symbol are kept, memory allowing: enough to measure an accuracy to about 1%.
	sampleFrames = 500
	// enoughFrames of a symbol give an accuracy of 0.9 a standard error of 0.05. Those of one stay are alike,
	// so they must come from enoughArrivals, unless they are as many as a diagnosis reads.
	enoughFrames, enoughArrivals, ampleFrames = 36, 8, 200
	// staleArrivals in a row that bring no new frame show that a symbol has few, and that they are known.
	staleArrivals = 8
	// sampleBytes bounds the memory of all the frames kept, and that of a recording.
	sampleBytes = 256 << 20
	// sampleSteps bounds the random play: about a second of a light Python environment.
	sampleSteps = 32_000
	// sampleTraffic bounds the bytes of all the frames played, which take a few seconds to cross a pipe.
	sampleTraffic = 4 << 30
	sampleSlots   = 16
)

func sampleLength(spec Spec) int { return min(sampleSteps, sampleTraffic/spec.Size()) }

// sampler is the Source of a world that tells symbols, but cannot be set to
// show one. Its probes are drawn from its recording, and any further random play that they need.
type sampler struct {
	*product
	recording func() (*recording, error)
	// The second also searches for the symbols that the first lacks.
	frames, searched func() (sample, error)
	searchError      atomic.Pointer[error] // nil until there has been a search
}

// sample holds frames by symbol, and the play that they come from.
type sample struct {
	bySymbol [][][]byte
	play     *recording
}

func newSampler(c *Custom, p *product) *sampler {
	s := &sampler{product: p, recording: sync.OnceValues(c.recorded)}
	s.frames = sync.OnceValues(func() (sample, error) { return s.sample(c.ctx, false) })
	s.searched = sync.OnceValues(func() (sample, error) { return s.sample(c.ctx, true) })
	return s
}

// Probe fills obs with one of the frames in which random play met the symbol.
// It returns false if there was none, or if the play failed: see [ProbeError].
// Only a label is worth a search for a symbol that was not met: a diagnosis has the policy's episodes for that.
func (s *sampler) Probe(symbol int, seed uint64, obs []byte) bool {
	sampled, err := s.frames()
	if err != nil || symbol < 0 || symbol >= len(sampled.bySymbol) {
		return false
	}
	if len(sampled.bySymbol[symbol]) == 0 && seed&HeldOut == 0 {
		sampled, err = s.searched()
		s.searchError.Store(&err)
	}
	if err != nil || len(sampled.bySymbol[symbol]) == 0 {
		return false
	}
	frames, stream := sampled.bySymbol[symbol], splitmix.Stream(seed)
	copy(obs, frames[stream.Below(len(frames))])
	return true
}

// ProbeError returns the failure that keeps a Prober from showing any symbol, if
// there is one. Only a user's environment can fail, in the random play that its probes come from.
func ProbeError(p Prober) error {
	if s, ok := p.(*sampler); ok {
		if err := s.searchError.Load(); err != nil {
			return *err
		}
		_, err := s.frames()
		return err
	}
	return nil
}

// reservoir is an even sample of one symbol's frames.
type reservoir struct {
	frames        [][]byte
	met, arrivals int
	// distinct holds the hashes of the first frames, and stale counts the arrivals at the symbol since the latest new one.
	distinct map[uint64]bool
	stale    int
}

func (r *reservoir) add(obs []byte, arrived bool, keep int, rng *rand.Rand) {
	if r.met++; r.met <= keep {
		r.frames = append(r.frames, slices.Clone(obs))
	} else if i := rng.IntN(r.met); i < keep {
		copy(r.frames[i], obs)
	}
	if arrived {
		r.arrivals++
	}
	if r.met > ampleFrames {
		return
	} else if hash := maphash.Bytes(frameSeed, obs); !r.distinct[hash] {
		r.distinct[hash], r.stale = true, 0
	} else if arrived {
		r.stale++
	}
}

// enough reports whether the frames suffice for a verdict, or fill their room.
func (r *reservoir) enough(keep int) bool {
	return r.met >= min(keep, ampleFrames) || r.met >= enoughFrames && r.arrivals >= enoughArrivals || r.stale >= staleArrivals
}

// sample keeps frames of each symbol, from play that has no task to end its episodes. It plays on past the recording
// while a symbol has too few frames: one that has been met or, in a search, one that the recording lacks.
func (s *sampler) sample(ctx context.Context, search bool) (sample, error) {
	recorded, err := s.recording()
	if err != nil {
		return sample{}, err
	}
	alphabet, idle := s.machines[0].Symbols, *s.product
	idle.machines, idle.world = []*automaton.Machine{automaton.Blank(alphabet)}, s.world.spread()

	keep, stepsLeft := max(min(sampleFrames, sampleBytes/s.Spec().Size()/len(alphabet)), 1), sampleLength(s.Spec())
	reservoirs, rng := make([]reservoir, len(alphabet)), rand.New(rand.NewPCG(0, 0))
	for i := range reservoirs {
		reservoirs[i].distinct = map[uint64]bool{}
	}
	var previous [sampleSlots]int
	take := func(step *RandomStep, truth Truth) bool {
		if step.Step > 0 {
			reservoirs[truth.Symbol].add(step.Move.Obs, truth.Symbol != previous[step.Move.Slot], keep, rng)
			stepsLeft--
		}
		previous[step.Move.Slot] = truth.Symbol
		return true
	}
	err = recorded.show(ctx, idle, take)

	// One that turns up only later is wanted too, or its verdict would rest on a frame or two.
	met := func(symbol int) bool { return reservoirs[symbol].met > 0 }
	wanted := func(symbol int32) bool {
		return met(int(symbol)) && !atomsShown(alphabet, reservoirs, int(symbol), keep)
	}
	if search {
		missing := missingSymbols(s.symbolOf, alphabet, met)
		wanted = func(symbol int32) bool { return missing[symbol] }
	}
	more := func() bool {
		return stepsLeft > 0 && slices.ContainsFunc(s.symbolOf, func(symbol int32) bool { return wanted(symbol) && !reservoirs[symbol].enough(keep) })
	}
	further := newRecorder(&idle.world, sampleSlots)
	further.full = search // Nothing shows a search again.
	if err == nil && more() {
		begin := func(int) (RandomEpisode, bool) { return RandomEpisode{Seed: rng.Uint64(), Actions: rng}, true }
		err = PlayAtRandom(ctx, &idle, sampleSlots, begin, func(step *RandomStep, truth Truth) bool {
			further.add(step)
			return take(step, truth) && more()
		})
	}
	frames := make([][][]byte, len(alphabet))
	for symbol, r := range reservoirs {
		frames[symbol] = r.frames
	}
	return sample{frames, &recording{episodes: slices.Concat(recorded.episodes, further.episodes), steps: recorded.steps + further.steps}}, err
}

// atomsShown reports whether each atom of a set has enough frames in some symbol. A verdict goes by atoms, so a rare set is worth no further play.
func atomsShown(alphabet []string, reservoirs []reservoir, set, keep int) bool {
	atoms := automaton.Atoms(alphabet[set])
	for _, atom := range atoms {
		shown := false
		for symbol, name := range alphabet {
			shown = shown || automaton.Holds(name, atom) && reservoirs[symbol].enough(keep)
		}
		if !shown {
			return false
		}
	}
	return len(atoms) > 0
}

// missingSymbols marks those of a world's symbols that play has not met, except for the ones that it does not claim to show:
// empty, and an atom that has held together with others.
func missingSymbols(shown []int32, alphabet []string, met func(symbol int) bool) []bool {
	held := map[string]bool{automaton.Empty: true}
	for symbol, name := range alphabet {
		for _, atom := range automaton.Atoms(name) {
			held[atom] = held[atom] || met(symbol)
		}
	}
	missing := make([]bool, len(alphabet))
	for _, symbol := range shown {
		missing[symbol] = !met(int(symbol)) && !held[alphabet[symbol]]
	}
	return missing
}
