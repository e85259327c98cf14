package envs

import (
	"context"
	"hash/maphash"
	"math/rand/v2"
	"slices"
	"sync/atomic"

	"github.com/nrm/nrm/automaton"
)

// RecordedSteps is the usual length of the play that [RecordedPlay] shows.
// It misses a symbol that holds on 1 step in 1,000 less than once in 100 times.
const RecordedSteps = 5000

// recording is random play with no task to end its episodes. A user's simulator may be slow, so
// the search for sets, the probes and whoever calls [RecordedPlay] all begin with the same one.
type recording struct {
	episodes []*recordedEpisode
	steps    int

	distinct map[uint64][]byte // frames, by their hashes
	full     bool              // says that a frame found no room, after which nothing is added
}

// recordedEpisode may stop short of its end. It has a frame for its reset, and one for each result.
type recordedEpisode struct {
	seed    uint64
	frames  [][]byte
	results []Result
	moves   []Move // These hold the actions alone.
}

// recorder is a Simulator that notes each slot's latest result, so that the random play which passes through it can be recorded.
type recorder struct {
	Simulator
	*recording
	latest  []Result
	running []*recordedEpisode
}

// newRecorder has a world open a recorder round its Simulator.
func newRecorder(world *Definition, slots int) *recorder {
	r, open := &recorder{nil, &recording{distinct: map[uint64][]byte{}}, make([]Result, slots), make([]*recordedEpisode, slots)}, world.Open
	world.Open = func(slots int) (_ Simulator, err error) {
		r.Simulator, err = open(slots)
		return r, err
	}
	return r
}

func (r *recorder) Step(moves []Move, results []Result) error {
	err := r.Simulator.Step(moves, results)
	for i, result := range results {
		result.Symbol, result.Atoms = result.told(), nil
		r.latest[moves[i].Slot] = result
	}
	return err
}

func (r *recorder) add(s *RandomStep) {
	switch frame, slot := r.keep(s.Move.Obs), s.Move.Slot; {
	case r.full:
	case s.Step == 0:
		r.running[slot] = &recordedEpisode{seed: s.Seed, frames: [][]byte{frame}}
		r.episodes = append(r.episodes, r.running[slot])
	default:
		e := r.running[slot]
		e.moves = append(e.moves, Move{Action: s.Move.Action, Control: slices.Clone(s.Move.Control)})
		e.frames, e.results, r.steps = append(e.frames, frame), append(e.results, r.latest[slot]), r.steps+1
	}
}

// record plays for as long as more says. The listener then holds the sets of atoms that were met.
func (c *Custom) record(ctx context.Context, definition Definition, more func(*setListener, *recording) bool) (*setListener, *recording, error) {
	r, listener := newRecorder(&definition, findSlots), &setListener{world: &c.vocabulary, seen: map[string]bool{"": true}}
	open := definition.Open
	definition.Open = func(slots int) (_ Simulator, err error) {
		listener.Simulator, err = open(slots)
		return listener, err
	}
	source, err := newProduct(c.vocabulary, definition, []*automaton.Machine{automaton.Blank(c.symbols)})
	if err != nil {
		return nil, nil, err
	}
	rng, most, visited := rand.New(rand.NewPCG(0, 1)), sampleLength(c.Spec()), 0
	begin := func(int) (RandomEpisode, bool) { return RandomEpisode{Seed: rng.Uint64(), Actions: rng}, true }
	err = PlayAtRandom(ctx, source, findSlots, begin, func(s *RandomStep, _ Truth) bool {
		r.add(s)
		// The slots step together, and no step that was taken is left out.
		visited += min(s.Step, 1)
		return visited < listener.steps || listener.steps < most && more(listener, r.recording)
	})
	r.distinct = nil
	return listener, r.recording, err
}

// keep returns the recording's copy of a frame, unless it is full.
func (r *recording) keep(obs []byte) []byte {
	if r.full {
		return nil
	}
	hash := maphash.Bytes(frameSeed, obs)
	if r.distinct[hash] == nil {
		r.full, r.distinct[hash] = (len(r.distinct)+1)*len(obs) > sampleBytes, slices.Clone(obs)
	}
	return r.distinct[hash]
}

// recorded returns the play that found the environment's sets, or else as much as that would have been.
func (c *Custom) recorded() (*recording, error) {
	if c.recording != nil {
		return c.recording, nil
	}
	_, r, err := c.record(c.ctx, c.definition.spread(), func(l *setListener, r *recording) bool { return l.steps < RecordedSteps && !r.full })
	return r, err
}

// RecordedPlay shows the random play that a user's environment has recorded, in slot 0, and takes no step of its own once there is
// a recording. The source's tasks take turns, and end episodes as usual. The last few episodes may stop short of their ends.
// It returns the steps that the environment took for the recording: 0 for a source that has none, as a built-in world has not.
func RecordedPlay(ctx context.Context, source Source, visit func(*RandomStep, Truth) bool) (played int, err error) {
	return showRecorded(ctx, source, func(s *sampler) (*recording, error) { return s.recording() }, visit)
}

// ProbedPlay is RecordedPlay, followed by any further play that the source's probes needed.
func ProbedPlay(ctx context.Context, source Source, visit func(*RandomStep, Truth) bool) (played int, err error) {
	return showRecorded(ctx, source, func(s *sampler) (*recording, error) {
		sampled, err := s.frames()
		return sampled.play, err
	}, visit)
}

func showRecorded(ctx context.Context, source Source, play func(*sampler) (*recording, error), visit func(*RandomStep, Truth) bool) (played int, err error) {
	s, ok := source.(*sampler)
	if !ok || s.Spec().OwnRewards && len(s.machines) > 1 { // It has paid for the first task alone.
		return 0, nil
	}
	r, err := play(s)
	if err != nil {
		return 0, err
	}
	return r.steps, r.show(ctx, *s.product, visit)
}

// show takes the recorded episodes through the machines of a product.
func (r *recording) show(ctx context.Context, p product, visit func(*RandomStep, Truth) bool) error {
	player := new(recordPlayer)
	p.world.steps, p.world.Open = new(atomic.Int64), func(int) (Simulator, error) { return player, nil }
	next, rng := 0, rand.New(rand.NewPCG(0, 0))
	for more := true; more && next < len(r.episodes); {
		// The play begins again after each episode that stops short.
		err := PlayAtRandom(ctx, &p, 1, func(int) (RandomEpisode, bool) {
			if next == len(r.episodes) {
				return RandomEpisode{}, false
			}
			*player, next = recordPlayer{recordedEpisode: r.episodes[next]}, next+1
			return RandomEpisode{Task: next % len(p.machines), Seed: player.seed, Actions: rng}, true
		}, func(s *RandomStep, truth Truth) bool {
			if s.Step > 0 {
				// The actions that were drawn just now had no say in what is shown.
				s.Move.Action = player.moves[s.Step-1].Action
				copy(s.Move.Control, player.moves[s.Step-1].Control)
			}
			more = visit(s, truth)
			return more && (s.Ended() || s.Step < len(player.results))
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// recordPlayer is the Simulator of one recorded episode. It heeds no action.
type recordPlayer struct {
	*recordedEpisode
	step int
}

func (p *recordPlayer) Reset([]Start) error { return nil }

func (p *recordPlayer) Step(_ []Move, results []Result) error {
	results[0], p.step = p.results[p.step], p.step+1
	return nil
}

func (p *recordPlayer) Observe(_ int, obs []byte) { copy(obs, p.frames[p.step]) }

func (p *recordPlayer) Close() error { return nil }
