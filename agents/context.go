package agents

import (
	"github.com/gomlx/gomlx/core/graph"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/internal/vec"
	"github.com/nrm/nrm/neural"
	"github.com/nrm/nrm/neural/networks"
	"github.com/nrm/nrm/rl"
)

// The usual policy's input is the features of the frame, and then a context with these parts:
//
//	the mask     1 for each forbidden value of a discrete action  if the environment has masks
//	the task     one-hot                                          not for sampled tasks
//	hints        for each symbol, how much to seek it, and then   if the policy is shown a belief
//	             how much to avoid it; 0 unless an aid sets them
//	the belief   a block for each task, of which one is used      not for sampled tasks
//	penalties    what the aids' penalties read                    outside training

// Observe writes the usual policy's input for every slot: the features, and then the context.
func (o *Observer) Observe(inputs []float32) {
	for slot := range o.views {
		input := vec.Row(inputs, slot, len(inputs)/len(o.views))
		features := copy(input, o.encoded[slot])
		o.writeContext(input[features:], &o.views[slot])
	}
}

// contextSize is the number of floats in the context in training.
func contextSize(a *Agent) int { return a.Spec.MaskSize() + taskContextSize(a) }

// maskOf tells a network where the mask is in its inputs.
func maskOf(a *Agent) rl.Mask { return rl.Mask{Size: a.Spec.MaskSize(), FromEnd: contextSize(a)} }

// taskContextSize is the number of those floats that tell of the task.
func taskContextSize(a *Agent) int {
	hints := 2 * len(a.Symbols())
	if a.Generalises() {
		return hints
	} else if a.kind.Tracker == nil {
		return len(a.Machines)
	}
	size := len(a.Machines) + hints
	for _, m := range a.Machines {
		size += mostStates(a, m)
	}
	return size
}

// hintsOfOutputs returns what reads the hints in a context, by the outputs of the agent's grounder. It is nil if there are no hints.
// An atom gets the mean hint of the symbols in which it holds.
func hintsOfOutputs(a *Agent) networks.Hints {
	if a.kind.Tracker == nil {
		return nil
	}
	symbols, first := a.Symbols(), a.Spec.MaskSize()
	if !a.Generalises() {
		first += len(a.Machines)
	}
	var shares [][]float32
	for _, output := range a.Settings.alphabet(symbols).Outputs() {
		row, count := make([]float32, len(symbols)), float32(0)
		for s, symbol := range symbols {
			if symbol == output || automaton.Holds(symbol, output) {
				row[s] = 1
				count++
			}
		}
		for s := range row {
			row[s] /= max(count, 1)
		}
		shares = append(shares, row)
	}
	return func(context *graph.Node) (seek, avoid *graph.Node) {
		byOutput := func(start int) *graph.Node {
			return graph.Einsum("ns,os->no", neural.Columns(context, start, start+len(symbols)), graph.Const(context.Graph(), shares))
		}
		return byOutput(first), byOutput(first + len(symbols))
	}
}

// actingContextSize is the number of floats in the context outside training.
func actingContextSize(a *Agent) int {
	size := contextSize(a)
	for _, penalty := range a.aids.Penalties() {
		size += penalty.Size
	}
	return size
}

// mostStates returns the most states that one of an agent's machines can come to have.
func mostStates(a *Agent, m *automaton.Machine) int {
	if a.kind.LearnsMachine {
		return a.Settings.MaxStates
	}
	return m.States()
}

func (o *Observer) writeContext(context []float32, v *view) {
	a := o.agent
	clear(context)
	if v.Task == nil {
		return // The slot has had no episode.
	}
	for i, allowed := range v.Mask {
		if !allowed {
			context[i] = 1
		}
	}
	rest := context[o.contextSize:]
	context = context[a.Spec.MaskSize():]
	switch {
	case a.Generalises():
		o.writeHints(context, v)
	case a.kind.Tracker == nil:
		context[v.TaskIndex] = 1
	default:
		context[v.TaskIndex] = 1
		hints := context[len(a.Machines):]
		o.writeHints(hints, v)
		o.writeBelief(hints[2*o.symbols:], v)
	}
	for _, penalty := range o.penalties {
		penalty.Context(&v.Episode, o.shownBelief(v), rest[:penalty.Size])
		rest = rest[penalty.Size:]
	}
}

// shownBelief returns a copy of a slot's belief as the policy is shown it: over the states as the policy
// knows them, and as the aids have changed it. It lasts until the next call.
func (o *Observer) shownBelief(v *view) []float64 {
	if v.Belief == nil {
		return v.spare
	}
	o.agent.history.translate(v.spare, v.Belief, v.TaskIndex)
	o.agent.aids.Condition(v.Task, v.spare)
	if !o.training {
		o.agent.aids.Show(v.Task, v.spare)
	}
	return v.spare
}

// writeHints leaves the shown belief in the slot's spare.
func (o *Observer) writeHints(hints []float32, v *view) {
	k := o.symbols
	o.agent.aids.Hint(&v.Episode, o.shownBelief(v), hints[:k], hints[k:2*k])
}

// writeBelief writes the belief that writeHints has left into the block of the slot's task.
func (o *Observer) writeBelief(blocks []float32, v *view) {
	for _, m := range o.agent.Machines[:v.TaskIndex] {
		blocks = blocks[mostStates(o.agent, m):]
	}
	for q, mass := range v.spare {
		if mass >= vec.Negligible {
			blocks[q] = float32(mass)
		}
	}
}
