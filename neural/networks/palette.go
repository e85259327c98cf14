package networks

import (
	"slices"

	. "github.com/gomlx/gomlx/core/graph"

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
	// A colour that fills more than a share commonShare of a frame is a background, and counts for less in proportion.
	commonShare = 0.03
	// Two places are alike if the squared distance between their colours is under alikeColours.
	alikeColours = 0.02
)

func newPalette(w *neural.Weights, p places) palette {
	return palette{p, w.Param(0, paletteColours, p.Channels), w.Param(0, 1, paletteColours, 1)}
}

// fit chooses each colour in turn as the one that best stands for the places of some frames, given the colours before it.
// Backgrounds count for little. Where their colour changes from one episode to the next, they would otherwise take the whole palette.
func (p palette) fit(frames [][]byte) {
	// Every candidateSpacing-th place is tried as a colour. It is prime, so that the candidates fall all over the picture.
	const candidateSpacing = 97
	points := p.meanColours(frames)
	if len(points) == 0 {
		return
	}
	nearest, errors := make([]int, len(points)), slices.Repeat([]float64{float64(p.Channels)}, len(points))
	weights := p.foreground(points)
	for colour := range paletteColours {
		best, bestGain := points[0], 0.0
		for i := colour; i < len(points); i += candidateSpacing {
			gain := 0.0
			for j, point := range points {
				gain += weights[j] * max(errors[j]-vec.SquaredDistance(point, points[i]), 0)
			}
			if gain > bestGain {
				best, bestGain = points[i], gain
			}
		}
		vec.Narrow(vec.Row(p.colours.Values(), colour, p.Channels), best)
		for j, point := range points {
			distance := vec.SquaredDistance(point, best)
			if distance < errors[j] {
				nearest[j], errors[j] = colour, distance
			}
		}
	}
	p.fitGains(nearest)
}

// weightOfShare returns how much a colour counts, given the share of a frame that it fills.
func weightOfShare(share float64) float64 { return commonShare / max(share, commonShare) }

// foreground returns a weight for the colour of each place of some frames, by how many places of its own frame are like it.
func (p palette) foreground(points [][]float64) (weights []float64) {
	for frame := range slices.Chunk(points, p.count()) {
		for _, point := range frame {
			alike := 0
			for _, other := range frame {
				if vec.SquaredDistance(point, other) < alikeColours {
					alike++
				}
			}
			weights = append(weights, weightOfShare(float64(alike)/float64(p.count())))
		}
	}
	return weights
}

// fitGains weighs each colour's map by the mean share that it fills of the frames that show it, given the colour of each place.
func (p palette) fitGains(nearest []int) {
	shares := make([]vec.Mean, paletteColours)
	for frame := range slices.Chunk(nearest, p.count()) {
		var counts [paletteColours]int
		for _, colour := range frame {
			counts[colour]++
		}
		for colour, count := range counts {
			if count > 0 {
				shares[colour].Add(float64(count) / float64(p.count()))
			}
		}
	}
	for colour, share := range shares {
		p.gains.Values()[colour] = float32(weightOfShare(share.Value()))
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
