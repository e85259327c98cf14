package networks

import (
	"math"

	. "github.com/gomlx/gomlx/core/graph"

	"github.com/nrm/nrm/neural"
)

// A policy reads each map through mapTerms sums over the places: relativeTerms by bearing and distance from the
// attention, which hold wherever the agent is; one for each of the nearAcross × nearAcross places round the attention,
// which tell a near miss from a hit; and a few cosine waves over the picture, for a view that moves with the agent.
const (
	relativeTerms = 16
	nearAcross    = 5
	wavesAcross   = 4
	mapTerms      = relativeTerms + nearAcross*nearAcross + wavesAcross*wavesAcross
)

const (
	// thingsInPicture scales the sums, so that a thing that fills this fraction of the picture gives about 1.
	thingsInPicture = 30
	// Each map that a policy has no use for slows its learning, so the less reliable ones count for less. The stem's
	// features are dense. At ten times featureGain they drowned the others where things differ in shape alone.
	paletteGain, forecastGain, featureGain = 1.5, 1.5, 0.03
	// nearGain scales the terms of the near places, each of which sums only one place.
	nearGain = 4
	// These scale the features and the position under the attention.
	attendedGain, positionGain = 0.3, 2
)

// Each symbol has mapsOfSymbol maps: its forecast, and the peaks of that.
const mapsOfSymbol = 2

// maps is the shape of the first part of a summary: the stem's features, the palette, and the maps of each output.
func (c *convolutional) maps() cells {
	return cells{stemWidth + paletteColours + mapsOfSymbol*c.symbols, mapTerms}
}

func (c *convolutional) summarySize() int { return c.maps().size() + stemWidth + 2 }

// summary returns what a policy reads of each frame: the terms of each map, the features under the attention, and its position.
func (c *convolutional) summary(b *neural.Builder, l Look) *Node {
	position := Einsum("np,cp->nc", l.Attention, Const(l.Pixels.Graph(), c.coordinates()))
	terms := MulScalar(c.terms(position), thingsInPicture/float64(c.count()))
	// With a mean of 0, a term ignores what is the same all over the picture, as much of each feature is.
	centred := Sub(terms, ReduceAndKeep(terms, ReduceMean, 2))
	forecasts := symbolMaps(c.forecastsOfPlaces(b, l))
	// The peaks count as much as one thing does, however faint the forecast is, so that a policy follows a first guess and tests it.
	bySymbol := MulScalar(Stack([]*Node{forecasts, MulScalar(peaks(forecasts), float64(c.count())/thingsInPicture)}, 2), forecastGain)
	maps := Concatenate([]*Node{MulScalar(c.palette.maps(b, l.Pixels), paletteGain), Reshape(bySymbol, -1, mapsOfSymbol*c.symbols, c.count())}, 1)
	sums := Concatenate([]*Node{MulScalar(Einsum("npd,ntp->ndt", l.Features, centred), featureGain), Einsum("nmp,ntp->nmt", maps, terms)}, 1)
	x := Concatenate([]*Node{Reshape(sums, -1, c.maps().size()), MulScalar(l.attended(), attendedGain), MulScalar(position, positionGain)}, 1)
	// This stays between −1 and 1, so that a thing which fills the view does not swamp the policy.
	return Div(x, AddScalar(Abs(x), 1))
}

// peaks returns the squares of maps of [frames, maps, places], scaled to a sum of 1. A map that is next to empty stays so.
func peaks(maps *Node) *Node {
	const leastSum = 1e-3
	squares := Square(maps)
	return Div(squares, AddScalar(ReduceAndKeep(squares, ReduceSum, 2), leastSum))
}

// coordinates returns the x and the y of each place. The longer side runs from −1 to 1.
func (p places) coordinates() [][]float32 {
	x, y := make([]float32, p.count()), make([]float32, p.count())
	longest := float32(max(p.rows, p.columns))
	for i := range p.count() {
		x[i] = float32(2*(i%p.columns)-p.columns+1) / longest
		y[i] = float32(2*(i/p.columns)-p.rows+1) / longest
	}
	return [][]float32{x, y}
}

// terms returns [frames, mapTerms, places], given the position of the attention in each frame.
func (p places) terms(position *Node) *Node {
	// leastSquare keeps the bearing of the attended place itself defined.
	const leastSquare = 0.005
	g, at := position.Graph(), p.coordinates()
	dx := Sub(Const(g, at[:1]), neural.Columns(position, 0, 1))
	dy := Sub(Const(g, at[1:]), neural.Columns(position, 1, 2))
	distance := Sqrt(AddScalar(Add(Square(dx), Square(dy)), leastSquare))
	cos, sin := Div(dx, distance), Div(dy, distance)
	cos2, sin2 := Sub(Square(cos), Square(sin)), MulScalar(Mul(cos, sin), 2)

	// The first terms give a thing's bearing whatever its distance, so what is learned of near goals holds for far ones.
	relative := []*Node{cos, sin, distance}
	radii := []float64{0.15, 0.35, 0.8}
	outer, logDistance := radii[len(radii)-1], Log(distance)
	for _, radius := range radii {
		ring := Exp(MulScalar(Square(AddScalar(logDistance, -math.Log(radius))), -2))
		ring = MulScalar(ring, math.Sqrt(outer/radius))
		relative = append(relative, ring, Mul(ring, cos), Mul(ring, sin))
		if radius < outer {
			relative = append(relative, Mul(ring, cos2), Mul(ring, sin2))
		}
	}
	return Concatenate([]*Node{Stack(relative, 1), p.near(dx, dy), BroadcastPrefix(Const(g, p.waves()), position.Shape().Dim(0))}, 1)
}

// near returns [frames, nearAcross², places]: the weights that interpolate a map at whole numbers of places from the attention.
// It takes each place's offsets from the attention, as [frames, places].
func (p places) near(dx, dy *Node) *Node {
	placesInUnit := float64(max(p.rows, p.columns)) / 2
	tents := func(offsets *Node) (all []*Node) {
		for i := range nearAcross {
			apart := Abs(AddScalar(MulScalar(offsets, placesInUnit), float64(nearAcross/2-i)))
			all = append(all, MaxScalar(OneMinus(apart), 0))
		}
		return all
	}
	var terms []*Node
	across := tents(dx)
	for _, row := range tents(dy) {
		row = MulScalar(row, nearGain)
		for _, column := range across {
			terms = append(terms, Mul(row, column))
		}
	}
	return Stack(terms, 1)
}

// waves returns the first terms of the discrete cosine transform over the places.
func (p places) waves() [][]float32 {
	all := make([][]float32, wavesAcross*wavesAcross)
	for wave := range all {
		for i := range p.count() {
			x := (float64(i%p.columns) + 0.5) / float64(p.columns)
			y := (float64(i/p.columns) + 0.5) / float64(p.rows)
			across, down := float64(wave%wavesAcross), float64(wave/wavesAcross)
			all[wave] = append(all[wave], float32(math.Cos(math.Pi*across*x)*math.Cos(math.Pi*down*y)))
		}
	}
	return all
}
