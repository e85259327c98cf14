package networks

import (
	"math"

	. "github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/ml/layers/activation"

	"github.com/nrm/nrm/internal/vec"
	"github.com/nrm/nrm/neural"
)

// places is the grid that the convolutional stem lays over a picture of any size.
type places struct {
	picture
	// The picture is shrunk by the mean of each shrink × shrink pixels. A place then has side × side pixels.
	shrink, side  int
	rows, columns int
}

const (
	// A picture has at most mostPlaces a side, which bounds the cost of a frame.
	mostPlaces = 16
	// A place has usualSide pixels a side, but fewer in a picture that would have under leastPlaces, and at most mostSide.
	usualSide, leastPlaces, mostSide = 4, 8, 8
)

func ceilDivide(a, b int) int { return (a + b - 1) / b }

func newPlaces(p picture) places {
	longest := max(p.Height, p.Width)
	span := max(ceilDivide(longest, mostPlaces), min(usualSide, longest/leastPlaces))
	shrink := ceilDivide(span, mostSide)
	side := ceilDivide(span, shrink)
	return places{p, shrink, side, ceilDivide(p.Height, side*shrink), ceilDivide(p.Width, side*shrink)}
}

func (p places) count() int { return p.rows * p.columns }

// span returns the side of a place in the picture's own pixels.
func (p places) span() int { return p.side * p.shrink }

func (p places) placeSize() int { return p.side * p.side * p.Channels }

// pixels returns the number of values that the stem reads.
func (p places) pixels() int { return p.count() * p.placeSize() }

// arranger returns a function that writes a frame as the stem reads it: place by place, shrunk, and scaled to 1.
// Each value is a whole number of 255ths, so that it can be stored in a byte. What lies past the picture's edge is black.
func (p places) arranger() func(to []float32, frame []byte) {
	line := p.Width * p.Channels
	offsets := make([]int32, line)
	for i := range offsets {
		x, channel := i/p.Channels, i%p.Channels
		offsets[i] = int32(x/p.span()*p.placeSize() + x%p.span()/p.shrink*p.Channels + channel)
	}
	area := int32(p.shrink * p.shrink)
	sums, shrunk := make([]int32, p.pixels()), make([]byte, p.pixels())
	return func(to []float32, frame []byte) {
		for y := range p.Height {
			start := y/p.span()*p.columns*p.placeSize() + y%p.span()/p.shrink*p.side*p.Channels
			row := vec.Row(frame, y, line)
			if area == 1 {
				for i, x := range row {
					shrunk[start+int(offsets[i])] = x
				}
				continue
			}
			for i, x := range row {
				sums[start+int(offsets[i])] += int32(x)
			}
		}
		if area > 1 {
			for i, sum := range sums {
				shrunk[i], sums[i] = byte(sum/area), 0
			}
		}
		scaleBytes(to, shrunk)
	}
}

// arranged is arranger in a graph, for rows of values from 0 to 255.
func (p places) arranged(values *Node) *Node {
	n := values.Shape().Dim(0)
	x := Reshape(values, n, p.Height, p.Width, p.Channels)
	below, right := PadAxis{End: p.rows*p.span() - p.Height}, PadAxis{End: p.columns*p.span() - p.Width}
	x = Pad(x, ScalarZero(x.Graph(), x.DType()), PadAxis{}, below, right, PadAxis{})
	x = ReduceSum(Reshape(x, n, p.rows*p.side, p.shrink, p.columns*p.side, p.shrink, p.Channels), 2, 4)
	// The half keeps a quotient that is whole from being rounded down to the number below.
	x = Floor(DivScalar(AddScalar(x, 0.5), float64(p.shrink*p.shrink)))
	x = Transpose(Reshape(x, n, p.rows, p.side, p.columns, p.side*p.Channels), 2, 3)
	return MulScalar(Reshape(x, n, -1), 1.0/255)
}

// stem turns a picture into a map of features: a dense layer on each place, and then two 3×3 convolutions.
// A feature so depends on 5×5 places. With one convolution, a shape that the agent only touched was seldom told from another.
type stem struct {
	places
	// mean and gain standardise the pixels. Random play sets them, and no gradient does.
	mean, gain    *neural.Param
	patch, bias   *neural.Param
	first, second *neural.Param
	firstBias     *neural.Param
}

const (
	// stemWidth is the number of features of a place.
	stemWidth = 32
	// stemRate is the share of a grounder's learning rate that suits the stem.
	stemRate = 0.15
)

// declare returns the next array of a network, which learns at a share of the learning rate.
type declare func(rate, deviation float64, dims ...int) *neural.Param

// declareOn declares new arrays on some weights.
func declareOn(w *neural.Weights) declare {
	return func(rate, deviation float64, dims ...int) *neural.Param {
		param := w.Param(deviation, dims...)
		param.Rate = rate
		return param
	}
}

// shareFrom returns in turn the arrays that some weights have already.
func shareFrom(w *neural.Weights) declare {
	rest := w.Params()
	return func(float64, float64, ...int) *neural.Param {
		param := rest[0]
		rest = rest[1:]
		return param
	}
}

func newStem(next declare, p places, mean, gain *neural.Param) stem {
	param := func(deviation float64, dims ...int) *neural.Param { return next(stemRate, deviation, dims...) }
	const kernelInputs = 3 * 3 * stemWidth
	return stem{
		places: p, mean: mean, gain: gain,
		patch: param(math.Sqrt(2/float64(p.placeSize())), p.placeSize(), stemWidth), bias: param(0, stemWidth),
		first: param(math.Sqrt(2.0/kernelInputs), 3, 3, stemWidth, stemWidth), firstBias: param(0, 1, 1, 1, stemWidth),
		second: param(math.Sqrt(1.0/kernelInputs), 3, 3, stemWidth, stemWidth),
	}
}

// features returns [frames, places, stemWidth] for rows of arranged pixels.
func (s stem) features(b *neural.Builder, pixels *Node) *Node {
	n := pixels.Shape().Dim(0)
	// Standardising the weights gives the same sums as standardising the pixels, for far less work.
	weight := Mul(s.patch.Node(b), s.gain.Node(b))
	bias := Sub(s.bias.Node(b), ReduceSum(Mul(weight, s.mean.Node(b)), 0))
	// With AVX2, GoMLX's fused dense layer rectifies one short row at a time, which took a fifth of this whole pass.
	x := MatMul(Reshape(pixels, -1, s.placeSize()), weight)
	x = Reshape(x, n, s.rows, s.columns, stemWidth)
	x = activation.Relu(Add(x, Reshape(bias, 1, 1, 1, stemWidth)))
	x = activation.Relu(Add(Convolve(x, s.first.Node(b)).PadSame().Done(), s.firstBias.Node(b)))
	x = Add(x, activation.Relu(Convolve(x, s.second.Node(b)).PadSame().Done()))
	return Reshape(x, n, s.count(), stemWidth)
}
