package aids

import (
	"math/rand/v2"

	"github.com/nrm/nrm/internal/vec"
	"github.com/nrm/nrm/rl"
)

// Temperature sharpens the policy outside training, so that it makes fewer slips.
// A sharp policy can go in circles or stand before an obstacle, and its temperature then rises again.
const Temperature = "temperature"

const (
	// Three visits to the same frame in the same state indicate a loop.
	loopVisits = 3
	// Where states are continuous no frame comes twice. There a policy has stalled when its state has not changed for this share of the horizon.
	stalledShare = 0.25
	// It then acts at stalledTemperature, and keeps the same random draws for heldDraws steps at a time, since fresh ones would cancel out.
	stalledTemperature, heldDraws = 1.5, 16
)

var temperatureAid = Aid{
	Name: Temperature,
	New: func(a *Agent) Hooks {
		return Hooks{NewPlayer: func(slots int, _ rl.Network) Player {
			all := make([]wandering, slots)
			return Player{BeforeDraw: func(e *Episode, d *Draw) { all[e.Slot].setTemperature(a, e, d) }}
		}}
	},
}

// wandering is where one episode has been.
type wandering struct {
	visits map[State]int
	// The episode has been in state for stateSteps steps.
	state, stateSteps int
	heldSeed          uint64
}

func (w *wandering) setTemperature(a *Agent, e *Episode, d *Draw) {
	if e.Steps == 0 {
		*w = wandering{visits: map[State]int{}}
	}
	here := State{Hash(e.Observation), e.TaskIndex, vec.Argmax(e.Belief)}
	w.visits[here]++
	d.Temperature = a.Temperature
	if w.visits[here] >= loopVisits {
		d.Temperature = max(d.Temperature, 1)
	}
	if !a.Continuous || e.Belief == nil || e.Task.Machine.Accepting(here.Stage) || e.Task.Parts() > 1 {
		return
	}
	w.stateSteps++
	if here.Stage != w.state {
		w.state, w.stateSteps = here.Stage, 0
	}
	stalledSteps := w.stateSteps - int(stalledShare*float64(a.Spec.Horizon))
	if stalledSteps < 0 {
		return
	}
	if stalledSteps%heldDraws == 0 {
		w.heldSeed = d.Rand.Uint64()
	}
	d.Temperature = max(d.Temperature, stalledTemperature)
	d.Rand = rand.New(rand.NewPCG(w.heldSeed, 0))
}
