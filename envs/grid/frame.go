package grid

import (
	"image"
	"slices"

	"github.com/nrm/nrm/internal/splitmix"
)

// rgb is the number of bytes in a coloured pixel.
const rgb = 3

// tile is the picture of one cell, row by row, with the world's number of channels.
type tile []byte

// painter draws a world's frames from tiles that are ready to copy.
type painter struct {
	channels int
	tiles    [splits][][]tile // by split, kind and look
	// under holds the same beneath the agent, by kind and agent's look × looks + look. It is nil for the many images of a data set.
	under [][]tile
	noise *noise // nil in a world without
}

func (w *World) newPainter() *painter {
	sprites := w.def.Sprites
	p := &painter{channels: w.Channels(), under: make([][]tile, w.wall()+1)}
	floor := w.floor()
	for k := range p.under {
		var tiles []tile
		for _, look := range sprites[k] {
			tiles = append(tiles, look.over(floor))
		}
		fromData := w.images != nil && w.images[k][training] != nil
		for split := range p.tiles {
			if fromData {
				tiles = w.images[k][split]
			}
			p.tiles[split] = append(p.tiles[split], tiles)
		}
		if fromData {
			continue
		}
		for _, agent := range sprites[w.wall()+1] {
			for _, t := range tiles {
				p.under[k] = append(p.under[k], agent.over(t))
			}
		}
	}
	if w.def.Noise > 0 {
		p.noise = newNoise(w.def.Noise)
	}
	return p
}

// floor returns the tile that every sprite is drawn over.
func (w *World) floor() tile {
	return w.def.Sprites[w.empty()][0].over(make(tile, w.Cell()*w.Cell()*w.Channels()))
}

// over returns a tile with the sprite drawn on it.
func (s sprite) over(below tile) tile {
	t, pixels := slices.Clone(below), len(s)/rgba
	s.blend(t, pixels, len(t)/pixels, 0)
	return t
}

// blend draws a sprite with rows of some pixels on a frame with rows of stride bytes.
func (s sprite) blend(frame []byte, width, channels, stride int) {
	for i := range len(s) / rgba {
		alpha := int(s[i*rgba+rgba-1])
		if alpha == 0 {
			continue
		}
		to := frame[i/width*stride+i%width*channels:][:channels]
		for c := range to {
			to[c] = byte((int(s[i*rgba+c])*alpha + int(to[c])*(255-alpha) + 127) / 255)
		}
	}
}

// frame draws what the agent sees.
func (p *painter) frame(frame []byte, l *layout, stream splitmix.Stream) {
	width, height, centred := l.View()
	view := image.Rect(0, 0, width, height)
	if centred {
		x, y := l.position(l.agent)
		view = view.Add(image.Pt(x-width/2, y-height/2))
	}
	p.paint(frame, l, view)
	if p.noise != nil {
		p.noise.add(frame, stream)
	}
}

// paint draws a rectangle of cells. Whatever is off the map is drawn as wall.
func (p *painter) paint(frame []byte, l *layout, view image.Rectangle) {
	side, tiles := l.Cell(), p.tiles[l.split]
	span := side * p.channels
	stride := view.Dx() * span
	agentX, agentY := l.position(l.agent)
	for y := view.Min.Y; y < view.Max.Y; y++ {
		row, band := l.fold(y, l.height), frame[(y-view.Min.Y)*side*stride:]
		for x := view.Min.X; x < view.Max.X; x++ {
			column, to := l.fold(x, l.width), band[(x-view.Min.X)*span:]
			if row < 0 || column < 0 {
				tiles[l.wall()][0].copyTo(to, span, stride)
				continue
			}
			cell := row*l.width + column
			k, look := l.kinds[cell], int(l.looks[cell])
			switch {
			case x != agentX || y != agentY:
				tiles[k][look].copyTo(to, span, stride)
			case p.under[k] != nil:
				p.under[k][int(l.agentLook)*len(tiles[k])+look].copyTo(to, span, stride)
			default:
				tiles[k][look].copyTo(to, span, stride)
				l.def.Sprites[l.wall()+1][l.agentLook].blend(to, side, p.channels, stride)
			}
			if sides := l.thin[cell]; sides != 0 {
				paintThinWalls(to, sides, side, p.channels, stride)
			}
		}
	}
}

// copyTo copies a tile with rows of span bytes into a frame with rows of stride bytes.
func (t tile) copyTo(frame []byte, span, stride int) {
	const usual = 8 * rgb
	if span == usual && len(t) == 8*usual {
		// Rows of a constant size move through registers, several times faster than by a call.
		from := (*[8 * usual]byte)(t)
		for row := range 8 {
			to := (*[usual]byte)(frame[row*stride:])
			head, tail := *(*[16]byte)(from[row*usual:]), *(*[8]byte)(from[row*usual+16:])
			*(*[16]byte)(to[:]), *(*[8]byte)(to[16:]) = head, tail
		}
		return
	}
	for at := 0; len(t) > 0; at, t = at+stride, t[span:] {
		copy(frame[at:], t[:span])
	}
}

// paintThinWalls draws a cell's half of each thin wall around it.
func paintThinWalls(frame []byte, sides uint8, side, channels, stride int) {
	thickness := max(side/16, 1)
	for action := range actions {
		if sides>>action&1 == 0 {
			continue
		}
		along, inward, at := channels, stride, 0
		if action == left || action == right {
			along, inward = stride, channels
		}
		if action == down || action == right {
			at = (side - thickness) * inward
		}
		for depth := range thickness {
			for i := range side {
				copy(frame[at+depth*inward+i*along:][:channels], []byte{150, 158, 176})
			}
		}
	}
}
