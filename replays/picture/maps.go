package picture

import (
	"image"
	"image/color"
	"math"
	"slices"

	"github.com/nrm/nrm/agents/playback"
	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/internal/canvas"
)

// mapTile is a frame with one map laid over it.
type mapTile struct {
	label   string
	picture *image.RGBA
}

// mostMapTiles keeps the tiles of one frame large enough to make out.
const mostMapTiles = 12

// mapTiles returns a frame with its attention, and then with each atom's map. Of stacked frames it shows the first.
func mapTiles(spec envs.Spec, frame []byte, maps *playback.Maps) []mapTile {
	picture := spec.Image(frame).SubImage(image.Rect(0, 0, spec.Width, spec.Height)).(*image.RGBA)
	// The attention sums to 1, so it is shown beside its own peak. The frame stays bright, to show what the agent sees.
	peak := max(slices.Max(maps.Attention), 1)
	tiles := []mapTile{{"attention", overlay(picture, maps, maps.Attention, peak, white, 1)}}
	for _, atom := range maps.Atoms[:min(len(maps.Atoms), mostMapTiles-1)] {
		tiles = append(tiles, mapTile{atom.Name, overlay(picture, maps, atom.Places, math.MaxUint8, blue, 0.45)})
	}
	return tiles
}

// overlay returns a picture at some brightness, with each place tinted by its level's share of a full one.
func overlay(picture *image.RGBA, maps *playback.Maps, levels []byte, full byte, ink color.RGBA, brightness float64) *image.RGBA {
	// The strongest tint still lets the picture show through.
	const strongest = 0.7
	tinted := image.NewRGBA(picture.Rect)
	for y := range picture.Rect.Dy() {
		for x := range picture.Rect.Dx() {
			level := levels[y/maps.Side*maps.Columns+x/maps.Side]
			dimmed := canvas.Mix(color.RGBA{A: 0xff}, picture.RGBAAt(x, y), brightness)
			tinted.SetRGBA(x, y, canvas.Mix(dimmed, ink, strongest*float64(level)/float64(full)))
		}
	}
	return tinted
}

// labelHeight is the room above a tile for its label.
const labelHeight = 14

// tileGrid paints tiles as large as a room allows.
func (p *Painter) tileGrid(room rect, tiles []mapTile) {
	size := tiles[0].picture.Rect.Size()
	var best rect
	bestColumns := 1
	for columns := 1; columns <= len(tiles); columns++ {
		rows := (len(tiles) + columns - 1) / columns
		cell := rect{W: room.W / float64(columns), H: room.H / float64(rows)}
		_, below := cell.Inset(2, 1).CutTop(labelHeight, 0)
		if fitted := below.Fit(float64(size.X), float64(size.Y)); fitted.W > best.W {
			best, bestColumns = fitted, columns
		}
	}
	width, height := room.W/float64(bestColumns), best.H+labelHeight+2
	for i, tile := range tiles {
		x := room.X + width*float64(i%bestColumns) + (width-best.W)/2
		y := room.Y + height*float64(i/bestColumns)
		p.squeezed(x, y+labelHeight/2-1, tile.label, smallText, width-2)
		p.c.Sprite(rect{X: x, Y: y + labelHeight, W: best.W, H: best.H}, tile.picture.Pix, size.X, size.Y)
	}
}

// MapRow is a frame and its maps.
type MapRow struct {
	Frame []byte
	Maps  *playback.Maps
}

// MapSheet draws a row for each of some frames: the frame with the grounder's attention, and then with the map of each atom.
func MapSheet(spec envs.Spec, rows []MapRow) *image.RGBA {
	const scale, tileWidth = 2, 116.0
	rowHeight := tileWidth*float64(spec.Height)/float64(max(spec.Width, spec.Height)) + labelHeight + gap
	columns := min(1+len(rows[0].Maps.Atoms), mostMapTiles)
	size := image.Pt(int(scale*(float64(columns)*tileWidth+2*gap)), int(scale*(float64(len(rows))*rowHeight+gap)))
	p := &Painter{c: canvas.New(size, scale)}
	p.c.Box(p.c.Bounds(), 0, card)
	for i, row := range rows {
		room := rect{X: gap, Y: gap + float64(i)*rowHeight, W: float64(columns) * tileWidth, H: rowHeight - gap}
		p.tileGrid(room, mapTiles(spec, row.Frame, row.Maps))
	}
	return p.c.Image
}
