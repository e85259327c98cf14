// Package rl trains a policy on batched environments with PPO, A2C, SAC or DQN.
//
// It knows nothing of automata: an environment shows each slot a row of
// floats, and a network turns rows into the params of an action [Distribution], and values.
package rl

import (
	"github.com/gomlx/gomlx/core/graph"

	"github.com/nrm/nrm/neural"
)

// Env is a batch of episodes, one to a slot.
//
// After the step that ends an episode, the slot shows that episode's last
// observation. The slot's next Step ignores its action and starts a new episode.
// That step is no transition, and is never learned from.
type Env interface {
	// Observe writes a row of Shape.Inputs floats for each slot.
	Observe(inputs []float32)
	// Step takes a row of Shape.Actions.Size floats for each slot, and fills in a result for each.
	Step(actions []float32, results []Result) error
}

// Result is what one step earned.
type Result struct {
	Reward float32
	// Imitation, if not nil, weighs each value of a Categorical as one to have taken on this step.
	// The policy's loss gains its cross-entropy. It must not change before the next Update ends.
	Imitation []float32
	// Terminated ends an episode with nothing more to earn.
	Terminated bool
	// Truncated cuts short an episode that could have earned more.
	Truncated bool
	// Boundary says that nothing earned after this step counts towards it, though its episode may go on.
	Boundary bool
}

// Ended reports whether the step was the last of its episode.
func (r Result) Ended() bool { return r.Terminated || r.Truncated }

// Shape gives the widths of a Network's rows.
type Shape struct {
	Inputs  int
	Actions Distribution
	// A network must Apply the Mask to its outputs.
	Mask Mask
	// State is the size of the recurrent state, which only the network can read; 0 if there is none.
	State int
}

// Network is a policy and its value function.
type Network interface {
	Shape() Shape
	Weights() *neural.Weights
	// Forward returns a row for each row of inputs: the params of Shape.Actions, then the value.
	// A recurrent network is given several steps of the same slots, one step after
	// another, and runs its cell through them with Recurrence.Unroll.
	Forward(b *neural.Builder, inputs *graph.Node, r *Recurrence) *graph.Node
}

// Recurrence carries a network's state through the steps of a graph.
type Recurrence struct {
	state *graph.Node // [slots, Shape.State]
	keep  *graph.Node // [steps × slots, 1]: 0 where an episode begins, else 1.
}

// newRecurrence declares the two inputs of a recurrent network; for any other it declares none.
func newRecurrence(b *neural.Builder, shape Shape, steps, slots int) *Recurrence {
	if shape.State == 0 {
		return nil
	}
	return &Recurrence{state: b.Floats(slots, shape.State), keep: b.Floats(steps*slots, 1)}
}

// Unroll runs a cell over the steps in x, from a zero state wherever an episode begins.
func (r *Recurrence) Unroll(x *graph.Node, cell func(x, state *graph.Node) (output, next *graph.Node)) *graph.Node {
	steps := x.Shape().Dim(0) / r.state.Shape().Dim(0)
	keep := graph.Split(r.keep, 0, steps)
	outputs := graph.Split(x, 0, steps)
	for t := range outputs {
		outputs[t], r.state = cell(outputs[t], graph.Mul(r.state, keep[t]))
	}
	return graph.Concatenate(outputs, 0)
}
