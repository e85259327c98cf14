package networks

import (
	"iter"
	"math"
	"math/rand/v2"

	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/internal/vec"
	"github.com/nrm/nrm/neural"
)

// recoded is a network with another encoder, of the same features.
type recoded struct {
	Network
	encoder Encoder
}

func (r recoded) Encoder() Encoder { return r.encoder }

// quantiser turns a picture of floats into bytes for another encoder, by the range that each channel has in random play.
type quantiser struct {
	Encoder
	array     envs.Spec
	low, gain *neural.Param
	weights   *neural.Weights
}

func newQuantiser(inner Encoder, array envs.Spec) *quantiser {
	var own neural.Weights
	q := &quantiser{Encoder: inner, array: array, low: own.Param(0, array.Channels), gain: own.Param(0, array.Channels)}
	own.Init(nil)
	q.weights = neural.Join(inner.Weights(), &own)
	return q
}

func (q *quantiser) Weights() *neural.Weights { return q.weights }

func (q *quantiser) Fit(frames iter.Seq[[]byte], rng *rand.Rand) {
	// The margin, a share of the range on each side, leaves room for what random play did not show.
	const rangeFrames, margin = 256, 0.25
	low, high, seen := q.low.Values(), make([]float32, q.array.Channels), 0
	for frame := range frames {
		for i := range q.array.Size() {
			x, channel := envs.Float(frame, i), i%len(low)
			if seen == 0 && i == channel {
				low[channel], high[channel] = x, x
			}
			low[channel], high[channel] = min(low[channel], x), max(high[channel], x)
		}
		if seen++; seen == rangeFrames {
			break
		}
	}
	for channel := range low {
		span := high[channel] - low[channel]
		if span == 0 {
			span = max(float32(math.Abs(float64(low[channel]))), 1)
		}
		low[channel], q.gain.Values()[channel] = low[channel]-margin*span, 255/((1+2*margin)*span)
	}
	picture := make([]byte, q.array.Size())
	q.Encoder.Fit(mapFrames(frames, func(frame []byte) []byte { return q.quantise(picture, frame) }), rng)
}

func (q *quantiser) quantise(picture, frame []byte) []byte {
	low, gain := q.low.Values(), q.gain.Values()
	for i := range picture {
		channel := i % len(low)
		picture[i] = byte(min(max((envs.Float(frame, i)-low[channel])*gain[channel], 0), 255) + 0.5)
	}
	return picture
}

func (q *quantiser) Compile(count, slots int) []Encode {
	all := q.Encoder.Compile(count, slots)
	for i, encode := range all {
		memory, pictures := make([]byte, slots*q.array.Size()), make([][]byte, slots)
		all[i] = func(features [][]float32, observations [][]byte) {
			for slot, observation := range observations {
				pictures[slot] = q.quantise(vec.Row(memory, slot, q.array.Size()), observation)
			}
			encode(features, pictures[:len(observations)])
		}
	}
	return all
}
