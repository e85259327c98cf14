package rl

import (
	"fmt"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/nrm/nrm/internal/vec"
	"github.com/nrm/nrm/neural"
)

// Actor runs a network one step at a time on a batch of slots.
type Actor struct {
	// Inputs holds a row for each slot. Fill it before Forward.
	Inputs []float32
	// State holds each slot's recurrent state.
	State []float32

	shape Shape
	call  *neural.Call
}

// NewActors returns actors that share a network and can run at the same time.
func NewActors(network Network, actors, slots int) []*Actor {
	shape := network.Shape()
	program := neural.Compile(func(b *neural.Builder) []*graph.Node {
		inputs := b.Floats(slots, shape.Inputs)
		r := newRecurrence(b, shape, 1, slots)
		outputs := []*graph.Node{network.Forward(b, inputs, r)}
		if r != nil {
			outputs = append(outputs, r.state)
		}
		return outputs
	})
	all := make([]*Actor, actors)
	for i := range all {
		call := program.NewCall()
		all[i] = &Actor{Inputs: call.In[0], shape: shape, call: call}
		if shape.State > 0 {
			all[i].State = call.In[1]
			for slot := range slots {
				call.In[2][slot] = 1
			}
		}
	}
	return all
}

// Forward computes each slot's outputs. It leaves State as it was.
func (a *Actor) Forward() error {
	if a.call.Run(); !vec.Finite(a.call.Out[0]) {
		return fmt.Errorf("the policy: %w", neural.ErrNotFinite)
	}
	return nil
}

// Advance moves State on past the latest Forward.
func (a *Actor) Advance() {
	if a.shape.State > 0 {
		copy(a.State, a.call.Out[1])
	}
}

// Reset clears a slot's state for a new episode.
func (a *Actor) Reset(slot int) { clear(vec.Row(a.State, slot, a.shape.State)) }

// Output returns the params of a slot's action distribution, and its value, from the latest Forward.
func (a *Actor) Output(slot int) (params []float32, value float32) {
	n := a.shape.Actions.Params()
	out := vec.Row(a.call.Out[0], slot, n+1)
	return out[:n], out[n]
}
