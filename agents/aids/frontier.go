package aids

import (
	"errors"
	"math"
	"slices"

	"github.com/nrm/nrm/internal/vec"
	"github.com/nrm/nrm/neural/archive"
)

// Frontier pays an off-policy learner for frames whose floats have values that are rare in that state of the task,
// until the state has been left towards success a few times. The bonus is worked out anew whenever a step is replayed.
//
// A policy carries what served it in one state over to the next, and so may never stray to a goal that lies the other way.
const Frontier = "frontier"

// A standardised float is counted in frontierBins bins, each half a deviation wide, which cover all that its encoder gives in practice.
const frontierBins, binsPerDeviation = 32, 2

const (
	// frontierBonus is what a step pays for each nat of surprise, as a share of a full reward. It was tried on HalfCheetah.
	frontierBonus = 0.01
	// The bonus falls to 0 over frontierGains gains from a state, which are enough for its own rewards to lead the way.
	frontierGains = 16
)

var frontierAid = Aid{
	Name: Frontier,
	Applies: func(a *Agent) bool {
		// The states of sampled tasks are new in each episode.
		return a.OffPolicy() && a.HasBelief && !a.Sampled && a.Spec.FloatsAlone()
	},
	New: func(a *Agent) Hooks {
		f := &frontier{floats: min(a.Spec.Channels+a.Spec.Floats, a.Encoder.Size()), visits: make([][]frontierVisit, a.Shards)}
		for _, task := range a.Tasks {
			f.states = append(f.states, make([]frontierState, task.Machine.States()))
		}
		return Hooks{AfterStep: f.note, Learn: f.learn, Bonus: f.bonus, Checkpoint: f.checkpoint}
	},
}

type frontier struct {
	floats int
	// states has a row for each task, and visits holds each shard's steps in this rollout.
	states [][]frontierState
	visits [][]frontierVisit
}

type frontierState struct {
	Gains int `json:"gains,omitempty"`
	// Counts has a row of bins for each float. It is nil until the state is met, and once its bonus has ended.
	Counts []int `json:"counts,omitempty"`
	// surprise has an entry for each count. It is empty while it is out of date.
	surprise []float32
}

type frontierVisit struct {
	from, to *frontierState
	gained   bool
	features []float32
}

// binOf returns the place in a state's Counts for a value of the float i.
func binOf(i int, value float32) int {
	return i*frontierBins + int(min(max(value*binsPerDeviation+frontierBins/2, 0), frontierBins-1))
}

func (f *frontier) note(s *Step) {
	states, from, to := f.states[s.TaskIndex], vec.Argmax(s.Before), vec.Argmax(s.Belief)
	gained := s.Succeeded || from != to && s.Task.Progress.AtomsGained(s.Before, s.Belief) > 0
	f.visits[s.Shard] = append(f.visits[s.Shard], frontierVisit{&states[from], &states[to], gained, slices.Clone(s.Features[:f.floats])})
}

func (f *frontier) learn(*Round) {
	for _, visit := range slices.Concat(f.visits...) {
		if visit.gained {
			visit.from.Gains = min(visit.from.Gains+1, frontierGains)
		}
		state := visit.to
		if state.Gains == frontierGains {
			state.Counts = nil
			continue
		}
		if state.Counts == nil {
			state.Counts = make([]int, f.floats*frontierBins)
		}
		for i, value := range visit.features {
			state.Counts[binOf(i, value)]++
		}
		state.surprise = state.surprise[:0]
	}
	f.weigh()
	clear(f.visits)
}

// bonus adds up the surprises of a frame's floats. It divides by √floats, so that its spread is the same for any number of them.
func (f *frontier) bonus(e *Episode) float64 {
	q := vec.Argmax(e.Belief)
	state := &f.states[e.TaskIndex][q]
	if state.Counts == nil || e.Task.Machine.Terminal(q) || len(e.Task.Progress.Helping(q)) == 0 {
		return 0
	}
	var sum float32
	for i, value := range e.Features[:f.floats] {
		sum += state.surprise[binOf(i, value)]
	}
	return frontierBonus * (1 - float64(state.Gains)/frontierGains) * float64(sum) / math.Sqrt(float64(f.floats))
}

// weigh works out the surprises from the counts. A bin's is −log of its share, less the mean of that over the frames counted.
func (s *frontierState) weigh() {
	s.surprise = s.surprise[:0]
	for counts := range slices.Chunk(s.Counts, frontierBins) {
		var total, meanLog float64
		for _, count := range counts {
			total += float64(count)
			meanLog += float64(count) * math.Log1p(float64(count))
		}
		meanLog /= max(total, 1)
		for _, count := range counts {
			s.surprise = append(s.surprise, float32(meanLog-math.Log1p(float64(count))))
		}
	}
}

func (f *frontier) checkpoint(file *archive.Archive) {
	var stored [][]frontierState
	if !file.Restoring() {
		stored = f.states
	}
	archive.Value(file, "aids/"+Frontier, &stored)
	misfit := func(s frontierState) bool {
		return s.Gains < 0 || s.Gains > frontierGains || s.Counts != nil && (len(s.Counts) != f.floats*frontierBins || slices.Min(s.Counts) < 0)
	}
	fits := func(a, b []frontierState) bool { return len(a) == len(b) && !slices.ContainsFunc(a, misfit) }
	if !slices.EqualFunc(stored, f.states, fits) {
		file.Fail(errors.New("the frontier's counts do not fit the tasks"))
		return
	}
	f.states = stored
	f.weigh()
}

// weigh brings the surprises up to date.
func (f *frontier) weigh() {
	for _, states := range f.states {
		for q := range states {
			if len(states[q].surprise) == 0 {
				states[q].weigh()
			}
		}
	}
}
