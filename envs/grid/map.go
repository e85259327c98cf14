package grid

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/width"

	"github.com/nrm/nrm/envs/internal/limit"
)

// The characters with a fixed meaning in a grid.
const (
	startMark     = '@'
	emptyMark     = '.'
	wallMark      = '#'
	thinSideMark  = '|'
	thinFloorMark = '-'
	reservedMarks = "@.#|-+"
)

// The keys that stand for walls and the agent where a table is keyed by symbol.
const (
	wallKey  = string(wallMark)
	agentKey = string(startMark)
)

// offset returns the move that an action makes.
func offset(action int) (dx, dy int) {
	return [actions]int{right: 1, left: -1}[action], [actions]int{down: 1, up: -1}[action]
}

func opposite(action int) int { return (action + 2) % actions }

// readGrid lays out the map from the grid key, or as a bare one of the given size.
func (w *World) readGrid(marks map[rune]kind) error {
	grid, size := w.def.Grid, w.def.Size
	switch {
	case (strings.TrimSpace(grid) == "") == (size == nil):
		return errors.New(`give the map either as grid = """...""" or as size = [width, height]`)
	case size == nil:
	case len(size) != 2:
		return fmt.Errorf("size is %v, and must be [width, height]", size)
	default:
		if err := checkSides(size[0], size[1]); err != nil {
			return err
		}
		grid = strings.Repeat(strings.Repeat(string(emptyMark), size[0])+"\n", size[1])
	}

	var above []int // the text column of each cell in the latest row
	var top []rune  // a line of thin walls before the first row
	number := 0
	for text := range strings.Lines(grid) {
		number++
		line := asShown(text)
		var err error
		switch {
		case strings.TrimSpace(text) == "":
		case strings.ContainsFunc(text, isCellMark):
			if above, err = w.readRow(line, marks); err == nil && top != nil {
				err, top = w.readThinLine(top, above, up), nil
			}
		case above == nil && top != nil:
			err = errors.New("only one line of thin walls may come before the first row")
		case above == nil:
			top = line
		default:
			err = w.readThinLine(line, above, down)
		}
		if err != nil {
			return fmt.Errorf("grid line %d: %w", number, err)
		}
	}
	if w.height == 0 {
		return errors.New("grid: it has no cells")
	}
	w.link()
	return nil
}

// asShown pads tabs and wide characters with spaces, so that a thin wall lines up with the cell that an editor shows above it.
func asShown(text string) (line []rune) {
	const tabStop = 8
	for _, r := range text {
		line = append(line, r)
		for r == '\t' && len(line)%tabStop != 0 {
			line = append(line, ' ')
		}
		if kind := width.LookupRune(r).Kind(); kind == width.EastAsianWide || kind == width.EastAsianFullwidth {
			line = append(line, ' ')
		}
	}
	return line
}

func checkSides(width, height int) error {
	return cmp.Or(limit.Count("the map's width", width, maxSide), limit.Count("the map's height", height, maxSide))
}

func isCellMark(r rune) bool {
	return !unicode.IsSpace(r) && r != thinSideMark && r != thinFloorMark && r != '+'
}

// readRow adds a row of cells, and returns the text column of each.
func (w *World) readRow(line []rune, marks map[rune]kind) (columns []int, err error) {
	var before uint8 // a thin wall that waits for the cell to its right
	for column, r := range line {
		if unicode.IsSpace(r) {
			continue
		}
		if r == thinSideMark {
			if before = 1 << left; len(columns) > 0 {
				w.thin[len(w.thin)-1] |= 1 << right
			}
			continue
		}
		k, ok := marks[r]
		if !ok {
			return nil, fmt.Errorf("%q in column %d is not in the legend, nor one of @ . # |", r, column+1)
		}
		switch cell := int32(len(w.fixed)); {
		case r == startMark:
			w.starts = append(w.starts, cell)
		case k == w.empty():
			w.free = append(w.free, cell)
		}
		w.fixed, w.thin, before = append(w.fixed, k), append(w.thin, before), 0
		if columns = append(columns, column); len(columns) > maxSide {
			break
		}
	}
	w.width = cmp.Or(w.width, len(columns))
	w.height++
	if len(columns) != w.width {
		return nil, fmt.Errorf("it has %d cells, and the first row has %d (an empty cell is a dot, and a space is no cell)", len(columns), w.width)
	}
	return columns, checkSides(w.width, w.height)
}

// readThinLine puts a thin wall on one side of each cell of the latest row that has a dash in its text column.
func (w *World) readThinLine(line []rune, columns []int, side int) error {
	row, unplaced := w.thin[len(w.thin)-w.width:], slices.Clone(line)
	for x, column := range columns {
		if column >= len(line) || line[column] != thinFloorMark {
			continue
		}
		row[x] |= 1 << side
		// The dashes joined to this one are the same wall, drawn wider.
		for i := column; i >= 0 && unplaced[i] == thinFloorMark; i-- {
			unplaced[i] = ' '
		}
		for i := column + 1; i < len(line) && unplaced[i] == thinFloorMark; i++ {
			unplaced[i] = ' '
		}
	}
	if column := slices.Index(unplaced, thinFloorMark); column >= 0 {
		return fmt.Errorf("the thin wall in column %d lines up with no cell", column+1)
	}
	return nil
}

// link works out where each move leads, and shows each thin wall from both its sides.
func (w *World) link() {
	w.next = make([][actions]int32, len(w.fixed))
	for cell := range w.next {
		for action := range actions {
			dx, dy := offset(action)
			to, onMap := w.cellAt(cell%w.width+dx, cell/w.width+dy)
			if onMap && w.thin[to]>>opposite(action)&1 != 0 {
				w.thin[cell] |= 1 << action
			}
			if !onMap || w.thin[cell]>>action&1 != 0 {
				to = cell
			}
			w.next[cell][action] = int32(to)
		}
	}
}

// cellAt returns the number of the cell at x, y, and false if that is off the map.
func (w *World) cellAt(x, y int) (int, bool) {
	x, y = w.fold(x, w.width), w.fold(y, w.height)
	return y*w.width + x, x >= 0 && y >= 0
}

// fold brings a coordinate onto an axis of n cells, or returns -1 if it is off the map.
func (w *World) fold(i, n int) int {
	switch {
	case i >= 0 && i < n:
		return i
	case w.def.Wrap:
		return (i%n + n) % n
	}
	return -1
}
