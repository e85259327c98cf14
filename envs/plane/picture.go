package plane

import (
	"image"
	"image/color"
	"math"
	"slices"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/envs"
)

// Sides in pixels.
const (
	viewSide    = 96 // A move is 2 pixels, and a replay of 500 steps takes 14 MB.
	previewSide = 384
)

const (
	rgb = 3
	// dotRadius makes the agent 3 pixels wide in a frame of zones.
	dotRadius = 0.1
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

// paint draws the square and its discs into a buffer, which it returns: red, green and blue for each pixel, row by row.
// A pixel that an edge crosses has the mean colour of points within it, so that a small picture still places the edge.
func (l layout) paint(pixels []byte, side int) []byte {
	const fine = 4
	pixels = slices.Grow(pixels[:0], side*side*rgb)[:side*side*rgb]
	for at := 0; at < len(pixels); at += rgb {
		pixels[at], pixels[at+1], pixels[at+2] = floor.R, floor.G, floor.B
	}
	// whole and crossed hold, for each pixel of a row, a bit for each disc that covers it, and for each whose edge may cross it.
	whole, crossed, byCover := make([]uint32, side), make([]uint32, side), make([]color.RGBA, 1<<len(l))
	colour := func(cover uint32) color.RGBA {
		if byCover[cover].A == 0 {
			byCover[cover] = colourOf(l.symbol(cover))
		}
		return byCover[cover]
	}
	margin := math.Sqrt2 * extent / float64(side)
	for row := range side {
		clear(whole)
		clear(crossed)
		for i, d := range l {
			first, end := span(d, d.radius+margin, row, side)
			inFirst, inEnd := span(d, d.radius-margin, row, side)
			for column := first; column < end; column++ {
				if column >= inFirst && column < inEnd {
					whole[column] |= 1 << i
				} else {
					crossed[column] |= 1 << i
				}
			}
		}
		for column, cover := range whole {
			to := pixels[(row*side+column)*rgb:][:rgb]
			if crossed[column] != 0 {
				var r, g, b int
				for k := range fine * fine {
					c := colour(cover | l.among(crossed[column], centreOf(column*fine+k%fine, row*fine+k/fine, side*fine)))
					r, g, b = r+int(c.R), g+int(c.G), b+int(c.B)
				}
				to[0], to[1], to[2] = byte(r/(fine*fine)), byte(g/(fine*fine)), byte(b/(fine*fine))
			} else if cover != 0 {
				c := colour(cover)
				to[0], to[1], to[2] = c.R, c.G, c.B
			}
		}
	}
	return pixels
}

// span returns the pixels of a row whose centres are within a distance of a disc's.
func span(d disc, distance float64, row, side int) (first, end int) {
	dy := float64(centreOf(0, row, side).y) - d.y
	if math.Abs(dy) >= distance {
		return 0, 0
	}
	half := math.Sqrt(float64(distance*distance) - float64(dy*dy))
	column := func(x float64) int { return min(max(int(math.Round((x+extent)*float64(side)/(2*extent))), 0), side) }
	return column(d.x - half), column(d.x + half)
}

// paintAgent draws a white dot. Its edge is soft, so that it shows a move of less than a pixel.
func paintAgent(pixels []byte, side int, at point) {
	scale := float64(side) / (2 * extent)
	x, y, reach := float64((float64(at.x)+extent)*scale), float64((extent-float64(at.y))*scale), float64(dotRadius*scale)+0.5
	for row := max(int(y-reach), 0); row < min(int(y+reach)+1, side); row++ {
		for column := max(int(x-reach), 0); column < min(int(x+reach)+1, side); column++ {
			dx, dy := float64(column)+0.5-x, float64(row)+0.5-y
			share := min(max(reach-math.Sqrt(float64(dx*dx)+float64(dy*dy)), 0), 1)
			for at := (row*side + column) * rgb; at < (row*side+column+1)*rgb; at++ {
				pixels[at] += byte(share * float64(255-pixels[at]))
			}
		}
	}
}

// withAgent returns a picture of a backdrop with the agent on it.
func withAgent(backdrop []byte, side int, at point) *image.RGBA {
	pixels := slices.Clone(backdrop)
	paintAgent(pixels, side, at)
	return envs.Spec{Height: side, Width: side, Channels: rgb}.Image(pixels)
}

func (w *World) picture(obs []byte) *image.RGBA {
	return withAgent(w.backdrop(), viewSide, point{envs.Float(obs, 0), envs.Float(obs, 1)})
}

// Preview draws the start of the episode with this seed: the square, and the agent's frame or nil.
func (w *World) Preview(seed uint64) (whole, frame *image.RGBA, err error) {
	var s scene
	w.arrange(&s, automaton.Empty, seed)
	if w.frame > 0 {
		frame = withAgent(s.discs.paint(nil, w.frame), w.frame, s.agent)
	}
	return withAgent(s.discs.paint(nil, previewSide), previewSide, s.agent), frame, nil
}

// Icon returns one pixel in a symbol's colour.
func (w *World) Icon(symbol string) *image.RGBA {
	icon := image.NewRGBA(image.Rect(0, 0, 1, 1))
	icon.SetRGBA(0, 0, colourOf(symbol))
	return icon
}
