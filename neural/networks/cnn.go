package networks

import (
	"fmt"
	"math"

	. "github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/ml/layers/activation"

	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/neural"
)

// The layer sizes of the network in Neural Reward Machines (Umili et al., 2024).
const (
	cnnBlocks   = 2
	cnnKernel   = 5
	cnnChannels = 5
	cnnPool     = 3
	cnnHidden   = 50
)

// CNN learns from the raw pixels, through two blocks of convolution
// and max pooling. The policy and the grounder each have their own. It has no dropout.
func CNN(spec envs.Spec, o Options) (Network, error) {
	height, width := spec.Height, spec.Width
	for range cnnBlocks {
		height, width = pooled(height), pooled(width)
	}
	if min(height, width) < 1 {
		return nil, fmt.Errorf("the cnn network needs pictures of at least 25×25 pixels, and these observations are %d×%d", spec.Height, spec.Width)
	} else if o.Cellwise {
		return nil, ErrNoCells
	}
	return withFloats(spec, o, func(array envs.Spec) (Network, error) { return cnn{array, height * width * cnnChannels}, nil })
}

type cnn struct {
	spec envs.Spec
	size int // Of the last block's output.
}

func (c cnn) Encoder() Encoder { return byteScaler(c.spec.Size()) }

func (c cnn) Policy(w *neural.Weights, _ int) (PolicyLayers, int) {
	convolve := convolutions(w, c.spec)
	return func(b *neural.Builder, pixels, _ *Node) *Node { return convolve(b, pixels) }, c.size
}

func (c cnn) Grounder(w *neural.Weights, symbols int) Classifier {
	convolve := convolutions(w, c.spec)
	classify := perceptron(w, c.size, cnnHidden, symbols)
	return func(b *neural.Builder, pixels *Node) *Node { return classify(b, convolve(b, pixels)) }
}

func convolutions(w *neural.Weights, spec envs.Spec) func(*neural.Builder, *Node) *Node {
	var kernels, biases [cnnBlocks]*neural.Param
	for i, channels := range [cnnBlocks]int{spec.Channels, cnnChannels} {
		kernels[i] = w.Param(math.Sqrt(2/float64(cnnKernel*cnnKernel*channels)), cnnKernel, cnnKernel, channels, cnnChannels)
		biases[i] = w.Param(0, 1, 1, 1, cnnChannels)
	}
	return func(b *neural.Builder, pixels *Node) *Node {
		var groups []*Node
		for first, n := 0, pixels.Shape().Dim(0); first < n; first += cnnGroup {
			x := Slice(pixels, AxisRange(first, min(first+cnnGroup, n)))
			x = Reshape(AddScalar(x, -0.25), -1, spec.Height, spec.Width, spec.Channels)
			for i, kernel := range kernels {
				x = activation.Relu(Add(convolveAndPool(x, kernel.Node(b)), biases[i].Node(b)))
			}
			groups = append(groups, Reshape(x, x.Shape().Dim(0), -1))
		}
		return Concatenate(groups, 0)
	}
}

const (
	// cnnSpan is the width of the window that one pooled value depends on.
	cnnSpan = cnnKernel + cnnPool - 1
	// cnnGroup pictures are taken at a time, so that their windows stay in the cache.
	cnnGroup = 16
)

// convolveAndPool is a convolution of pictures and then max pooling, both with no padding.
//
// Five channels cannot fill a vector register. So the kernel is laid at each of the nine places of
// a pool within its window, and one product of matrices gives all that a pool chooses from.
func convolveAndPool(pictures, kernel *Node) *Node {
	n, height, width := pictures.Shape().Dim(0), pictures.Shape().Dim(1), pictures.Shape().Dim(2)
	x := windows(Reshape(pictures, n*height, width, -1))
	x = windows(Reshape(Transpose(Reshape(x, n, height, pooled(width), -1), 1, 2), n*pooled(width), height, -1))

	var laid []*Node
	for place := range cnnPool * cnnPool {
		margins := func(before int) PadAxis { return PadAxis{Start: before, End: cnnPool - 1 - before} }
		laid = append(laid, Pad(kernel, ScalarZero(kernel.Graph(), kernel.DType()), margins(place/cnnPool), margins(place%cnnPool)))
	}
	size := x.Shape().Dim(2)
	choices := Split(Einsum("os,ws->ow", Transpose(Reshape(Concatenate(laid, 3), size, -1), 0, 1), Reshape(x, -1, size)), 0, len(laid))
	// Unlike ReduceMax, Max gives the gradient to only one of two that tie, as all do on a plain floor.
	best := choices[0]
	for _, choice := range choices[1:] {
		best = Max(best, choice)
	}
	return Transpose(Reshape(Transpose(best, 0, 1), n, pooled(width), pooled(height), -1), 1, 2)
}

// pooled returns what one block leaves of a length.
func pooled(length int) int { return (length - cnnKernel + 1) / cnnPool }

// windows turns [lines, length, depth] into [lines, pooled(length), cnnSpan × depth].
func windows(x *Node) *Node {
	lines, count := x.Shape().Dim(0), pooled(x.Shape().Dim(1))
	var parts []*Node
	// Whole strides are copied in long runs, which is far faster than a step at a time.
	at := 0
	for ; at+cnnPool <= cnnSpan; at += cnnPool {
		parts = append(parts, Reshape(Slice(x, AxisRange(), AxisRange(at, at+count*cnnPool)), lines, count, -1))
	}
	for ; at < cnnSpan; at++ {
		parts = append(parts, Slice(x, AxisRange(), AxisRange(at, at+(count-1)*cnnPool+1).Stride(cnnPool)))
	}
	return Concatenate(parts, 2)
}
