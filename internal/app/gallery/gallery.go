// Package gallery draws worlds side by side, each with its map, its agent's frame and its symbols.
package gallery

import (
	"fmt"
	"image"
	"image/color"
	"path/filepath"
	"slices"

	"golang.org/x/image/draw"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/internal/canvas"
)

// Sizes in pixels.
const (
	mapBox    = 384
	frameBox  = 128
	iconSide  = 16
	textSize  = 15
	line      = 22
	gap       = 16
	keyColumn = 112 // the room for one symbol's icon and name
	panelSide = mapBox + gap + frameBox
	perRow    = 3
)

// World is a world that can be drawn.
type World interface {
	Name() string
	Symbols() []string
	// Preview draws the start of an episode: the whole map, and the agent's frame or nil.
	Preview(seed uint64) (whole, frame *image.RGBA, err error)
	// Icon draws a symbol, or is nil for one that the world lacks.
	Icon(symbol string) *image.RGBA
}

// keys lists what a world's key explains: each atom that can hold alone, and each set with one that cannot.
func keys(w World) []string {
	symbols := w.Symbols()
	return slices.DeleteFunc(w.Symbols(), func(symbol string) bool {
		atoms := automaton.Atoms(symbol)
		return len(atoms) != 1 && !slices.ContainsFunc(atoms, func(atom string) bool { return !slices.Contains(symbols, atom) })
	})
}

// Draw returns a picture of the worlds at the start of the episode with this seed.
func Draw(worlds []World, seed uint64) (*image.RGBA, error) {
	const keysPerLine = panelSide / keyColumn
	keyLines := 0
	for _, w := range worlds {
		keyLines = max(keyLines, (len(keys(w))+keysPerLine-1)/keysPerLine)
	}
	pitch := image.Pt(panelSide+2*gap, line+mapBox+gap/2+keyLines*line+gap)
	c := canvas.New(image.Pt(min(len(worlds), perRow)*pitch.X, (len(worlds)+perRow-1)/perRow*pitch.Y+gap), 1)
	c.Box(c.Bounds(), 0, color.White)
	sheet, style := c.Image, canvas.Style{Size: textSize, Ink: color.RGBA{0x20, 0x20, 0x20, 0xff}}
	write := func(text string, at image.Point, room int) (width int) {
		return int(c.Text(float64(at.X), float64(at.Y+iconSide/2), c.Shorten(text, style, float64(room)), style))
	}

	for i, w := range worlds {
		whole, frame, err := w.Preview(seed)
		if err != nil {
			return nil, err
		}
		corner := image.Pt(i%perRow*pitch.X+gap, i/perRow*pitch.Y+gap)
		name := filepath.Base(w.Name())
		if grid, ok := w.(*envs.World); ok {
			width, height := grid.Size()
			name += fmt.Sprintf(", %d×%d", width, height)
		}
		title := write(name, corner, mapBox)
		drawn := fit(sheet, whole, corner.Add(image.Pt(0, line)), mapBox)
		if frame != nil {
			beside := corner.Add(image.Pt(max(drawn.X, title)+gap, 0))
			write(fmt.Sprintf("frame, %d×%d", frame.Rect.Dx(), frame.Rect.Dy()), beside, frameBox+gap)
			drawn.Y = max(drawn.Y, fit(sheet, frame, beside.Add(image.Pt(0, line)), frameBox).Y)
		}
		for k, symbol := range keys(w) {
			at := corner.Add(image.Pt(k%keysPerLine*keyColumn, line+drawn.Y+gap/2+k/keysPerLine*line))
			fit(sheet, w.Icon(symbol), at, iconSide)
			write(symbol, at.Add(image.Pt(iconSide+gap/3, 0)), keyColumn-iconSide-gap/2)
		}
	}
	return sheet, nil
}

// fit draws a picture as large as a square box allows, by a whole factor if it grows, and returns its size.
func fit(sheet, picture *image.RGBA, at image.Point, box int) image.Point {
	size := picture.Rect.Size()
	var scaler draw.Scaler = draw.NearestNeighbor
	if longest := max(size.X, size.Y); longest <= box {
		size = size.Mul(box / longest)
	} else {
		size, scaler = image.Pt(max(size.X*box/longest, 1), max(size.Y*box/longest, 1)), draw.BiLinear
	}
	scaler.Scale(sheet, image.Rectangle{Min: at, Max: at.Add(size)}, picture, picture.Rect, draw.Src, nil)
	return size
}
