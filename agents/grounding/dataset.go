package grounding

import (
	"math/rand/v2"

	"github.com/nrm/nrm/agents/internal/seeds"
	"github.com/nrm/nrm/automaton"
)

// Dataset is a fixed set of episodes, known by their numbers. Their frames are encoded only when they are drawn.
type Dataset struct {
	// Episodes lists those to learn from. It must not be empty.
	Episodes []int
	// Length returns an episode's number of steps.
	Length func(episode int) int
	// Trace returns an episode's signals and its machine. If it is nil, all episodes are of one stratum.
	Trace func(episode int) (automaton.Trace, *automaton.Probabilistic)
	// Load returns some episodes with their Features and Machine, which need last only until the
	// next call for the same shard. It is called for all shards at the same time.
	Load func(shard int, episodes []int) []*Episode
	// OneLabel says that each episode has a single verdict, and no reward on its other steps.
	OneLabel bool
}

// datasetSource draws from each stratum of a Dataset in turn, and within a stratum in a new random order on each pass.
// Drawing with replacement, as a Buffer does, left a tenth more errors after 100,000 frames of MNIST addition.
type datasetSource struct {
	Dataset
	seed   uint64
	strata strata[int]
	frames int
	// drawn counts the episodes so far, and is all of its state.
	drawn int
	// orders holds each stratum's order in the pass that it was last drawn from.
	orders []shuffle
}

type shuffle struct {
	pass  int
	order []int
}

func newDatasetSource(d Dataset, s Settings) *datasetSource {
	source := &datasetSource{Dataset: d, seed: s.Seed}
	for _, episode := range d.Episodes {
		var key stratumKey
		if s.Strata && d.Trace != nil {
			key, _ = classify(d.Trace(episode))
		}
		source.strata.add(key, episode)
		source.frames += d.Length(episode)
	}
	source.orders = make([]shuffle, len(source.strata))
	return source
}

// rewound returns a source of the same episodes that starts again from the first.
func (d *datasetSource) rewound() *datasetSource {
	other := *d
	other.drawn, other.orders = 0, make([]shuffle, len(d.strata))
	return &other
}

// next returns the episode whose turn it is.
func (d *datasetSource) next() int {
	number, turn := d.drawn%len(d.strata), d.drawn/len(d.strata)
	episodes, s := d.strata[number].episodes, &d.orders[number]
	pass := turn / len(episodes)
	if s.order == nil || pass != s.pass {
		*s = shuffle{pass, seeds.Data.Rand(d.seed, uint64(number)<<40|uint64(pass)).Perm(len(episodes))}
	}
	return episodes[s.order[turn%len(episodes)]]
}

// sample returns whole episodes in random order, of about a number of frames in all. It returns none if they have no Trace.
func (d *datasetSource) sample(frames int, rng *rand.Rand) []*Episode {
	if d.Trace == nil {
		return nil
	}
	var chosen []int
	for _, i := range rng.Perm(len(d.Episodes)) {
		chosen = append(chosen, d.Episodes[i])
		frames -= d.Length(d.Episodes[i])
		if frames <= 0 {
			break
		}
	}
	return d.Load(0, chosen)
}

func (d *datasetSource) drawBatch(*rand.Rand) (frames int, load func(*Batch)) {
	var chosen []int
	frames = fillChunks(func() int { return d.Length(d.next()) }, func() {
		chosen = append(chosen, d.next())
		d.drawn++
	})
	return frames, func(b *Batch) {
		// A loss that draws further frames gets those of the batch's own episodes.
		b.Buffer = &Buffer{Uniform: true}
		for _, e := range d.Load(b.Shard, chosen) {
			b.Buffer.Add(e, e.Machine)
			b.take(e)
		}
	}
}
