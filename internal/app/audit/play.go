package audit

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"math/rand/v2"
	"slices"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/internal/nearest"
	"github.com/nrm/nrm/rscheck"
)

// PlaySteps is the usual length of the random play that stands for an environment whose episodes cannot be listed.
const PlaySteps = 32_000

const (
	playSlots = 16
	// framesKept of a symbol in a state, each from another episode, are enough to tell an accuracy of 0.7 from chance.
	framesKept = 64
	// placesKept bounds the memory of all the frames to 128 MiB, and statesCompared the time to compare a symbol's.
	placesKept, statesCompared = 512, 4
)

// Play is what some episodes showed of an environment: their true symbols, and a few frames of each symbol in each state.
type Play struct {
	spec     envs.Spec
	machines []*automaton.Machine
	traces   [][]int
	steps    int
	frames   map[rscheck.Place][]nearest.Sample
	rng      *rand.Rand
}

// NewPlay returns an empty one, whose states are those of some machines.
func NewPlay(spec envs.Spec, machines []*automaton.Machine) *Play {
	return &Play{spec: spec, machines: machines, frames: map[rscheck.Place][]nearest.Sample{}, rng: rand.New(rand.NewPCG(0, 0))}
}

// Begin starts an episode, and returns the function that takes the symbol and the frame of each of its steps.
func (p *Play) Begin() (step func(symbol int, obs []byte)) {
	episode, states := len(p.traces), make([]int, len(p.machines))
	p.traces = append(p.traces, nil)
	type kept struct{ index, seen int }
	own := map[rscheck.Place]kept{}
	return func(symbol int, obs []byte) {
		p.traces[episode], p.steps = append(p.traces[episode], symbol), p.steps+1
		for task, m := range p.machines {
			at := rscheck.Place{Task: task, State: states[task], Symbol: symbol}
			if m.Terminal(at.State) {
				continue
			}
			states[task] = m.Step(at.State, symbol)
			k, frames := own[at], p.frames[at]
			if k.seen == 0 && (len(frames) == framesKept || frames == nil && len(p.frames) == placesKept) {
				continue
			} else if k.seen == 0 {
				k.index, p.frames[at] = len(frames), append(frames, nearest.Sample{Episode: episode})
			}
			// Each of the episode's frames is as likely as another to be the one that is kept.
			if own[at] = (kept{k.index, k.seen + 1}); p.rng.IntN(k.seen+1) == 0 {
				p.frames[at][k.index].Point = nearest.Sketch(p.spec, obs)
			}
		}
	}
}

var errOnlyRewards = errors.New("this environment tells only rewards, so play cannot show which symbols its episodes hold")

// AtRandom adds a number of random steps, in which the source's tasks take turns.
func (p *Play) AtRandom(ctx context.Context, source envs.Source, tasks, steps int) error {
	if _, tellsSymbols := source.(envs.Prober); !tellsSymbols {
		return errOnlyRewards
	}
	rng, begun := rand.New(rand.NewPCG(0, 1)), 0
	return envs.PlayAtRandom(ctx, source, playSlots, func(int) (envs.RandomEpisode, bool) {
		begun++
		return envs.RandomEpisode{Task: begun % tasks, Seed: rng.Uint64() &^ envs.HeldOut, Actions: rng}, true
	}, p.take(steps))
}

// Briefly adds as much random play as a source records. That recording counts towards it, unless the tasks end most of it early.
func (p *Play) Briefly(ctx context.Context, source envs.Source) error {
	const steps, leastOfUse = envs.RecordedSteps, envs.RecordedSteps / 4
	played, err := envs.RecordedPlay(ctx, source, p.take(steps))
	if left := max(steps-played, leastOfUse-p.steps); left > 0 && err == nil {
		err = p.AtRandom(ctx, source, len(p.machines), left)
	}
	return err
}

// take returns a visitor of random play that adds a number of its steps.
func (p *Play) take(steps int) func(*envs.RandomStep, envs.Truth) bool {
	var slots [playSlots]func(int, []byte)
	return func(s *envs.RandomStep, truth envs.Truth) bool {
		if slot := s.Move.Slot; s.Step == 0 {
			slots[slot] = p.Begin()
		} else {
			slots[slot](truth.Symbol, s.Move.Obs)
			steps--
		}
		return steps > 0
	}
}

// Support returns the traces that were played.
func (p *Play) Support() *rscheck.Support { return rscheck.Recorded(p.traces) }

// Steps returns the number that were played.
func (p *Play) Steps() int { return p.steps }

// unmet lists the symbols that no step read.
func (p *Play) unmet() (symbols []int) {
	for s := range p.machines[0].Symbols {
		if !slices.ContainsFunc(p.traces, func(trace []int) bool { return slices.Contains(trace, s) }) {
			symbols = append(symbols, s)
		}
	}
	return symbols
}

// Reveal says how well the frames of one symbol tell two states of a task apart.
type Reveal struct {
	Task   int    `json:"task"`
	Symbol string `json:"symbol"`
	States [2]int `json:"states"`
	// Accuracy is that of naming a frame's state by its nearest neighbour, 0.5 by chance. Revealed says that it is well above.
	Accuracy float64 `json:"accuracy"`
	Revealed bool    `json:"revealed"`
}

// Reveals gives, for each task and each symbol that was met in several states, the two that are best told apart. The clearest come first.
func (p *Play) Reveals() []Reveal {
	places := slices.SortedFunc(maps.Keys(p.frames), func(a, b rscheck.Place) int {
		return cmp.Or(a.Task-b.Task, a.Symbol-b.Symbol, len(p.frames[b])-len(p.frames[a]), a.State-b.State)
	})
	var points [][]float64
	for _, at := range places {
		for _, sample := range p.frames[at] {
			points = append(points, sample.Point)
		}
	}
	nearest.Standardise(points)
	all := []Reveal{}
	for len(places) > 0 {
		n := 1
		for n < len(places) && places[n].Task == places[0].Task && places[n].Symbol == places[0].Symbol {
			n++
		}
		if n > 1 {
			all = append(all, p.clearest(places[:min(n, statesCompared)]))
		}
		places = places[n:]
	}
	slices.SortStableFunc(all, clearerFirst)
	return all
}

func (p *Play) clearest(places []rscheck.Place) Reveal {
	var pairs []Reveal
	for i, a := range places {
		for _, b := range places[:i] {
			r := Reveal{Task: a.Task, Symbol: p.machines[0].Symbols[a.Symbol], States: [2]int{min(a.State, b.State), max(a.State, b.State)}}
			r.Accuracy, r.Revealed = nearest.Separation(p.frames[a], p.frames[b])
			pairs = append(pairs, r)
		}
	}
	return slices.MinFunc(pairs, clearerFirst)
}

func clearerFirst(a, b Reveal) int {
	if a.Revealed != b.Revealed && a.Revealed {
		return -1
	} else if a.Revealed != b.Revealed {
		return 1
	}
	return cmp.Compare(b.Accuracy, a.Accuracy)
}
