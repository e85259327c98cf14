package agents

import (
	"math/rand/v2"
	"slices"

	"github.com/nrm/nrm/automaton"
)

// recipe is enough to play an episode again, so checkpoints store it in place of the frames.
type recipe struct {
	Task    int    `json:"task"`
	Seed    uint64 `json:"seed"`
	Actions []int  `json:"actions,omitempty"`
}

// episode is what a learner saw of one episode: the signal of each step, and the features after it.
type episode struct {
	recipe
	signals  []automaton.Signal
	features [][]float32
	// own lists the features that no other episode shares, whose memory is used again once this one is dropped.
	own [][]float32
}

func (e *episode) floats() int { return len(e.features) * len(e.features[0]) }

func (e *episode) endedOnGain() bool {
	last := e.signals[len(e.signals)-1]
	return last.Terminated && last.Reward > 0
}

// library keeps recent episodes for a grounder, shelved by how they went. Draws
// are even across shelves: a good policy hardly ever fails and a bad one hardly
// ever succeeds, and the grounder needs both.
type library struct {
	shelves []*shelf
}

// shelfMark is what the episodes on one shelf have in common. It comes from the rewards alone.
type shelfMark struct {
	task        int
	gains       int // Steps that paid more than 0.
	terminated  bool
	endedOnGain bool
}

type shelf struct {
	mark     shelfMark
	episodes []*episode // Oldest first.
	floats   int
}

const (
	// maxGains bounds the number of shelves for a task whose rewards can repeat.
	maxGains = 16
	// shelfEpisodes and libraryFloats (128 MiB) bound what is kept, however long training runs.
	shelfEpisodes = 256
	libraryFloats = 32 << 20
)

func newLibrary() *library { return &library{} }

func (l *library) empty() bool { return len(l.shelves) == 0 }

// add shelves an episode, and returns those that it leaves no room for.
func (l *library) add(e *episode) (dropped []*episode) {
	if len(e.signals) == 0 {
		return nil
	}
	last := e.signals[len(e.signals)-1]
	mark := shelfMark{task: e.Task, terminated: last.Terminated, endedOnGain: e.endedOnGain()}
	for _, signal := range e.signals {
		if signal.Reward > 0 {
			mark.gains = min(mark.gains+1, maxGains)
		}
	}
	i := slices.IndexFunc(l.shelves, func(s *shelf) bool { return s.mark == mark })
	if i < 0 {
		i, l.shelves = len(l.shelves), append(l.shelves, &shelf{mark: mark})
	}
	l.shelves[i].episodes = append(l.shelves[i].episodes, e)
	l.shelves[i].floats += e.floats()
	for _, s := range l.shelves {
		for len(s.episodes) > shelfEpisodes || len(s.episodes) > 1 && s.floats > libraryFloats/len(l.shelves) {
			s.floats -= s.episodes[0].floats()
			dropped = append(dropped, s.episodes[0])
			s.episodes = slices.Delete(s.episodes, 0, 1)
		}
	}
	return dropped
}

func (l *library) draw(rng *rand.Rand) *episode {
	s := l.shelves[rng.IntN(len(l.shelves))]
	return s.episodes[rng.IntN(len(s.episodes))]
}

// drawFrame returns the features of one frame. Most frames show nothing, so those of steps that paid are preferred.
func (l *library) drawFrame(rng *rand.Rand) []float32 {
	const tries = 16
	e, step := l.draw(rng), 0
	for range tries {
		if step = rng.IntN(len(e.signals)); e.signals[step].Reward != 0 {
			break
		}
	}
	return e.features[step]
}

// recipes lists the episodes in an order that, added again, gives the same library.
func (l *library) recipes() (all []recipe) {
	for _, s := range l.shelves {
		for _, e := range s.episodes {
			all = append(all, e.recipe)
		}
	}
	return all
}
