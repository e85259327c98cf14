package networks

import (
	"math"
	"slices"

	. "github.com/gomlx/gomlx/core/graph"

	"github.com/nrm/nrm/neural"
)

// Attention shows where a grounder looks in a picture, and what it takes each place for.
type Attention struct {
	// A picture has Rows × Columns places, each of Side × Side pixels. The last ones may reach past its edge.
	Rows, Columns, Side int

	network *convolutional
	head    attentionHead
}

// AttentionOf returns that of a grounder with some weights, or nil if the encoder's network has none.
func AttentionOf(encoder Encoder, grounder *neural.Weights) *Attention {
	c, ok := pictureEncoder(encoder).(*convolutional)
	if !ok {
		return nil
	}
	params := grounder.Params()
	outputs := params[len(params)-1].Size() // The last array of a grounder is a bias.
	return &Attention{c.rows, c.columns, c.span(), c, c.newHead(shareFrom(grounder), outputs)}
}

// Width returns the number of features of a place.
func (*Attention) Width() int { return stemWidth }

// Look takes rows of the features that the grounder reads.
func (a *Attention) Look(b *neural.Builder, features *Node) Look {
	return a.head.look(b, a.network.pixelsOf(features))
}

// Logits returns the network's outputs for each frame.
func (a *Attention) Logits(b *neural.Builder, l Look) *Node { return a.head.logits(b, l) }

// Forecast returns, for each frame, the logits of what the grounder would read if the agent were under the attention.
func (a *Attention) Forecast(b *neural.Builder, l Look) *Node {
	return a.head.forecasts(b, l.attended())
}

// PlaceLogits returns [frames, places, outputs]: what the network would give if it attended to each place alone.
func (a *Attention) PlaceLogits(b *neural.Builder, l Look) *Node { return a.head.logitsOfPlaces(b, l) }

// PlaceForecasts returns [frames, places, outputs]: the Forecast for each place. It returns nil if the network has never learned to forecast.
func (a *Attention) PlaceForecasts(b *neural.Builder, l Look) *Node {
	if !slices.ContainsFunc(a.head.foresee.Values(), func(weight float32) bool { return math.Abs(float64(weight)) > 1e-3 }) {
		return nil
	}
	return a.head.forecastsOfPlaces(b, l)
}

// LookLayers turn the Look of some frames into a row for each frame.
type LookLayers func(b *neural.Builder, l Look) *Node

// EncodeAndRead is an Encode that also writes the output of some LookLayers for each observation.
type EncodeAndRead func(features, readings [][]float32, observations [][]byte)

// CompileWith is the encoder's Compile with further layers on the encoder's own Look, so that a frame passes through the convolutions once.
// It returns nil for any other encoder than the grounder's convolutions, such as one that also reads floats.
func (a *Attention) CompileWith(encoder Encoder, count, slots int, read LookLayers) []EncodeAndRead {
	if encoder != Encoder(a.network) {
		return nil
	}
	return a.network.compile(count, slots, read)
}

// IsFollowed reports whether the encoder's Look is the same as the grounder's. A repair or a transfer may have changed the grounder alone.
func (a *Attention) IsFollowed() bool {
	return slices.EqualFunc(a.head.lookParams(), a.network.lookParams(), func(ours, copied *neural.Param) bool {
		return slices.Equal(ours.Values(), copied.Values())
	})
}
