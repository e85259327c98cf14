package networks

import (
	"iter"
	"math/rand/v2"
	"slices"

	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/neural"
)

// Plain returns the encoder that keeps every value. It scales the array's to the range from 0 to 1,
// in their order, and follows them with the features of any further floats.
func Plain(spec envs.Spec) Encoder {
	network, _ := withFloats(spec, Options{}, func(array envs.Spec) (Network, error) { return Dense(byteScaler(array.Size())), nil })
	return network.Encoder()
}

// byteScaler is the encoder of that many bytes that scales each to the range from 0 to 1.
type byteScaler int

func (e byteScaler) Size() int { return int(e) }

func (byteScaler) Fit(iter.Seq[[]byte], *rand.Rand) {}

func (byteScaler) Weights() *neural.Weights { return &neural.Weights{} }

func (byteScaler) Compile(count, _ int) []Encode {
	return slices.Repeat([]Encode{func(features [][]float32, observations [][]byte) {
		for i, observation := range observations {
			scaleBytes(features[i], observation)
		}
	}}, count)
}

func scaleBytes(to []float32, from []byte) {
	to = to[:len(from)]
	for i, x := range from {
		to[i] = float32(x) * (1.0 / 255)
	}
}
