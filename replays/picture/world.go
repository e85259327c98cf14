package picture

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"slices"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/replays"
)

// shownCells returns the part of a map to show in a room: all, unless its cells would be too small to tell apart.
func shownCells(m *replays.Map, agent int, room rect) image.Rectangle {
	const leastSide, closeSide = 4, 12
	if min(room.W/float64(m.Columns), room.H/float64(m.Rows)) >= leastSide {
		return image.Rect(0, 0, m.Columns, m.Rows)
	}
	columns, rows := min(int(room.W/closeSide), m.Columns), min(int(room.H/closeSide), m.Rows)
	x, y := min(max(agent%m.Columns-columns/2, 0), m.Columns-columns), min(max(agent/m.Columns-rows/2, 0), m.Rows-rows)
	return image.Rect(x, y, x+columns, y+rows)
}

// world paints the map and the path so far.
func (p *Painter) world(r rect) {
	m, episode := p.setting.Map, p.view.Episode
	inside, beside := p.card(r, "World")
	shown := shownCells(m, p.step.Cell, inside)
	if shown.Size() == image.Pt(m.Columns, m.Rows) {
		p.remark(beside, when(m.Wrap, "edges wrap around"))
	} else {
		p.remark(beside, fmt.Sprintf("%d×%d of %d×%d cells", shown.Dx(), shown.Dy(), m.Columns, m.Rows))
	}
	area := inside.Fit(float64(shown.Dx()), float64(shown.Dy()))
	side := area.W / float64(shown.Dx())
	visible := func(cell int) bool { return image.Pt(cell%m.Columns, cell/m.Columns).In(shown) }
	place := func(cell int) rect {
		return rect{X: area.X + side*float64(cell%m.Columns-shown.Min.X), Y: area.Y + side*float64(cell/m.Columns-shown.Min.Y), W: side, H: side}
	}
	board := episode.Board(m, p.view.Step)
	paint := func(cell int) { p.c.Sprite(place(cell), episode.Tiles[board[cell]], m.Tile, m.Tile) }
	for y := shown.Min.Y; y < shown.Max.Y; y++ {
		for x := shown.Min.X; x < shown.Max.X; x++ {
			paint(y*m.Columns + x)
		}
	}

	width, pieces := min(max(side/12, 1.2), 3.5), trail(m, episode.Steps[:p.view.Step+1])
	pieces = slices.DeleteFunc(pieces, func(piece halfMove) bool { return !visible(piece.cell) })
	trace := func(ink color.Color) {
		for _, piece := range pieces {
			from := place(piece.cell).Centre()
			p.c.Line(width, offset(from, -width/2, float64(piece.dx), float64(piece.dy)), offset(from, side/2, float64(piece.dx), float64(piece.dy)))
		}
		p.c.Fill(ink)
	}
	if start := episode.Steps[0].Cell; visible(start) {
		p.c.Disc(place(start).Centre(), 1.6*width)
	}
	trace(path)
	// Over an item the path is faint, so that the item can still be made out.
	covered := map[int]bool{}
	for _, step := range episode.Steps[1 : p.view.Step+1] {
		if step.Symbol != envs.Unknown && p.setting.Symbols()[step.Symbol] != automaton.Empty && !covered[step.Cell] && visible(step.Cell) &&
			!bytes.Equal(episode.Tiles[board[step.Cell]], m.Icons[automaton.Empty]) {
			covered[step.Cell] = true
			paint(step.Cell)
		}
	}
	if len(covered) > 0 {
		trace(color.NRGBA{path.R, path.G, path.B, 0x70})
	}
	p.c.Frame(place(p.step.Cell).Inset(-3, -3), 4, 2, white, ground)
	paint(p.step.Cell)
}

// halfMove is a line from a cell's middle to one of its sides. A move is made of
// two, so that one which wraps around leaves by one edge and comes in by the other.
type halfMove struct{ cell, dx, dy int }

// trail returns the different half moves in a walk.
func trail(m *replays.Map, steps []replays.Step) []halfMove {
	direction := func(from, to, size int) int {
		if m.Wrap && size > 2 && (to-from == size-1 || from-to == size-1) {
			return (from - to) / (size - 1)
		}
		return min(max(to-from, -1), 1)
	}
	var pieces []halfMove
	seen := map[halfMove]bool{}
	for t := range steps[1:] {
		from, to := steps[t].Cell, steps[t+1].Cell
		dx, dy := direction(from%m.Columns, to%m.Columns, m.Columns), direction(from/m.Columns, to/m.Columns, m.Rows)
		if piece, back := (halfMove{from, dx, dy}), (halfMove{to, -dx, -dy}); from != to && !seen[piece] {
			seen[piece], seen[back] = true, true
			pieces = append(pieces, piece, back)
		}
	}
	return pieces
}

// icon paints a symbol's tile, if it has one.
func (p *Painter) icon(r rect, symbol string) {
	if m := p.setting.Map; m != nil && m.Icons[symbol] != nil {
		p.c.Sprite(r, m.Icons[symbol], m.Tile, m.Tile)
	}
}
