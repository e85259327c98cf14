package zoneenv

import (
	"image"
	"image/color"
	"math"
	"slices"

	"github.com/nrm/nrm/internal/canvas"
)

var (
	floor    = color.RGBA{24, 26, 34, 255}
	robotInk = color.RGBA{255, 255, 255, 255}
	discInks = [len(colours)]color.RGBA{{50, 90, 235, 255}, {60, 180, 75, 255}, {240, 220, 60, 255}, {215, 70, 215, 255}}
)

// draw returns the scene from above. The picture ends at the walls, and y grows upwards.
func (s *scene) draw() *image.RGBA {
	const side, robotRadius, noseLength = 320, 0.1, 0.25
	const scale = side / (2 * edge)
	at := func(x, y float64) canvas.Point { return canvas.Point{X: (edge + x) * scale, Y: (edge - y) * scale} }
	c := canvas.New(image.Pt(side, side), 1)
	c.Box(c.Bounds(), 0, floor)
	for i, centre := range s.discs {
		c.Dot(at(centre.x, centre.y), radius*scale, discInks[i/discsOfColour])
	}
	sin, cos := math.Sincos(s.heading)
	c.Disc(at(s.x, s.y), robotRadius*scale)
	c.Stroke(robotRadius*scale/2, at(s.x, s.y), at(s.x+noseLength*cos, s.y+noseLength*sin))
	c.Fill(robotInk)
	return c.Image
}

// Preview draws the start of the episode with a seed. The agent sees no picture.
func (*World) Preview(seed uint64) (whole, frame *image.RGBA, err error) {
	s := sceneOf(seed)
	return s.draw(), nil, nil
}

// Icon returns one pixel in a symbol's colour.
func (*World) Icon(symbol string) *image.RGBA {
	icon, ink := image.NewRGBA(image.Rect(0, 0, 1, 1)), floor
	if i := slices.Index(colours[:], symbol); i >= 0 {
		ink = discInks[i]
	}
	icon.SetRGBA(0, 0, ink)
	return icon
}
