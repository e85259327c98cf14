package rl

import (
	. "github.com/gomlx/gomlx/core/graph"

	"github.com/nrm/nrm/neural"
)

// forbiddenLogit is added to the logit of a forbidden action. That leaves it no probability at any temperature,
// and unlike −∞ it gives 0 when multiplied by 0 (Huang and Ontañón, 2022).
const forbiddenLogit = -1e9

// Mask says where a row of inputs tells which discrete actions are forbidden. The zero Mask forbids none.
type Mask struct {
	// Size columns hold 1 for each forbidden value of each choice, and 0 for the others. At least one value of each is allowed.
	// They start FromEnd columns before the row's end.
	Size, FromEnd int
}

func (m Mask) forbidden(inputs *Node) *Node {
	first := inputs.Shape().Dim(1) - m.FromEnd
	return neural.Columns(inputs, first, first+m.Size)
}

// Apply returns a network's outputs, whose first columns are logits, with those of the forbidden actions lowered.
func (m Mask) Apply(outputs, inputs *Node) *Node {
	if m.Size == 0 {
		return outputs
	}
	logits := Add(neural.Columns(outputs, 0, m.Size), MulScalar(m.forbidden(inputs), forbiddenLogit))
	width := outputs.Shape().Dim(1)
	if width == m.Size {
		return logits
	}
	return Concatenate([]*Node{logits, neural.Columns(outputs, m.Size, width)}, 1)
}

// mean returns the mean of each row of x over the allowed values of one choice, whose first value has a given place in the mask.
func (m Mask) mean(x, inputs *Node, first int) *Node {
	if m.Size == 0 {
		return ReduceAndKeep(x, ReduceMean, 1)
	}
	allowed := OneMinus(neural.Columns(m.forbidden(inputs), first, first+x.Shape().Dim(1)))
	// The rows of a batch that hold no step may allow nothing.
	return Div(ReduceAndKeep(Mul(x, allowed), ReduceSum, 1), MaxScalar(ReduceAndKeep(allowed, ReduceSum, 1), 1))
}

// lower is Apply for the values of one choice.
func (m Mask) lower(x, inputs *Node, first int) *Node {
	if m.Size == 0 {
		return x
	}
	return Mask{Size: x.Shape().Dim(1), FromEnd: m.FromEnd - first}.Apply(x, inputs)
}

// isForbidden reports whether Apply has lowered a logit.
func isForbidden(logit float32) bool { return logit < forbiddenLogit/2 }
