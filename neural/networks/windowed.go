package networks

import (
	"math"

	. "github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/ml/layers/activation"

	"github.com/nrm/nrm/neural"
)

// windowEncoder gives the pixels of a window at the agent, scaled to 1, and then maps of the whole picture.
type windowEncoder interface {
	Encoder
	window() picture
	maps() cells
}

// windowed is the network whose grounder learns from the raw pixels at the agent.
type windowed struct{ encoder windowEncoder }

func (n windowed) Encoder() Encoder { return n.encoder }

func (n windowed) Policy(w *neural.Weights, contextSize int) (PolicyLayers, int) {
	layers, size := n.encoder.maps().filtered(w, contextSize)
	return func(b *neural.Builder, features, context *Node) *Node {
		return layers(b, neural.Columns(features, n.encoder.window().Size(), n.encoder.Size()), context)
	}, size
}

// Grounder adds a linear reading of any maps that do not change in training, for a symbol that the window does not show.
func (n windowed) Grounder(w *neural.Weights, symbols int) Classifier {
	size := n.encoder.window().Size()
	read := windowReader(w, n.encoder.window(), symbols)
	if CellEncoderOf(n.encoder) != nil {
		return func(b *neural.Builder, features *Node) *Node { return read(b, neural.Columns(features, 0, size)) }
	}
	whole := w.Dense(n.encoder.maps().size(), symbols, 0, activation.TypeNone)
	whole.Weight.Rate, whole.Bias.Rate = mapsRate, mapsRate
	return func(b *neural.Builder, features *Node) *Node {
		return Add(read(b, neural.Columns(features, 0, size)), whole.Apply(b, neural.Columns(features, size, n.encoder.Size())))
	}
}

// GrounderSize returns how many of an encoder's first features a grounder reads.
func GrounderSize(encoder Encoder) int {
	switch e := encoder.(type) {
	case *quantiser:
		return GrounderSize(e.Encoder)
	case *CellEncoder:
		return e.window().Size()
	case *convolutional:
		return e.pixels()
	}
	return encoder.Size()
}

// PixelFeatures returns how many of an encoder's first features are a whole picture's bytes over 255, which a caller may store as bytes.
func PixelFeatures(encoder Encoder) int {
	if c, ok := pictureEncoder(encoder).(*convolutional); ok {
		return c.pixels()
	}
	return 0
}

// Subject returns the features that tell what a grounder is looking at: those of its window or under its attention, and otherwise all.
func Subject(encoder Encoder, features []float32) []float32 {
	if e, ok := pictureEncoder(encoder).(windowEncoder); ok {
		return features[:e.window().Size()]
	}
	return Situation(encoder, features)
}

// Situation returns the features that tell one situation from another. Where an attention has
// found the agent, those are what it finds there, and the rest of the picture may differ in every frame.
func Situation(encoder Encoder, features []float32) []float32 {
	if c, ok := pictureEncoder(encoder).(*convolutional); ok {
		return features[c.pixels()+c.maps().size():]
	}
	return features
}

// pictureEncoder returns the encoder that gives another's first features.
func pictureEncoder(encoder Encoder) Encoder {
	switch e := encoder.(type) {
	case *quantiser:
		return pictureEncoder(e.Encoder)
	case *joined:
		return pictureEncoder(e.first.Encoder())
	}
	return encoder
}

const (
	// leastConvolved is the side of the smallest window that leaves something after both convolutions.
	leastConvolved = 16
	windowHidden   = 64
	// windowRate is the share of a grounder's learning rate that suits convolutions on raw pixels. Wider ones get less in proportion.
	windowRate = 0.2
	// A perceptron that has no convolutions below it is wider, and learns faster.
	plainHidden, plainRate = 192, 0.2
	// mapsRate is far lower, so that the window explains all that it can.
	mapsRate = 0.002
)

// windowReader declares the layers that read a window.
func windowReader(w *neural.Weights, window picture, symbols int) Classifier {
	return pictureReader(w, window, 1, symbols)
}

// pictureReader declares a convolutional network or, for a small picture, a perceptron. Width multiplies the size of each layer.
// The convolutions have a stride of 2 and no pooling, with which the backend runs them ten times as fast.
func pictureReader(w *neural.Weights, p picture, width, symbols int) Classifier {
	// Convolutions follow the first two for as long as the maps have a side of leastDeepened.
	const stride, leastDeepened = 2, 20
	first, rows, columns, depth := len(w.Params()), p.Height, p.Width, p.Channels
	var kernels, biases []*neural.Param
	for side, channels := 6, 16*width; min(p.Height, p.Width) >= leastConvolved && (len(kernels) < 2 || min(rows, columns) >= leastDeepened); side, channels = 4, 32*width {
		shape := []int{side, side, depth, channels}
		if kernels != nil {
			shape = []int{side / stride, side / stride, stride * stride * depth, channels}
		}
		kernels, biases = append(kernels, w.Param(math.Sqrt(2/float64(side*side*depth)), shape...)), append(biases, w.Param(0, 1, 1, 1, channels))
		rows, columns, depth = (rows-side)/stride+1, (columns-side)/stride+1, channels
	}
	hidden, rate := width*windowHidden, windowRate/float64(width)
	if kernels == nil {
		hidden, rate = plainHidden, plainRate
	}
	classify := perceptron(w, rows*columns*depth, hidden, symbols)
	for _, param := range w.Params()[first:] {
		param.Rate = rate
	}
	return func(b *neural.Builder, pixels *Node) *Node {
		x := Reshape(pixels, -1, p.Height, p.Width, p.Channels)
		for i, kernel := range kernels {
			if i == 0 {
				x = Convolve(x, kernel.Node(b)).Strides(stride).NoPadding().Done()
			} else {
				x = Convolve(spaceToDepth(x), kernel.Node(b)).NoPadding().Done()
			}
			x = activation.Relu(Add(x, biases[i].Node(b)))
		}
		return classify(b, Reshape(x, x.Shape().Dim(0), -1))
	}
}

// spaceToDepth makes one place of each 2×2. A convolution of stride 1 on that is one of stride 2 on the maps, and has a gradient that takes half the time.
func spaceToDepth(maps *Node) *Node {
	n, rows, columns, depth := maps.Shape().Dim(0), maps.Shape().Dim(1)/2, maps.Shape().Dim(2)/2, maps.Shape().Dim(3)
	if maps.Shape().Size() != n*rows*columns*4*depth {
		maps = Slice(maps, AxisRange(), AxisRange(0, 2*rows), AxisRange(0, 2*columns))
	}
	return Reshape(Transpose(Reshape(maps, n*rows, 2, columns, 2*depth), 1, 2), n, rows, columns, 4*depth)
}
