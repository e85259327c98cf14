package aids

import (
	"math"
	"slices"

	"github.com/nrm/nrm/agents/belief"
	"github.com/nrm/nrm/internal/vec"
	"github.com/nrm/nrm/rl"
)

// Replanning gives a policy for sampled tasks another subgoal when it has stalled outside training.
// The hints tell it to avoid a setback as it does a failure, so it would wait for ever where setbacks block the way.
const Replanning = "replanning"

const (
	// A policy has stalled once its value has not risen by leastValueGain for leastStall steps. With 5 steps, policies in flatworld gave up good ways round.
	leastStall, leastValueGain = 12, 0.005
	// A longer horizon has shorter steps. It holds at most horizonStalls.
	horizonStalls = 40
)

var replanningAid = Aid{
	Name:    Replanning,
	Applies: func(a *Agent) bool { return a.Aids.Has(Subgoals) }, // It needs the value of one subgoal.
	New: func(a *Agent) Hooks {
		return Hooks{NewPlayer: func(slots int, _ rl.Network) Player {
			all := make([]pursuit, slots)
			return Player{
				Observe:    func(e *Episode) error { all[e.Slot].chooseSubgoal(a, e); return nil },
				BeforeDraw: func(e *Episode, d *Draw) { all[e.Slot].note(d.Value) },
			}
		}}
	},
}

// pursuit is how one episode is getting on in its state.
type pursuit struct {
	state, stalls int
	// best is the highest value of the present subgoal, and waited the number of steps since.
	best   float32
	waited int
	shown  []float64
}

// note takes the policy's value of a step.
func (p *pursuit) note(value float32) {
	p.waited++
	if value > p.best+leastValueGain {
		p.best, p.waited = value, 0
	}
}

func (p *pursuit) chooseSubgoal(a *Agent, e *Episode) {
	if e.Task.Parts() > 1 {
		return
	}
	p.shown = append(p.shown[:0], e.Belief...)
	e.Task.AssumeRunning(p.shown)
	a.Aids.Show(e.Task, p.shown)
	switch state := vec.Argmax(p.shown); {
	case e.Steps == 0 || state != p.state:
		p.state, p.stalls, e.Subgoal = state, 0, nil
	case p.waited >= max(leastStall, a.Spec.Horizon/horizonStalls):
		p.stalls++
		options := subgoalsOf(e.Task.Progress, state)
		e.Subgoal = options[p.stalls%len(options)]
	default:
		return
	}
	p.best, p.waited = -math.MaxFloat32, 0
}

// subgoalsOf lists the subgoals to try in turn in a state. The first is nil, for the usual hints.
// The next may go through setbacks, and each of the rest heads for one of the symbols that help.
func subgoalsOf(progress *belief.Progress, state int) []*Subgoal {
	helps, harms, fatal := progress.Helping(state), progress.Harming(state), progress.Failing(state)
	options := []*Subgoal{nil}
	if len(fatal) < len(harms) {
		options = append(options, &Subgoal{state, helps, fatal})
	}
	if len(helps) > 1 {
		for symbol := range slices.Chunk(helps, 1) {
			options = append(options, &Subgoal{state, symbol, harms})
		}
	}
	return options
}
