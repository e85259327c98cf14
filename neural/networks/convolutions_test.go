package networks

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/neural"
)

func TestPlacesCoverAPictureOfAnySize(t *testing.T) {
	// Each gives the shrinking, the side of a place, and the rows and columns.
	for size, want := range map[[2]int][4]int{
		{7, 7}: {1, 1, 7, 7}, {28, 28}: {1, 3, 10, 10}, {48, 48}: {1, 4, 12, 12}, {84, 84}: {1, 6, 14, 14}, {210, 160}: {2, 7, 15, 12}, {480, 640}: {5, 8, 12, 16},
	} {
		p := newPlaces(picture{envs.Spec{Height: size[0], Width: size[1], Channels: 1}})
		if got := [4]int{p.shrink, p.side, p.rows, p.columns}; got != want {
			t.Errorf("%v gives %v, want %v", size, got, want)
		}
	}
}

func TestTheStemReadsMeansOfPixelsPlaceByPlace(t *testing.T) {
	for _, spec := range []envs.Spec{{Height: 9, Width: 35, Channels: 3}, {Height: 21, Width: 141, Channels: 2}} {
		p, frame := newPlaces(picture{spec}), randomBytes(spec.Size())
		got, arrange := make([]float32, p.pixels()), p.arranger()
		arrange(got, make([]byte, len(frame)))
		arrange(got, frame)
		for i, value := range got {
			place, within, channel := i/p.placeSize(), i%p.placeSize()/p.Channels, i%p.Channels
			top, left := place/p.columns*p.span()+within/p.side*p.shrink, place%p.columns*p.span()+within%p.side*p.shrink
			sum := 0
			for y := top; y < min(top+p.shrink, p.Height); y++ {
				for x := left; x < min(left+p.shrink, p.Width); x++ {
					sum += int(frame[(y*p.Width+x)*p.Channels+channel])
				}
			}
			if want := sum / (p.shrink * p.shrink); math.Abs(255*float64(value)-float64(want)) > 1e-3 {
				t.Fatalf("%+v: value %d is %g/255, want %d/255", spec, i, 255*value, want)
			}
		}
	}
}

func TestJitterMovesAPictureByUpToHalfAPlace(t *testing.T) {
	p := newPlaces(picture{envs.Spec{Height: 32, Width: 40, Channels: 2}})
	arranged := func(down, right int) []float32 {
		frame, pixels := make([]byte, p.Size()), make([]float32, p.pixels())
		for i := range frame {
			// The first channel holds a pixel's row, and the second its column.
			row, column := i/2/p.Width, i/2%p.Width
			frame[i] = byte([]int{min(max(row-down, 0), p.Height-1), min(max(column-right, 0), p.Width-1)}[i%2])
		}
		p.arranger()(pixels, frame)
		return pixels
	}
	var moves [][]float32
	for i := range 25 {
		moves = append(moves, arranged(i/5-2, i%5-2))
	}
	rng, seen, moved := rand.New(rand.NewPCG(0, 0)), map[int]bool{}, make([]float32, p.pixels())
	for range 300 {
		p.jitter(moved, arranged(0, 0), rng)
		seen[slices.IndexFunc(moves, func(move []float32) bool { return slices.Equal(move, moved) })] = true
	}
	if seen[-1] || len(seen) != len(moves) {
		t.Errorf("the moves were %v", seen)
	}
}

func TestTheNearTermsInterpolateRoundTheAttention(t *testing.T) {
	// There are 8 rows of 10 places. The attention is in row 1, and a quarter of the way from column 6 to column 7.
	p := newPlaces(picture{envs.Spec{Height: 32, Width: 40, Channels: 1}})
	x, y := p.coordinates()[0], p.coordinates()[1]
	call := neural.Compile(func(b *neural.Builder) []*graph.Node { return []*graph.Node{p.terms(b.Floats(1, 2))} }).NewCall()
	copy(call.In[0], []float32{0.75*x[16] + 0.25*x[17], y[16]})
	call.Run()
	for i, got := range call.Out[0][relativeTerms*p.count():][:25*p.count()] {
		term, place := i/p.count(), i%p.count()
		row, column := 1+term/5-2, 6+term%5-2
		want := map[[2]int]float64{{row, column}: 0.75, {row, column + 1}: 0.25}[[2]int{place / 10, place % 10}]
		if math.Abs(float64(got)/nearGain-want) > 1e-5 {
			t.Fatalf("term %d weighs place %d by %g, want %g", term, place, got/nearGain, want)
		}
	}
}

func BenchmarkSummary(b *testing.B) {
	spec := envs.Spec{Height: 48, Width: 48, Channels: 3}
	c := newConvolutional(picture{spec}, Options{Symbols: 4})
	frames := slices.Collect(slices.Chunk(randomBytes(16*spec.Size()), spec.Size()))
	c.Fit(slices.Values(frames), nil)
	encode, features := c.Compile(1, len(frames))[0], slices.Collect(slices.Chunk(make([]float32, len(frames)*c.Size()), c.Size()))
	for b.Loop() {
		encode(features, frames)
	}
}

func TestANewGrounderLooksMostAtTheMiddleOfAnyPicture(t *testing.T) {
	for _, size := range [][2]int{{48, 48}, {84, 84}, {210, 160}, {20, 20}} {
		c := newConvolutional(picture{envs.Spec{Height: size[0], Width: size[1], Channels: 1}}, Options{Symbols: 2})
		var weights neural.Weights
		c.Grounder(&weights, 2)
		weights.Init(rand.New(rand.NewPCG(1, 2)))
		call := neural.Compile(func(b *neural.Builder) []*graph.Node {
			return []*graph.Node{AttentionOf(c, &weights).Look(b, b.Floats(1, c.pixels())).Attention}
		}).NewCall()
		call.Run()
		at, middle := c.coordinates(), float32(0)
		for place, share := range call.Out[0] {
			if math.Hypot(float64(at[0][place]), float64(at[1][place])) < 0.3 {
				middle += share
			}
		}
		// The disc is under a tenth of the picture. The rest must keep enough attention to learn from.
		if middle < 0.25 || middle > 0.75 {
			t.Errorf("a picture of %v has %.2f of the attention in its middle", size, middle)
		}
	}
}
