package networks

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gomlx/gomlx/core/graph"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/neural"
)

func randomBytes(n int) []byte {
	all, rng := make([]byte, n), rand.New(rand.NewPCG(1, 1))
	for i := range all {
		all[i] = byte(rng.Uint32())
	}
	return all
}

func TestConvolveAndPoolMatchesTheLibrarysOwn(t *testing.T) {
	for _, size := range [][2]int{{7, 7}, {8, 12}, {16, 10}, {25, 26}} {
		var w neural.Weights
		pictures, kernel := w.Param(1, 3, size[0], size[1], 2), w.Param(1, cnnKernel, cnnKernel, 2, cnnChannels)
		w.Init(rand.New(rand.NewPCG(1, 1)))
		// The first picture is plain, so all the choices of its pools tie.
		copy(pictures.Values(), slices.Repeat([]float32{1}, pictures.Size()/3))
		run := func(block func(x, kernel *graph.Node) *graph.Node) []float32 {
			call := neural.Compile(func(b *neural.Builder) []*graph.Node {
				y := block(pictures.Node(b), kernel.Node(b))
				return []*graph.Node{y, w.Gradient(b, graph.ReduceAllSum(graph.Square(y)))}
			}).NewCall()
			call.Run()
			// Which of several tied pixels gets the gradient is free.
			return append(call.Out[0], call.Out[1][pictures.Size()/3:]...)
		}
		got, want := run(convolveAndPool), run(func(x, kernel *graph.Node) *graph.Node {
			return graph.MaxPool(graph.Convolve(x, kernel).NoPadding().Done()).Window(cnnPool).Strides(cnnPool).NoPadding().Done()
		})
		if !slices.EqualFunc(got, want, func(a, b float32) bool { return math.Abs(float64(a-b)) < 1e-2+1e-4*math.Abs(float64(b)) }) {
			t.Errorf("%v: the values or their gradient differ", size)
		}
	}
}

func TestCovarianceMatchesTheWholeMatrix(t *testing.T) {
	const size, vectors = 48, 3
	for _, rows := range []int{2, 100, 2*partBytes/size + 7} {
		sample, x := randomBytes(rows*size), mat.NewDense(rows, size, nil)
		x.Apply(func(i, j int, _ float64) float64 { return float64(sample[i*size+j]) }, x)
		v := mat.NewDense(vectors, size, nil)
		v.Apply(func(i, j int, _ float64) float64 { return math.Sin(float64(i*j + j)) }, v)
		var whole mat.SymDense
		var want mat.Dense
		stat.CovarianceMatrix(&whole, x, nil)
		want.Mul(v, &whole)
		want.Scale(float64(rows-1)/float64(rows), &want)
		c := newCovariance(sample, size, vectors)
		if want.Sub(&want, c.times(v)); mat.Norm(&want, 2) > 1 || math.Abs(c.mean[5]-stat.Mean(mat.Col(nil, 5, x), nil)) > 1e-3 {
			t.Errorf("%d rows: the product is off by %g, and a mean is %g", rows, mat.Norm(&want, 2), c.mean[5])
		}
	}
}

func TestArrangeLaysPatchesEndToEnd(t *testing.T) {
	for _, s := range []envs.Spec{
		{Height: 56, Width: 56, Channels: 3, Patch: 8}, {Height: 32, Width: 48, Channels: 3, Patch: 16},
		{Height: 9, Width: 6, Channels: 1, Patch: 3}, {Height: 7, Width: 9, Channels: 2, Patch: 1},
	} {
		frame, got, want := randomBytes(s.Size()), make([]byte, s.Size()), make([]byte, s.Size())
		for i, value := range frame {
			y, x, channel := i/s.Channels/s.Width, i/s.Channels%s.Width, i%s.Channels
			patch := y/s.Patch*(s.Width/s.Patch) + x/s.Patch
			want[((patch*s.Patch+y%s.Patch)*s.Patch+x%s.Patch)*s.Channels+channel] = value
		}
		if (picture{s}).arrange(got, frame); !bytes.Equal(got, want) {
			t.Errorf("%+v: got %v, want %v", s, got, want)
		}
	}
}

func floatFrame(values ...float32) []byte {
	frame := make([]byte, 4*len(values))
	envs.PutFloats(frame, values...)
	return frame
}

// encodeAll fits an encoder to some frames, and returns their features.
func encodeAll(e Encoder, frames ...[]byte) (features [][]float32) {
	e.Fit(slices.Values(frames), rand.New(rand.NewPCG(1, 1)))
	for range frames {
		features = append(features, make([]float32, e.Size()))
	}
	e.Compile(1, len(frames))[0](features, frames)
	return features
}

// Floats are standardised by the data, whatever their units.
func Example() {
	encoder := Plain(envs.Spec{Floats: 1})
	for _, features := range encodeAll(encoder, floatFrame(1000), floatFrame(1002)) {
		fmt.Println(features[0])
	}
	// Output:
	// -1
	// 1
}

func TestEveryPartOfAnObservationIsToldApart(t *testing.T) {
	for _, spec := range []envs.Spec{
		{Floats: 3}, {Floats: 40}, {Height: 1, Width: 1, Channels: 2, Patch: 1, FloatArray: true, Floats: 1},
		{Height: 4, Width: 4, Channels: 1, Patch: 2, FloatArray: true, Floats: 2},
	} {
		for _, unit := range []float32{1e-9, 1, 1e12} {
			// Each frame but the last differs from that one in a single value.
			var frames [][]byte
			for i := range spec.Size()/4 + 1 {
				values := slices.Repeat([]float32{100 * unit}, spec.Size()/4+1)
				values[i] += unit
				frames = append(frames, floatFrame(values...)[:spec.Size()])
			}
			network, err := Patches(spec, Options{Symbols: 3})
			if err != nil {
				t.Fatal(err)
			}
			features := encodeAll(network.Encoder(), frames...)
			for i, row := range features[:len(frames)-1] {
				near := func(a, b float32) bool { return math.Abs(float64(a-b)) < 0.05 }
				if slices.Max(row) > 10 || slices.Min(row) < -10 || slices.EqualFunc(row, features[len(frames)-1], near) {
					t.Errorf("%+v in units of %g: value %d gives %v", spec, unit, i, row)
				}
			}
		}
	}
}
