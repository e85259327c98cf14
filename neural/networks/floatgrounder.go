package networks

import (
	"math"

	"github.com/gomlx/compute"
	. "github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/ml/layers/activation"
	"github.com/gomlx/gomlx/ml/nn"

	"github.com/nrm/nrm/neural"
)

// Rewards check a region of floats only where an episode enters it. So the grounder
// of floats prefers the simplest reading that fits, which is likeliest to hold deep in the region too.
const (
	// waveShare scales the first values and the learning rate of the weights from the waves. At 1, half of Reacher's regions were missed.
	waveShare = 0.2
	// Beside thresholds, a perceptron on more than fewFloats learns more slowly in proportion, or it would learn the first rewards by heart.
	fewFloats = 8
	// A threshold starts firstThreshold deviations from the mean of its float, with a slope of firstSlope logits for each deviation.
	firstThreshold, firstSlope = 2, 2
	// mostThresholds bounds floats × symbols, which each frame pays for.
	mostThresholds = 4096
)

// HasThresholds reports whether the grounder of an encoder's network has thresholds.
func HasThresholds(encoder Encoder) bool {
	if j, isJoined := encoder.(*joined); isJoined {
		encoder = j.second.Encoder()
	}
	e, isFloats := encoder.(*floatEncoder)
	return isFloats && e.thresholds
}

// grounder declares a perceptron and, if they were asked for, thresholds.
func (e *floatEncoder) grounder(w *neural.Weights, symbols int) Classifier {
	if !e.thresholds {
		return e.perceptron(w, symbols, 1)
	}
	passed := e.anyThreshold(w, symbols)
	rest := e.perceptron(w, symbols, min(fewFloats/float64(e.floats), 1))
	return func(b *neural.Builder, features *Node) *Node { return Add(passed(b, features), rest(b, features)) }
}

// perceptron declares layers that learn at a share of the learning rate. Their weights are laid out as those of any other perceptron.
func (e *floatEncoder) perceptron(w *neural.Weights, symbols int, rate float64) Classifier {
	next, deviation := declareOn(w), 1/math.Sqrt(float64(e.Size()))
	rows := []*neural.Param{next(rate, deviation, e.floats, denseHidden)}
	if e.waves > 0 {
		rows = append(rows, next(waveShare*rate, waveShare*deviation, 2*e.waves, denseHidden))
	}
	bias, output := next(rate, 0, denseHidden), w.Dense(denseHidden, symbols, logitGain, activation.TypeNone)
	output.Weight.Rate = rate
	return func(b *neural.Builder, features *Node) *Node {
		var weights []*Node
		for _, part := range rows {
			weights = append(weights, part.Node(b))
		}
		return output.Apply(b, nn.Dense(features, Concatenate(weights, 0), bias.Node(b), compute.DenseLayoutInputOutputs, activation.TypeRelu))
	}
}

// anyThreshold declares, for each symbol, the soft maximum of slope × (z − threshold) over each standardised float z and its negation.
func (e *floatEncoder) anyThreshold(w *neural.Weights, symbols int) Classifier {
	thresholds, logSlopes := w.Param(0, 2*e.floats, symbols), w.Param(0, 1, symbols)
	return func(b *neural.Builder, features *Node) *Node {
		z := neural.Columns(features, 0, e.floats)
		signed := Reshape(Concatenate([]*Node{z, Neg(z)}, 1), -1, 1, 2*e.floats)
		levels := Reshape(Transpose(AddScalar(thresholds.Node(b), firstThreshold), 0, 1), 1, symbols, -1)
		slopes := Reshape(MulScalar(Exp(logSlopes.Node(b)), firstSlope), 1, symbols, 1)
		past := Mul(Sub(signed, levels), slopes)
		most := StopGradient(ReduceAndKeep(past, ReduceMax, 2))
		return Reshape(Add(most, Log(ReduceAndKeep(Exp(Sub(past, most)), ReduceSum, 2))), -1, symbols)
	}
}
