package networks

import (
	"cmp"
	"iter"
	"math/rand/v2"

	. "github.com/gomlx/gomlx/core/graph"

	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/neural"
)

// withFloats returns the network for any observation, given the one for an array of bytes.
func withFloats(spec envs.Spec, o Options, forArray func(envs.Spec) (Network, error)) (network Network, err error) {
	array := arrayOf(spec).Spec
	if array.Size() == 0 || spec.FloatArray && spec.Height*spec.Width == 1 {
		return Dense(newFloatEncoder(array.Size()+spec.Floats, o)), nil
	}
	if network, err = forArray(array); err != nil {
		return nil, err
	}
	if spec.FloatArray {
		network = recoded{network, newQuantiser(network.Encoder(), array)}
	}
	if spec.Floats > 0 {
		network = newJoined(network, Dense(newFloatEncoder(spec.Floats, o)), spec.ArrayBytes())
	}
	return network, nil
}

// joined reads the two parts of an observation with a network each. It is its own Encoder.
type joined struct {
	first, second Network
	// bytes and features are those of the first part. With 0 bytes, both networks read the whole observation.
	bytes, features int
	weights         *neural.Weights
}

func newJoined(first, second Network, bytes int) *joined {
	return &joined{first, second, bytes, first.Encoder().Size(), neural.Join(first.Encoder().Weights(), second.Encoder().Weights())}
}

func (j *joined) Encoder() Encoder { return j }

func (j *joined) Size() int { return j.features + j.second.Encoder().Size() }

func (j *joined) Weights() *neural.Weights { return j.weights }

func (j *joined) firstPart(observation []byte) []byte {
	return observation[:cmp.Or(j.bytes, len(observation))]
}

func mapFrames(frames iter.Seq[[]byte], change func([]byte) []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) { frames(func(frame []byte) bool { return yield(change(frame)) }) }
}

func (j *joined) Fit(frames iter.Seq[[]byte], rng *rand.Rand) {
	j.first.Encoder().Fit(mapFrames(frames, j.firstPart), rng)
	j.second.Encoder().Fit(mapFrames(frames, func(frame []byte) []byte { return frame[j.bytes:] }), rng)
}

func (j *joined) Compile(count, slots int) []Encode {
	all, seconds := j.first.Encoder().Compile(count, slots), j.second.Encoder().Compile(count, slots)
	for i, first := range all {
		rows, parts := make([][]float32, slots), make([][]byte, slots)
		all[i] = func(features [][]float32, observations [][]byte) {
			n := len(observations)
			for slot := range n {
				rows[slot], parts[slot] = features[slot][:j.features], j.firstPart(observations[slot])
			}
			first(rows[:n], parts[:n])
			for slot := range n {
				rows[slot], parts[slot] = features[slot][j.features:], observations[slot][j.bytes:]
			}
			seconds[i](rows[:n], parts[:n])
		}
	}
	return all
}

func (j *joined) split(features *Node) (first, second *Node) {
	return neural.Columns(features, 0, j.features), neural.Columns(features, j.features, j.Size())
}

func (j *joined) Policy(w *neural.Weights, contextSize int) (PolicyLayers, int) {
	first, firstSize := j.first.Policy(w, contextSize)
	second, secondSize := j.second.Policy(w, contextSize)
	return func(b *neural.Builder, features, context *Node) *Node {
		x, y := j.split(features)
		return Concatenate([]*Node{first(b, x, context), second(b, y, context)}, 1)
	}, firstSize + secondSize
}

func (j *joined) Grounder(w *neural.Weights, symbols int) Classifier {
	first, second := j.first.Grounder(w, symbols), j.second.Grounder(w, symbols)
	return func(b *neural.Builder, features *Node) *Node {
		x, y := j.split(features)
		return Add(first(b, x), second(b, y))
	}
}
