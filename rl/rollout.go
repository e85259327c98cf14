package rl

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"

	"github.com/nrm/nrm/internal/vec"
)

// step is one slot's part of one step of a rollout.
type step struct {
	Result
	// restart marks the step after an episode's end. It holds the value of that
	// episode's last observation, and is no transition.
	restart        bool
	logProbability float32
	value          float32
	advantage      float32
}

// rollout collects the experience of one shard of slots. Its rows run step by step, then slot by slot.
type rollout struct {
	env   Env
	actor *Actor
	slots int
	// ended marks the slots whose episode ended on the latest step.
	ended []bool

	// noise holds the latest draw for each control of each slot, where draws are correlated.
	noise       []float32
	correlation float64

	inputs     []float32
	actions    []float32
	firstState []float32
	steps      []step // One row more per slot than was played, for the value after the last step.
}

func newRollout(env Env, actor *Actor, slots, steps int) *rollout {
	return &rollout{
		env: env, actor: actor, slots: slots,
		ended:      make([]bool, slots),
		inputs:     make([]float32, steps*len(actor.Inputs)),
		actions:    make([]float32, (steps+1)*slots*actor.shape.Actions.Size()),
		firstState: make([]float32, len(actor.State)),
		steps:      make([]step, (steps+1)*slots),
	}
}

// collect acts on the current policy for a number of steps in each slot.
func (r *rollout) collect(ctx context.Context, length int, rng *rand.Rand) error {
	distribution, results := r.actor.shape.Actions, make([]Result, r.slots)
	r.steps = r.steps[:(length+1)*r.slots]
	copy(r.firstState, r.actor.State)
	for t := 0; ; t++ {
		now, actions := vec.Row(r.steps, t, r.slots), vec.Row(r.actions, t, r.slots*distribution.Size())
		r.env.Observe(r.actor.Inputs)
		if err := cmp.Or(context.Cause(ctx), r.actor.Forward()); err != nil {
			return err
		}
		for slot := range now {
			params, value := r.actor.Output(slot)
			logProbability := r.draw(vec.Row(actions, slot, distribution.Size()), params, slot, rng)
			now[slot] = step{restart: r.ended[slot], logProbability: float32(logProbability), value: value}
		}
		if t == length {
			return nil
		}
		copy(vec.Row(r.inputs, t, len(r.actor.Inputs)), r.actor.Inputs)
		r.actor.Advance()
		if err := r.env.Step(actions, results); err != nil {
			return err
		}
		for slot := range now {
			if now[slot].restart {
				r.actor.Reset(slot)
			} else {
				now[slot].Result = results[slot]
			}
			r.ended[slot] = now[slot].Ended()
		}
	}
}

// draw samples a slot's action. Correlated noise is still standard normal on each step, and is scored as if it were fresh (Hollenstein et al., 2024).
func (r *rollout) draw(action, params []float32, slot int, rng *rand.Rand) (logProbability float64) {
	if r.noise == nil {
		return r.actor.shape.Actions.Sample(action, params, 1, rng)
	}
	noise := vec.Row(r.noise, slot, len(action))
	return Gaussian(len(action)).shifted(action, params, 1, func(i int) float64 {
		noise[i] = float32(r.correlation*float64(noise[i]) + math.Sqrt(1-r.correlation*r.correlation)*rng.NormFloat64())
		return float64(noise[i])
	})
}

// estimateAdvantages applies generalised advantage estimation (Schulman et al., 2016).
//
// A step bootstraps from the value of the observation after it unless it
// terminated or is a boundary: so a truncated episode bootstraps from its last observation, and
// the rollout's last step from the row beyond it. No sum crosses an episode's end.
func estimateAdvantages(steps []step, slots int, gamma, lambda float32) {
	for i := len(steps) - slots - 1; i >= 0; i-- {
		now, next := &steps[i], steps[i+slots]
		if now.restart {
			continue
		}
		now.advantage = now.Reward - now.value
		if !now.Terminated && !now.Boundary {
			now.advantage += gamma * next.value
		}
		if !now.Ended() && !now.Boundary {
			now.advantage += gamma * lambda * next.advantage
		}
	}
}
