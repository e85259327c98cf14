// Package networks holds the ways to read observations: an encoder, and the layers
// that a policy and a grounder put on its features.
package networks

import (
	"iter"
	"math/rand/v2"

	. "github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/ml/layers/activation"

	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/neural"
)

// Network is one way to read observations. Its methods declare their parameters on the given weights.
type Network interface {
	Encoder() Encoder
	// Policy declares the first layers of a policy, and returns how many numbers they give.
	Policy(w *neural.Weights, contextSize int) (layers PolicyLayers, size int)
	// Grounder declares the layers of a grounder. An array that grows with the alphabet
	// must have it as its last axis, so that symbols can be renamed and transferred.
	Grounder(w *neural.Weights, symbols int) Classifier
}

// PolicyLayers turns rows of features into rows of what matters in each row's context: its task and belief.
type PolicyLayers func(b *neural.Builder, features, context *Node) *Node

// Classifier turns rows of features into rows of logits.
type Classifier func(b *neural.Builder, features *Node) *Node

// Options holds what a Constructor may need besides the observations' shape.
type Options struct {
	// Symbols is the size of the alphabet.
	Symbols int
	// Features is the number to keep of each patch, or 0 to suit the alphabet.
	Features int
	// Cellwise asks for a grounder that treats every cell of a picture alike.
	Cellwise bool
	// Encoder is one of [Encoders], for a network that has several. "" is Frozen.
	Encoder string
	// Thresholds lets a grounder of floats read a symbol as any one float passing a threshold.
	Thresholds bool
	// Hints is nil for a policy that has none.
	Hints Hints
}

// Hints reads from rows of a policy's context how much to seek and to avoid each of the Symbols of [Options].
type Hints func(context *Node) (seek, avoid *Node)

// Constructor returns a Network for an environment, or says why it does not suit.
type Constructor func(spec envs.Spec, options Options) (Network, error)

// Encoder turns observations into the features that networks learn on. It is fixed
// before they learn, so each frame is encoded once however often it is used; but see [CellEncoder].
type Encoder interface {
	// Size returns the number of features.
	Size() int
	// Fit adapts the encoder to frames of random play, of which it takes as many as it needs and there are.
	Fit(frames iter.Seq[[]byte], rng *rand.Rand)
	// Weights returns what Fit sets.
	Weights() *neural.Weights
	// Compile returns functions that may run at the same time, each on up to a number of observations.
	Compile(count, slots int) []Encode
}

// Encode writes the features of each observation.
type Encode func(features [][]float32, observations [][]byte)

// Dense returns the Network that reads an encoder's features with dense layers alone.
func Dense(encoder Encoder) Network { return dense{encoder} }

type dense struct{ encoder Encoder }

// denseHidden is the width of the grounder's hidden layer, as is the policy's by default.
const denseHidden = 64

func (d dense) Encoder() Encoder { return d.encoder }

func (d dense) Policy(*neural.Weights, int) (PolicyLayers, int) {
	return func(_ *neural.Builder, features, _ *Node) *Node { return features }, d.encoder.Size()
}

func (d dense) Grounder(w *neural.Weights, symbols int) Classifier {
	if floats, ok := d.encoder.(*floatEncoder); ok {
		return floats.grounder(w, symbols)
	}
	return perceptron(w, d.encoder.Size(), denseHidden, symbols)
}

// logitGain keeps a new grounder's readings near its bias.
const logitGain = 0.3

func perceptron(w *neural.Weights, inputs, hidden, symbols int) Classifier {
	first, second := w.Dense(inputs, hidden, 1, activation.TypeRelu), w.Dense(hidden, symbols, logitGain, activation.TypeNone)
	return func(b *neural.Builder, x *Node) *Node { return second.Apply(b, first.Apply(b, x)) }
}
