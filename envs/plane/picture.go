package plane

import (
	"image"
	"image/color"
	"slices"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/envs"
)

// Sides in pixels.
const (
	viewSide    = 96 // A move is 2 pixels, and a replay of 500 steps takes 14 MB.
	previewSide = 384
)

var (
	floor   = color.RGBA{24, 26, 34, 255}
	colours = map[string]color.RGBA{
		"red": {230, 60, 50, 255}, "magenta": {215, 70, 215, 255}, "yellow": {240, 220, 60, 255}, "orange": {245, 150, 40, 255},
		"blue": {50, 90, 235, 255}, "green": {60, 180, 75, 255}, "aqua": {70, 225, 230, 255},
	}
)

// centreOf returns the middle of a pixel in a picture of the square, in which y grows upwards.
func centreOf(column, row, side int) point {
	scale := func(i int) float32 { return extent * (float32(2*i+1)/float32(side) - 1) }
	return point{scale(column), -scale(row)}
}

// colourOf returns the mean of the colours of a symbol's atoms.
func colourOf(symbol string) color.RGBA {
	atoms := automaton.Atoms(symbol)
	if len(atoms) == 0 {
		return floor
	}
	var r, g, b int
	for _, atom := range atoms {
		c := colours[atom]
		r, g, b = r+int(c.R), g+int(c.G), b+int(c.B)
	}
	return color.RGBA{uint8(r / len(atoms)), uint8(g / len(atoms)), uint8(b / len(atoms)), 255}
}

func (l layout) draw(side int) *image.RGBA {
	picture, byCover := image.NewRGBA(image.Rect(0, 0, side, side)), map[uint32]color.RGBA{}
	for i := range side * side {
		cover := l.cover(centreOf(i%side, i/side, side))
		if _, ok := byCover[cover]; !ok {
			byCover[cover] = colourOf(l.symbol(cover))
		}
		picture.SetRGBA(i%side, i/side, byCover[cover])
	}
	return picture
}

// withAgent returns a copy of a picture of the square, with a white dot at a point.
func withAgent(backdrop *image.RGBA, at point) *image.RGBA {
	picture, side := *backdrop, backdrop.Rect.Dx()
	picture.Pix = slices.Clone(picture.Pix)
	dot := disc{x: float64(at.x), y: float64(at.y), radius: stride}
	for i := range side * side {
		if dot.holds(centreOf(i%side, i/side, side)) {
			picture.SetRGBA(i%side, i/side, color.RGBA{255, 255, 255, 255})
		}
	}
	return &picture
}

func (w *World) picture(obs []byte) *image.RGBA {
	return withAgent(w.backdrop(), point{envs.Float(obs, 0), envs.Float(obs, 1)})
}

// Preview draws the start of the episode with this seed. The agent gets no frame, so that is nil.
func (w *World) Preview(seed uint64) (whole, frame *image.RGBA, err error) {
	return withAgent(w.discs.draw(previewSide), w.sample(automaton.Empty, seed)), nil, nil
}

// Icon returns one pixel in a symbol's colour.
func (w *World) Icon(symbol string) *image.RGBA {
	icon := image.NewRGBA(image.Rect(0, 0, 1, 1))
	icon.SetRGBA(0, 0, colourOf(symbol))
	return icon
}
