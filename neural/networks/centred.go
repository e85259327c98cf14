package networks

import (
	"iter"
	"math"
	"math/rand/v2"

	. "github.com/gomlx/gomlx/core/graph"

	"github.com/nrm/nrm/internal/vec"
	"github.com/nrm/nrm/neural"
)

// This file holds the encoders Centred and Board, which only stored runs have.

// centredEncoder shows a picture from where its agent is, so that what a policy learns in one place holds in all.
// Its features are the pixels round the agent, and then a map for each colour of a palette: how much of it
// lies at each of a few distances, and in what direction. Pixels are first counted in boxes that grow with their distance.
type centredEncoder struct {
	picture
	side    int // Of the window.
	weights neural.Weights
	// palette has a row for each colour. Agent holds the agent's colour, and then the radius of its mark.
	palette, agent *neural.Param
	// edges holds the offset from the agent at which each row or column of boxes begins, and then the last one's end.
	edges []int
	// basis has a row for each box: what filling it adds to each entry of a map.
	basis []float32
}

const (
	paletteSize = 12
	// rings of boxes lie round the agent's own, which is 3 pixels wide.
	rings = 6
	boxes = 2*rings + 1
	// A map has, for each ring, the mean and the first few Fourier terms of the colour's share by angle. With an entry for each box, policies learned far more slowly.
	harmonics = 2
	moments   = rings*(1+2*harmonics) + bearings
	// The last entries give the colour's bearing from the agent whatever its distance, so what is learned of near goals holds for far ones.
	bearings = 4
	// roundUp is over a half, so that no agent that is drawn symmetrically lies on the border between two pixels.
	roundUp = 0.51
)

func newCentredEncoder(p picture) *centredEncoder {
	// The window is about a quarter of the picture, and odd.
	const leastSide, mostSide = 9, 31
	reach := max(p.Height, p.Width, 2*rings+2)
	e := &centredEncoder{picture: p, side: min(max(reach/4-1, leastSide), mostSide) | 1, edges: make([]int, boxes+1)}
	for ring, outer := 0, 0; ring <= rings; ring++ {
		outer = max(outer+1, int(1.5*math.Pow(float64(reach)/1.5, float64(ring)/rings)))
		e.edges[rings-ring], e.edges[rings+1+ring] = -outer, outer+1
	}
	e.basis = radialBasis(e.edges)
	e.palette, e.agent = e.weights.Param(0, paletteSize, p.Channels), e.weights.Param(0, p.Channels+1)
	e.weights.Init(nil)
	return e
}

// radialBasis shares each box between the two rings whose radii it lies between.
func radialBasis(edges []int) []float32 {
	const terms, ringGain, farGain, bearingGain = 1 + 2*harmonics, 2, 0.2, 50
	middle := func(box int) float64 { return float64(edges[box]+edges[box+1]-1) / 2 }
	basis, areas := make([]float64, boxes*boxes*moments), make([]float64, rings)
	for box := range boxes * boxes {
		row, column := box/boxes, box%boxes
		x, y, area := middle(column), middle(row), float64((edges[row+1]-edges[row])*(edges[column+1]-edges[column]))
		place := min(max((rings-1)*math.Log(math.Hypot(x, y)/middle(rings+1))/math.Log(middle(boxes-1)/middle(rings+1)), 0), rings-1)
		for ring := range rings {
			weight, entries := area*max(1-math.Abs(place-float64(ring)), 0), basis[box*moments+ring*terms:]
			entries[0], areas[ring] = weight, areas[ring]+weight
			for h := 1; h <= harmonics && (x != 0 || y != 0); h++ {
				sin, cos := math.Sincos(float64(h) * math.Atan2(y, x))
				entries[2*h-1], entries[2*h] = 2*weight*sin, 2*weight*cos
			}
		}
		if distance, reach := math.Hypot(x, y), float64(edges[boxes]); distance > 0 {
			// A thing of a fiftieth of the picture gives about 1, and in the second pair more as it comes near.
			size := bearingGain * area / (reach * reach) / distance
			near := size * reach / 4 / distance
			copy(basis[(box+1)*moments-bearings:], []float64{size * x, size * y, near * x, near * y})
		}
	}
	// A far thing fills little of its ring, and matters no less.
	for i := range basis {
		ring := i % moments / terms
		if ring < rings {
			basis[i] *= math.Pow(areas[ring]/areas[0], farGain) / areas[ring] * ringGain
		}
	}
	narrow := make([]float32, len(basis))
	vec.Narrow(narrow, basis)
	return narrow
}

