package grid

import (
	"image"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/envs/dataset"
	"github.com/nrm/nrm/internal/imagefile"
)

// Icon draws one cell with the symbol on it, in its first look. It is nil for a symbol that the world lacks.
func (w *World) Icon(symbol string) *image.RGBA {
	k := automaton.IndexOf(w.symbols, symbol)
	if k < 0 {
		return nil
	}
	return imagefile.FromRGB(w.painter().inColour(w.painter().tiles[training][k][0]), w.Cell())
}

// Picture draws the whole map as it is now, with no noise, at [World.Cell] pixels to a cell.
func (w *Walk) Picture() *image.RGBA {
	l := &w.layout
	return imagefile.FromRGB(w.paint(image.Rect(0, 0, l.width, l.height)), l.width*l.Cell())
}

// Tile returns one cell of the Picture: red, green and blue for each pixel, row by row.
// A step changes no tile but those of the cells that the agent leaves and enters.
func (w *Walk) Tile(x, y int) []byte { return w.paint(image.Rect(x, y, x+1, y+1)) }

func (w *Walk) paint(cells image.Rectangle) []byte {
	l := &w.layout
	p := l.painter()
	pixels := make([]byte, cells.Dx()*cells.Dy()*l.Cell()*l.Cell()*p.channels)
	p.paint(pixels, l, cells)
	return p.inColour(pixels)
}

func (p *painter) inColour(pixels []byte) []byte {
	if p.channels == rgb {
		return pixels
	}
	return dataset.InColour(pixels)
}
