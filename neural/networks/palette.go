package networks

import (
	"slices"

	. "github.com/gomlx/gomlx/core/graph"
	"gonum.org/v1/gonum/floats"

	"github.com/nrm/nrm/internal/vec"
	"github.com/nrm/nrm/neural"
)

// palette sorts the places of a picture by their mean colour, into a map for each of a few colours that random play showed.
// Those maps need no reward and never change, so a policy can steer by them while the grounder's are still being learned.
type palette struct {
	places
	// colours has a row for each colour, and gains scales each colour's map.
	colours, gains *neural.Param
}

const (
	paletteColours = 12
	// paletteFrames is the most frames that a palette is fitted on.
	paletteFrames = 100
	// A colour that fills more than a share commonShare of the places is a background, and its map counts for less in proportion.
	commonShare = 0.03
)

func newPalette(w *neural.Weights, p places) palette {
	return palette{p, w.Param(0, paletteColours, p.Channels), w.Param(0, 1, paletteColours, 1)}
}

// fit chooses each colour in turn as the one that best stands for the places of some frames, given the colours before it.
func (p palette) fit(frames [][]byte) {
	// Every candidateSpacing-th place is tried as a colour. It is prime, so that the candidates fall all over the picture.
	const candidateSpacing = 97
	points := p.meanColours(frames)
	if len(points) == 0 {
		return
	}
	nearest, errors := make([]int, len(points)), slices.Repeat([]float64{float64(p.Channels)}, len(points))
	squared := func(a, b []float64) float64 {
		distance := floats.Distance(a, b, 2)
		return distance * distance
	}
	for colour := range paletteColours {
		best, bestGain := points[0], 0.0
		for i := colour; i < len(points); i += candidateSpacing {
			gain := 0.0
			for j, point := range points {
				gain += max(errors[j]-squared(point, points[i]), 0)
			}
			if gain > bestGain {
				best, bestGain = points[i], gain
			}
		}
		vec.Narrow(vec.Row(p.colours.Values(), colour, p.Channels), best)
		for j, point := range points {
			if distance := squared(point, best); distance < errors[j] {
				nearest[j], errors[j] = colour, distance
			}
		}
	}
	shares := make([]float64, paletteColours)
	for _, colour := range nearest {
		shares[colour] += 1 / float64(len(points))
	}
	for colour, share := range shares {
		p.gains.Values()[colour] = float32(commonShare / max(share, commonShare))
	}
}

// meanColours returns that of each place of some frames, spread over them all.
func (p palette) meanColours(frames [][]byte) (points [][]float64) {
	pixels, arrange := make([]float32, p.pixels()), p.arranger()
	for i := 0; i < len(frames); i += ceilDivide(len(frames), paletteFrames) {
		arrange(pixels, frames[i])
		for place := range slices.Chunk(pixels, p.placeSize()) {
			mean := make([]float64, p.Channels)
			for j, x := range place {
				mean[j%p.Channels] += float64(x) / float64(p.side*p.side)
			}
			points = append(points, mean)
		}
	}
	return points
}

// maps returns [frames, colours, places], given the pixels of each place.
func (p palette) maps(b *neural.Builder, pixels *Node) *Node {
	// A place is shared between two colours whose squared distances from it differ by about softness.
	const softness = 0.005
	averaging := make([][]float32, p.Channels)
	for channel := range averaging {
		averaging[channel] = make([]float32, p.placeSize())
		for j := channel; j < p.placeSize(); j += p.Channels {
			averaging[channel][j] = 1 / float32(p.side*p.side)
		}
	}
	// Of the squared distance |x − c|², only 2x·c − |c|² differs between the colours.
	colours := p.colours.Node(b)
	directions := Einsum("kc,cv->kv", colours, Const(pixels.Graph(), averaging))
	products := Reshape(Einsum("xv,kv->xk", Reshape(pixels, -1, p.placeSize()), directions), -1, p.count(), paletteColours)
	closeness := Sub(MulScalar(products, 2), Reshape(ReduceSum(Square(colours), 1), 1, 1, -1))
	return Mul(symbolMaps(DivScalar(closeness, softness)), p.gains.Node(b))
}
