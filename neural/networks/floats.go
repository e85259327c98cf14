package networks

import (
	"iter"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/neural"
)

// floatEncoder standardises a vector of floats by what random play shows of it. A short one also
// gets random Fourier features (Rahimi and Recht, 2007), without which dense layers learn sharp regions slowly.
type floatEncoder struct {
	floats, waves int
	thresholds    bool // As in Options.
	weights       neural.Weights
	// mean and gain have an entry for each float. Frequencies has a row for each wave.
	mean, gain, frequencies *neural.Param
}

const (
	// A vector longer than mostWaveFloats is mostly one-hots and readings that nothing divides finely.
	mostWaveFloats = 16
	// Each wave runs along at most waveAxes floats, at a frequency between these, in radians a deviation.
	waves, waveAxes                   = 64, 2
	lowestFrequency, highestFrequency = 1.0, 8.0
	// fitFrames of random play cover a few episodes of most environments.
	fitFrames = 2000
	// Values beyond linearRange deviations of random play are compressed, and still told apart.
	linearRange = 3
)

func newFloatEncoder(floats int, o Options) *floatEncoder {
	e := &floatEncoder{floats: floats, thresholds: o.Thresholds && floats*o.Symbols <= mostThresholds}
	e.mean, e.gain = e.weights.Param(0, floats), e.weights.Param(0, floats)
	if floats <= mostWaveFloats {
		e.waves, e.frequencies = waves, e.weights.Param(0, waves, floats)
	}
	e.weights.Init(nil)
	return e
}

// Floats returns the number of standardised floats with which an encoder's features begin. It is 0 unless the encoder reads floats alone.
func Floats(encoder Encoder) int {
	e, isFloats := encoder.(*floatEncoder)
	if !isFloats {
		return 0
	}
	return e.floats
}

// Smooth returns a network with no Fourier features, if the given one reads floats alone, and otherwise the network itself.
// Its features are the first of the given network's, and need no fitting of their own. They cost far less to encode.
func Smooth(network Network) Network {
	full, isFloats := network.Encoder().(*floatEncoder)
	if !isFloats {
		return network
	}
	smooth := dense{&floatEncoder{floats: full.floats, mean: full.mean, gain: full.gain}}
	switch network.(type) {
	case dense:
		return smooth
	case gated:
		return gated{smooth}
	}
	return network
}

func (e *floatEncoder) Size() int { return e.floats + 2*e.waves }

func (e *floatEncoder) Weights() *neural.Weights { return &e.weights }

func (e *floatEncoder) Fit(frames iter.Seq[[]byte], rng *rand.Rand) {
	const sampleFloats = 1 << 22
	columns := make([][]float64, e.floats)
	for frame := range frames {
		for i := range columns {
			columns[i] = append(columns[i], float64(envs.Float(frame, i)))
		}
		if len(columns[0]) >= min(fitFrames, sampleFloats/e.floats) {
			break
		}
	}
	var graded []int
	for i, column := range columns {
		mean, deviation := 0.0, 1.0
		if len(column) > 0 {
			low, high := floats.Min(column), floats.Max(column)
			// The range keeps a flag that is seldom set from being blown up.
			if mean = stat.Mean(column, nil); high > low {
				deviation = max(stat.PopStdDev(column, nil), (high-low)/4, 1e-30)
			}
			if slices.ContainsFunc(column, func(x float64) bool { return x != low && x != high }) {
				graded = append(graded, i)
			}
		}
		e.mean.Values()[i], e.gain.Values()[i] = float32(mean), float32(1/deviation)
	}
	for wave := 0; wave < e.waves && len(graded) > 0; wave++ {
		axes, direction := rng.Perm(len(graded))[:min(waveAxes, len(graded))], make([]float64, e.floats)
		for _, axis := range axes {
			direction[graded[axis]] = rng.NormFloat64()
		}
		frequency := lowestFrequency * math.Pow(highestFrequency/lowestFrequency, float64(wave)/float64(e.waves-1))
		for i, x := range direction {
			e.frequencies.Values()[wave*e.floats+i] = float32(frequency * x / floats.Norm(direction, 2))
		}
	}
}

func (e *floatEncoder) Compile(count, _ int) []Encode {
	return slices.Repeat([]Encode{func(features [][]float32, observations [][]byte) {
		for i, observation := range observations {
			e.encode(features[i], observation)
		}
	}}, count)
}

func (e *floatEncoder) encode(features []float32, observation []byte) {
	standard, mean, gain := features[:e.floats], e.mean.Values(), e.gain.Values()
	for i := range standard {
		z := (float64(envs.Float(observation, i)) - float64(mean[i])) * float64(gain[i])
		if size := math.Abs(z); size > linearRange {
			z = math.Copysign(linearRange+math.Log1p(size-linearRange), z)
		}
		standard[i] = float32(z)
	}
	for wave := range e.waves {
		var phase, steepness float32
		for i, frequency := range e.frequencies.Values()[wave*e.floats:][:e.floats] {
			phase, steepness = phase+frequency*standard[i], steepness+frequency*frequency
		}
		sin, cos := 0.0, 0.0
		if steepness > 0 {
			sin, cos = math.Sincos(float64(phase))
		}
		features[e.floats+2*wave], features[e.floats+2*wave+1] = float32(sin), float32(cos)
	}
}