func (e *centredEncoder) window() picture {
	w := e.picture
	w.Height, w.Width = e.side, e.side
	return w
}

func (e *centredEncoder) maps() cells { return cells{paletteSize, moments} }

func (e *centredEncoder) Size() int { return e.window().Size() + e.maps().size() }

func (e *centredEncoder) Weights() *neural.Weights { return &e.weights }

// Fit does nothing. Only stored runs have this encoder, and their weights hold the palette and the agent's colour.
func (*centredEncoder) Fit(iter.Seq[[]byte], *rand.Rand) {}

// mostChannels is the most that a colour has.
const mostChannels = 4

// colour is a pixel's channels. Those that it lacks are 0.
type colour [mostChannels]byte

func (p picture) colourAt(frame []byte, pixel int) (c colour) {
	copy(c[:], frame[pixel*p.Channels:][:p.Channels])
	return c
}

// shade is what the encoder makes of a colour.
type shade struct {
	colour
	known  bool
	class  uint8 // The nearest of the palette.
	weight int32 // As the agent's.
}

func (e *centredEncoder) shadeOf(c colour) shade {
	squared := func(to []float32) (sum float32) {
		for i, x := range to[:e.Channels] {
			sum += (x - float32(c[i])) * (x - float32(c[i]))
		}
		return sum
	}
	agent := e.agent.Values()
	s, least := shade{colour: c, known: true, weight: int32(max(agent[e.Channels]-squared(agent), 0))}, float32(math.MaxFloat32)
	for class := range paletteSize {
		if d := squared(vec.Row(e.palette.Values(), class, e.Channels)); d < least {
			s.class, least = uint8(class), d
		}
	}
	return s
}

// centring is the memory of one goroutine's encoding.
type centring struct {
	*centredEncoder
	shades  [1 << 10]shade // By a hash of the colour, since a drawn picture has few.
	classes []uint8
}

func (e *centredEncoder) Compile(count, _ int) (all []Encode) {
	for range count {
		c := &centring{centredEncoder: e, classes: make([]uint8, e.Height*e.Width)}
		all = append(all, func(features [][]float32, observations [][]byte) {
			for i, observation := range observations {
				x, y := c.classify(observation)
				c.crop(features[i][:e.window().Size()], observation, x, y)
				c.pool(features[i][e.window().Size():], x, y)
			}
		})
	}
	return all
}

// classify finds the class of each pixel, and the agent.
func (c *centring) classify(frame []byte) (x, y int) {
	var total, sumX, sumY int
	s := &shade{}
	for pixel := range c.classes {
		if colour := c.colourAt(frame, pixel); colour != s.colour || !s.known {
			if s = &c.shades[(int(colour[0])*73+int(colour[1])*179+int(colour[2])*283+int(colour[3]))%len(c.shades)]; colour != s.colour || !s.known {
				*s = c.shadeOf(colour)
			}
		}
		if c.classes[pixel] = s.class; s.weight > 0 {
			total, sumX, sumY = total+int(s.weight), sumX+int(s.weight)*(pixel%c.Width), sumY+int(s.weight)*(pixel/c.Width)
		}
	}
	if total == 0 {
		return c.Width / 2, c.Height / 2
	}
	return int(float64(sumX)/float64(total) + roundUp), int(float64(sumY)/float64(total) + roundUp)
}

// crop writes the window round a pixel, less the commonest colour, which is also that of what lies outside the picture.
func (c *centring) crop(window []float32, frame []byte, x, y int) {
	clear(window)
	left, top := x-c.side/2, y-c.side/2
	first, end := max(left, 0), min(left+c.side, c.Width)
	for row := max(top, 0); row < min(top+c.side, c.Height); row++ {
		to := window[((row-top)*c.side+first-left)*c.Channels:]
		for i, x := range frame[(row*c.Width+first)*c.Channels : (row*c.Width+end)*c.Channels] {
			to[i] = (float32(x) - c.palette.Values()[i%c.Channels]) * (1.0 / 255)
		}
	}
}

// span returns the rows or columns of a picture that a box has, given the agent's.
func (e *centredEncoder) span(box, agent, length int) (first, end int) {
	return min(max(agent+e.edges[box], 0), length), min(max(agent+e.edges[box+1], 0), length)
}

