package aids

import (
	"math"
	"slices"

	"github.com/nrm/nrm/automaton"
)

// Replanning notices when a policy gets no nearer to its subgoal, and remembers which others it has been given since. Its zero value begins an episode.
type Replanning struct {
	// best is the highest value of the present subgoal so far, and waited the number of steps since.
	best   float32
	waited int
	tried  []option
}

// option is a way out of a state: by one symbol, and avoiding all harm or only failure.
type option struct {
	state       int
	exit        int32
	onlyFailure bool
}

// A policy has stalled once its value has not risen by leastValueGain for replanSteps. With 5 steps, those in flatworld gave up good ways round.
const replanSteps, leastValueGain = 12, 0.005

// Begin starts on a new subgoal.
func (r *Replanning) Begin() { r.best, r.waited = -math.MaxFloat32, 0 }

// Note takes the policy's value of a step.
func (r *Replanning) Note(value float32) {
	if r.waited++; value > r.best+leastValueGain {
		r.best, r.waited = value, 0
	}
}

// Stalled reports whether the value has stopped rising.
func (r *Replanning) Stalled() bool { return r.waited >= replanSteps }

// Another returns the best subgoal in a state that it has not yet returned in this episode. That may be to go through a
// setback, where the policy finds no way round one. Once all have been tried it returns nil, for the nearest, and begins again.
func (p *Plan) Another(q int, features []float32, r *Replanning) (goal *Subgoal) {
	if p.machine.Terminal(q) {
		return nil
	} else if p.onward == nil {
		p.solve()
	}
	fatal := slices.DeleteFunc(slices.Clone(p.progress.harming[q]), func(s int32) bool { return p.machine.Outcomes[p.machine.Step(q, int(s))] != automaton.Failure })
	var best option
	bestWorth := 0.0
	for _, s := range p.exits(q) {
		all := without(p.progress.harming[q], s)
		for i, harms := range [][]int32{all, fatal} {
			o := option{q, s, i == 1}
			if slices.Contains(r.tried, o) || o.onlyFailure && len(fatal) == len(all) {
				continue
			}
			if worth := max(p.value([][]float32{features}, s, harms)[0], leastWay) * p.after(q, s); worth > bestWorth {
				best, bestWorth, goal = o, worth, &Subgoal{State: q, Helps: []int32{s}, Harms: harms}
			}
		}
	}
	if goal == nil {
		r.tried = r.tried[:0]
	} else {
		r.tried = append(r.tried, best)
	}
	return goal
}
