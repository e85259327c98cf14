package neural

import (
	"math"

	"github.com/gomlx/compute"
	. "github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/ml/layers/activation"
	"github.com/gomlx/gomlx/ml/nn"
)

// Dense is a fully connected layer.
type Dense struct {
	Weight, Bias *Param
	activation   activation.Type
}

// Dense declares a layer whose first outputs are about gain times as large as its inputs.
func (w *Weights) Dense(inputs, outputs int, gain float64, then activation.Type) Dense {
	return Dense{w.Param(gain/math.Sqrt(float64(inputs)), inputs, outputs), w.Param(0, outputs), then}
}

// vectorWidth is the number of floats in the widest vector register.
const vectorWidth = 16

// Apply runs the layer on the last axis of x.
func (d Dense) Apply(b *Builder, x *Node) *Node {
	weight, layout := d.Weight.Node(b), compute.DenseLayoutInputOutputs
	if d.Bias.Size() < vectorWidth {
		// So few outputs cannot fill a vector register, and the inputs can.
		weight, layout = Transpose(weight, 0, 1), compute.DenseLayoutOutputsInput
	}
	return nn.Dense(x, weight, d.Bias.Node(b), layout, d.activation)
}

// Columns returns the columns of a matrix from start up to end.
func Columns(x *Node, start, end int) *Node { return Slice(x, AxisRange(), AxisRange(start, end)) }

// LogProbabilities is the log-softmax of each row of a matrix. It shifts by a constant,
// because GoMLX's ReduceMax gives each tied element the whole gradient.
func LogProbabilities(logits *Node) *Node {
	shifted := Sub(logits, StopGradient(ReduceAndKeep(logits, ReduceMax, 1)))
	return Sub(shifted, Log(ReduceAndKeep(Exp(shifted), ReduceSum, 1)))
}

// Normalised is a dense layer whose outputs are normalised in each row (Ba et al., 2016) and then rectified.
type Normalised struct {
	weight, bias, shift *Param
}

// normEpsilon keeps a row of equal outputs from being divided by 0.
const normEpsilon = 1e-5

// Normalised declares such a layer.
func (w *Weights) Normalised(inputs, outputs int) Normalised {
	// A bias that starts at 0 would leave the outputs blind to the length of the input.
	deviation := 1 / math.Sqrt(3*float64(inputs))
	return Normalised{w.Param(deviation, inputs, outputs), w.Param(deviation, outputs), w.Param(0, outputs)}
}

// Apply runs the layer on each row of a matrix.
func (n Normalised) Apply(b *Builder, x *Node) *Node {
	x = nn.Dense(x, n.weight.Node(b), n.bias.Node(b), compute.DenseLayoutInputOutputs, activation.TypeNone)
	return activation.Relu(nn.LayerNorm(x, []int{1}, normEpsilon, nil, n.shift.Node(b), nil))
}