func (c *centring) pool(maps []float32, x, y int) {
	clear(maps)
	for box := range boxes {
		top, bottom := c.span(box, y, c.Height)
		for column := range boxes {
			var counts [16]int32
			left, right := c.span(column, x, c.Width)
			for row := top; row < bottom; row++ {
				for _, class := range c.classes[row*c.Width+left : row*c.Width+right] {
					counts[class%16]++
				}
			}
			share := 1 / float32((c.edges[box+1]-c.edges[box])*(c.edges[column+1]-c.edges[column]))
			for class, count := range counts[:paletteSize] {
				if count == 0 {
					continue
				}
				to := vec.Row(maps, class, moments)
				for i, x := range vec.Row(c.basis, box*boxes+column, moments) {
					to[i] += float32(count) * share * x
				}
			}
		}
	}
	for i, x := range maps {
		maps[i] = x / (1 + max(x, -x))
	}
}

// Features implements GraphEncoder.
func (e *centredEncoder) Features(b *neural.Builder, values *Node) *Node {
	g, n, pixels := values.Graph(), values.Shape().Dim(0), Reshape(values, -1, e.Height, e.Width, 1, e.Channels)
	series := func(first, length int) *Node {
		all := make([]float32, length)
		for i := range all {
			all[i] = float32(first + i)
		}
		return Const(g, all)
	}
	squared := func(colours *Node) *Node {
		return ReduceSum(Square(Sub(pixels, Reshape(colours, 1, 1, 1, -1, e.Channels))), 4)
	}
	// Distances are whole numbers, so a fraction breaks ties as the first of the palette does.
	distances := Add(squared(e.palette.Node(b)), Reshape(DivScalar(series(0, paletteSize), 16), 1, 1, 1, -1))
	classes := ConvertDType(Equal(distances, ReduceAndKeep(distances, ReduceMin, 3)), values.DType())
	agent := Split(Reshape(e.agent.Node(b), 1, -1), 1, e.Channels+1)
	weights := MaxScalar(Sub(Reshape(agent[e.Channels], 1, 1, 1, 1), squared(Concatenate(agent[:e.Channels], 1))), 0)

	// bands returns, for one axis, how much each pixel counts in each of some bands of offsets from the agent.
	bands := func(axis, length int, edges *Node) *Node {
		const none = 1e-3 // The weight of the middle, which decides when there is no agent.
		along := ReduceSum(weights, 3-axis, 3)
		places := Reshape(series(0, length), 1, -1)
		at := Div(AddScalar(ReduceSum(Mul(along, places), 1), none*float64(length/2)), AddScalar(ReduceSum(along, 1), none))
		offsets := Reshape(Sub(places, Reshape(Floor(AddScalar(at, roundUp)), n, 1)), n, 1, length)
		edges = Reshape(edges, 1, -1, 1)
		first, end := Slice(edges, AxisRange(), AxisRange(0, -1)), Slice(edges, AxisRange(), AxisRange(1))
		return Div(Mul(ClipScalar(AddScalar(Sub(offsets, first), 1), 0, 1), ClipScalar(Sub(end, offsets), 0, 1)), Sub(end, first))
	}
	gather := func(x, edges *Node) *Node {
		return Einsum("njw,niwc->nijc", bands(2, e.Width, edges), Einsum("nih,nhwc->niwc", bands(1, e.Height, edges), x))
	}
	commonest := Reshape(Slice(e.palette.Node(b), AxisRange(0, 1)), 1, 1, 1, -1)
	window := gather(DivScalar(Sub(Reshape(values, n, e.Height, e.Width, e.Channels), commonest), 255), series(-e.side/2, e.side+1))
	maps := Reshape(gather(classes, ConvertDType(Const(g, e.edges), values.DType())), n, -1, paletteSize)
	maps = Reshape(Einsum("nbc,bm->ncm", maps, Reshape(Const(g, e.basis), -1, moments)), n, -1)
	return Concatenate([]*Node{Reshape(window, n, -1), Div(maps, AddScalar(Abs(maps), 1))}, 1)
}

// board is the network of the Board encoder. Only its policy reads the second part of the features.
type board struct{ *joined }

func (n board) Grounder(w *neural.Weights, symbols int) Classifier {
	classify := n.first.Grounder(w, symbols)
	return func(b *neural.Builder, features *Node) *Node {
		return classify(b, neural.Columns(features, 0, n.features))
	}
}
