package rl

import (
	"math/rand/v2"

	. "github.com/gomlx/gomlx/core/graph"

	"github.com/nrm/nrm/neural"
	"github.com/nrm/nrm/neural/archive"
)

const (
	// sharpness is the deviation of the logits of a choice. The policy so prefers the best value whatever the scale of
	// the rewards, and still ranks the others. At a temperature of 0.25 it is greedy but for near ties.
	sharpness = 8
	// leastVariance keeps advantages that are all the same from being divided by 0.
	leastVariance = 1e-8
)

// qNetwork gives Q(inputs, action) = V(inputs) + Σ A(inputs, choice), in valueUnit, where each choice's advantages A have a mean of 0 over the allowed values.
// The best action is then the best of each choice (Tavakoli et al., 2018).
type qNetwork struct {
	shape  Shape
	stem   Stem
	hidden int

	weights neural.Weights
	read    func(b *neural.Builder, inputs *Node) *Node
	layers  perceptron
}

// NewQNetwork returns the network of DQN, with new weights. The shape's Actions must be [Categorical], and it must have no State.
func NewQNetwork(shape Shape, stem Stem, hidden int, rng *rand.Rand) Critic {
	return newQNetwork(shape, stem, hidden, rng)
}

func newQNetwork(shape Shape, stem Stem, hidden int, rng *rand.Rand) *qNetwork {
	n := &qNetwork{shape: shape, stem: stem, hidden: hidden}
	var size int
	n.read, size = stem(&n.weights)
	n.layers = newPerceptron(&n.weights, size, hidden, shape.Actions.Params()+1)
	n.weights.Init(rng)
	return n
}

func (n *qNetwork) Shape() Shape { return n.shape }

func (n *qNetwork) Weights() *neural.Weights { return &n.weights }

// values returns V for each row, and the advantages of each choice.
func (n *qNetwork) values(b *neural.Builder, inputs *Node) (value *Node, advantages []*Node) {
	outputs, at := n.layers.apply(b, n.read(b, inputs)), 0
	for _, count := range n.shape.Actions.(Categorical) {
		choice := neural.Columns(outputs, at, at+count)
		advantages = append(advantages, Sub(choice, n.shape.Mask.mean(choice, inputs, at)))
		at += count
	}
	return Reshape(neural.Columns(outputs, at, at+1), -1), advantages
}

// of returns Q for each row's encoded action.
func (n *qNetwork) of(b *neural.Builder, inputs, actions *Node) *Node {
	value, advantages := n.values(b, inputs)
	return Add(value, ReduceSum(Mul(Concatenate(advantages, 1), actions), 1))
}

// Forward gives as the value that of the best action.
func (n *qNetwork) Forward(b *neural.Builder, inputs *Node, _ *Recurrence) *Node {
	value, advantages := n.values(b, inputs)
	var outputs []*Node
	mask, at := n.shape.Mask, 0
	for _, choice := range advantages {
		deviation := Sqrt(AddScalar(mask.mean(Square(choice), inputs, at), leastVariance))
		outputs = append(outputs, mask.lower(MulScalar(Div(choice, deviation), sharpness), inputs, at))
		value = Add(value, ReduceMax(mask.lower(choice, inputs, at), 1))
		at += choice.Shape().Dim(1)
	}
	return Concatenate(append(outputs, Reshape(MulScalar(value, valueUnit), -1, 1)), 1)
}

// best returns the encoded allowed action of the highest value in each row. Values that tie share the choice.
func (n *qNetwork) best(b *neural.Builder, inputs *Node) *Node {
	_, advantages := n.values(b, inputs)
	at := 0
	for i, choice := range advantages {
		choice = n.shape.Mask.lower(choice, inputs, at)
		at += choice.Shape().Dim(1)
		highest := ConvertDType(GreaterOrEqual(choice, ReduceAndKeep(choice, ReduceMax, 1)), choice.DType())
		advantages[i] = Div(highest, ReduceAndKeep(highest, ReduceSum, 1))
	}
	return Concatenate(advantages, 1)
}

// loss is the mean squared distance from the target R + γⁿ Q'(next, a), where a is the best action by this network.
func (n *qNetwork) loss(b *neural.Builder, target *qNetwork, t transitions) *Node {
	targets := t.targets(target.of(b, t.next, n.best(b, t.next)))
	return ReduceAllMean(Square(Sub(n.of(b, t.inputs, t.actions), targets)))
}

// dqnImprover takes the gradient steps of DQN.
type dqnImprover struct {
	network, target *qNetwork
	descent
	all []*Batch
}

func (n *qNetwork) newImprover(shards, rows, width int) improver {
	d := &dqnImprover{network: n, target: newQNetwork(n.shape, n.stem, n.hidden, rand.New(rand.NewPCG(0, 0)))}
	d.target.weights.SetVector(n.weights.Vector())
	d.descent = newDescent(&n.weights, shards, func(b *neural.Builder) (*Node, []*Node) {
		loss := n.loss(b, d.target, newTransitions(b, rows, width, n.shape.Actions.Params()))
		return loss, []*Node{loss}
	})
	for _, call := range d.calls {
		d.all = append(d.all, newBatch(call.In, n.shape.Actions, width))
	}
	return d
}

func (d *dqnImprover) batches() []*Batch { return d.all }

func (d *dqnImprover) gradient(shard int, _ *rand.Rand) { d.calls[shard].Run() }

func (d *dqnImprover) step(learningRate float64) Losses {
	d.adam.Step(learningRate)
	d.target.weights.Approach(&d.network.weights, targetShare)
	return Losses{Value: d.figure(0) * valueUnit * valueUnit}
}

func (d *dqnImprover) checkpoint(a *archive.Archive, name string) {
	d.target.weights.Checkpoint(a, name+"/target")
	d.adam.Checkpoint(a, name+"/critic")
}
