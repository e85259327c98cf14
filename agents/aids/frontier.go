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
	// frontierBonus is what a step pays for each nat of surprise, as a share of a full reward.
	// At 0.01, HalfCheetah earned more by straying than by ending the task.
	frontierBonus = 0.003
	// The bonus falls to 0 over frontierGains gains from a state, which are enough for its own rewards to lead the way.
	frontierGains = 16
	// slowSteps gives a float that changes its bin on one step in ten a weight of 0.43, and one that does on every other step 0.004.
	slowSteps = 8
)

var frontierAid = Aid{
	Name: Frontier,
	Applies: func(a *Agent) bool {
		// The states of sampled tasks are new in each episode.
		return a.OffPolicy() && a.HasBelief && !a.Sampled && a.Spec.FloatsAlone()
	},
	New: func(a *Agent) Hooks {
		f := &frontier{floats: min(a.Spec.Channels+a.Spec.Floats, a.Encoder.Size()), visits: make([][]frontierVisit, a.Shards), before: make([][]float32, a.Envs)}
		for _, task := range a.Tasks {
			f.states = append(f.states, make([]frontierState, task.Machine.States()))
		}
		return Hooks{BeforeAction: f.keepFeatures, AfterStep: f.note, Learn: f.learn, Bonus: f.bonus, Checkpoint: f.checkpoint}
	},
}

type frontier struct {
	floats int
	// states has a row for each task, and visits holds each shard's steps in this rollout.
	states [][]frontierState
	visits [][]frontierVisit
	// before holds the floats of each slot before its step.
	before [][]float32
}

type frontierState struct {
	Gains int `json:"gains,omitempty"`
	// Counts has a row of bins for each float. It is nil until the state is met, and once its bonus has ended.
	Counts []int `json:"counts,omitempty"`
	// Changes counts, for each float, the steps that took it to another bin.
	Changes []int `json:"changes,omitempty"`
	// surprise has an entry for each count. It is empty while it is out of date.
	surprise []float32
}

type frontierVisit struct {
	from, to *frontierState
	gained   bool
	// These are the floats before and after the step.
	before, after []float32
}

// binOf returns the place in a state's Counts for a value of the float i.
func binOf(i int, value float32) int {
	return i*frontierBins + int(min(max(value*binsPerDeviation+frontierBins/2, 0), frontierBins-1))
}

func (f *frontier) keepFeatures(e *Episode) { f.before[e.Slot] = slices.Clone(e.Features[:f.floats]) }

func (f *frontier) note(s *Step) {
	states, from, to := f.states[s.TaskIndex], vec.Argmax(s.Before), vec.Argmax(s.Belief)
	gained := s.Succeeded || from != to && s.Task.Progress.AtomsGained(s.Before, s.Belief) > 0
	f.visits[s.Shard] = append(f.visits[s.Shard], frontierVisit{&states[from], &states[to], gained, f.before[s.Slot], slices.Clone(s.Features[:f.floats])})
}

func (f *frontier) learn(*Round) {
	for _, visit := range slices.Concat(f.visits...) {
		if visit.gained {
			visit.from.Gains = min(visit.from.Gains+1, frontierGains)
		}
		state := visit.to
		if state.Gains == frontierGains {
			state.Counts, state.Changes = nil, nil
			continue
		}
		if state.Counts == nil {
			state.Counts, state.Changes = make([]int, f.floats*frontierBins), make([]int, f.floats)
		}
		for i, value := range visit.after {
			state.Counts[binOf(i, value)]++
			if binOf(i, value) != binOf(i, visit.before[i]) {
				state.Changes[i]++
			}
		}
		state.surprise = state.surprise[:0]
	}
	f.weigh()
	clear(f.visits)
}

// bonus adds up the surprises of a frame's floats.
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
	return frontierBonus * (1 - float64(state.Gains)/frontierGains) * float64(sum)
}

// weigh works out the surprises from the counts. A bin's is −log of its share, less the mean of that over the frames counted.
//
// A float counts by its chance of keeping its bin for slowSteps steps. One that changes at once, such as a joint's speed, would be
// shaken for its bonus, and leads nowhere. The weights have a length of 1, so the bonus has the same spread for any number of floats.
func (s *frontierState) weigh() {
	s.surprise = s.surprise[:0]
	var squares float64
	for i, changes := range s.Changes {
		counts := vec.Row(s.Counts, i, frontierBins)
		var total, meanLog float64
		for _, count := range counts {
			total += float64(count)
			meanLog += float64(count) * math.Log1p(float64(count))
		}
		weight := math.Pow(1-float64(changes)/(total+1), slowSteps)
		squares += weight * weight
		for _, count := range counts {
			s.surprise = append(s.surprise, float32(weight*(meanLog/max(total, 1)-math.Log1p(float64(count)))))
		}
	}
	for i := range s.surprise {
		s.surprise[i] /= float32(math.Sqrt(squares))
	}
}

func (f *frontier) checkpoint(file *archive.Archive) {
	var stored [][]frontierState
	if !file.Restoring() {
		stored = f.states
	}
	archive.Value(file, "aids/"+Frontier, &stored)
	misfit := func(s frontierState) bool {
		hasSizes := len(s.Counts) == len(s.Changes)*frontierBins && (s.Counts == nil || len(s.Changes) == f.floats)
		return s.Gains < 0 || s.Gains > frontierGains || !hasSizes || s.Counts != nil && slices.Min(s.Counts) < 0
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
