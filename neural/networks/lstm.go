package networks

import (
	. "github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/ml/layers/activation"

	"github.com/nrm/nrm/neural"
)

// LSTM is a long short-term memory cell. Its state is the output h, then the cell c.
type LSTM struct {
	size  int
	gates neural.Dense
}

// forgetBias starts the forget gate mostly open, so that memories last from the first update.
const forgetBias = 2

// NewLSTM declares a cell.
func NewLSTM(w *neural.Weights, inputs, size int) *LSTM {
	return &LSTM{size, w.Dense(inputs+size, 4*size, 1, activation.TypeNone)}
}

// Output returns the part of a state that the layers above may read.
func (l *LSTM) Output(state *Node) *Node { return neural.Columns(state, 0, l.size) }

// Step returns the output and the state after reading x.
func (l *LSTM) Step(b *neural.Builder, x, state *Node) (h, next *Node) {
	gates := Split(l.gates.Apply(b, Concatenate([]*Node{x, l.Output(state)}, 1)), 1, 4)
	i, f, o, g := Sigmoid(gates[0]), Sigmoid(AddScalar(gates[1], forgetBias)), Sigmoid(gates[2]), Tanh(gates[3])
	c := Add(Mul(f, neural.Columns(state, l.size, 2*l.size)), Mul(i, g))
	h = Mul(o, Tanh(c))
	return h, Concatenate([]*Node{h, c}, 1)
}
