package rl

import (
	"math/rand/v2"
	"slices"

	. "github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/ml/layers/activation"

	"github.com/nrm/nrm/neural"
)

// Critic is a Network that learns the values of actions, and so can learn off-policy: see [NewSoftActorCritic] and [NewQNetwork].
type Critic interface {
	Network
	// newImprover returns its gradient steps, for shards of a number of rows of a width.
	newImprover(shards, rows, width int) improver
	// newExplorer returns what draws its actions in training, for a number of slots.
	newExplorer(slots int) explorer
}

// Stem declares the layers that read a network's inputs. It returns them, and how many numbers they give for each row.
type Stem func(w *neural.Weights) (read func(b *neural.Builder, inputs *Node) *Node, size int)

// improver takes the gradient steps of one algorithm.
type improver interface {
	// batches returns the batch of each shard.
	batches() []*Batch
	// gradient computes a shard's part of a step, from its batch. Shards may run at the same time.
	gradient(shard int, rng *rand.Rand)
	// step moves the weights, and returns the losses that they had.
	step(learningRate float64) Losses
	checkpointer
}

const (
	// valueUnit is the return that a critic's output of 1 stands for. Adam's steps shake an output by some
	// hundredths, whatever its scale, and that is as much as one action is better than another when success pays 1.
	valueUnit = 0.1
	// targetShare is how far a target network moves towards the critic on each gradient step.
	targetShare = 0.02
)

const (
	// headGain starts values near 0, and a policy near uniform.
	headGain = 0.1
	// maxCriticNorm bounds a gradient. It is well above the usual ones, and stops only those of outlandish rewards.
	maxCriticNorm = 100
)

// perceptron has two normalised layers, which keep a critic's values from growing without bound away from its data (Ball et al., 2023).
type perceptron struct {
	first, second neural.Normalised
	head          neural.Dense
}

func newPerceptron(w *neural.Weights, inputs, hidden, outputs int) perceptron {
	return perceptron{w.Normalised(inputs, hidden), w.Normalised(hidden, hidden), w.Dense(hidden, outputs, headGain, activation.TypeNone)}
}

func (p perceptron) apply(b *neural.Builder, x *Node) *Node {
	return p.head.Apply(b, p.second.Apply(b, p.first.Apply(b, x)))
}

// transitions is a Batch in a graph.
type transitions struct{ inputs, next, actions, returns, discounts *Node }

// batchInputs is the number of a graph's first inputs that newTransitions declares.
const batchInputs = 5

func newTransitions(b *neural.Builder, rows, width, actionWidth int) transitions {
	return transitions{b.Floats(rows, width), b.Floats(rows, width), b.Floats(rows, actionWidth), b.Floats(rows), b.Floats(rows)}
}

// targets returns what the critic's outputs should be, given its outputs for the next inputs. No gradient flows through them.
func (t transitions) targets(next *Node) *Node {
	return StopGradient(Add(MulScalar(t.returns, 1/valueUnit), Mul(t.discounts, next)))
}

// newBatch returns the Batch that writes straight to the inputs of a graph that began with newTransitions.
func newBatch(in [][]float32, actions Distribution, width int) *Batch {
	return &Batch{
		Inputs: slices.Collect(slices.Chunk(in[0], width)), Next: slices.Collect(slices.Chunk(in[1], width)),
		distribution: actions, actions: in[2], returns: in[3], discounts: in[4], steps: make([]int, len(in[3])),
	}
}

// descent is one loss, computed in shards, and its optimiser.
type descent struct {
	calls []*neural.Call
	adam  *neural.Adam
}

// newDescent compiles a graph that gives a shard's mean loss, and figures to report.
func newDescent(w *neural.Weights, shards int, build func(b *neural.Builder) (loss *Node, figures []*Node)) descent {
	d := descent{adam: neural.NewAdam(w, shards, maxCriticNorm)}
	program := neural.Compile(func(b *neural.Builder) []*Node {
		loss, figures := build(b)
		share := 1 / float64(shards)
		return []*Node{w.Gradient(b, MulScalar(loss, share)), MulScalar(Stack(figures, 0), share)}
	})
	for _, gradient := range d.adam.Shards {
		call := program.NewCall()
		call.Out[0] = gradient
		d.calls = append(d.calls, call)
	}
	return d
}

// figure returns the mean over the shards of a figure of the latest calls.
func (d descent) figure(i int) (mean float64) {
	for _, call := range d.calls {
		mean += float64(call.Out[1][i])
	}
	return mean
}
