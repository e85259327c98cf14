// Package grid holds grid worlds: their files, layouts and frames, and what can be walked in them.
// Package envs joins them to reward machines.
package grid

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/envs/internal/limit"
	"github.com/nrm/nrm/internal/spell"
)

// The moves, in the order of their numbers.
const (
	down = iota
	right
	up
	left
	actions
)

// ActionNames returns the names of a grid world's actions, in order.
func ActionNames() []string { return []string{"down", "right", "up", "left"} }

// The values of a world file's view key.
const (
	viewFixed   = "fixed"
	viewCentred = "centred"
)

const (
	// maxSymbols lets a cell's symbol, or a wall, fit in a byte.
	maxSymbols = 255
	// maxSide is the longest side of a map in cells, over ten times that of the field's largest grids.
	maxSide = 512
	// maxCell is the longest side of a cell in pixels: that of a whole frame in most benchmarks.
	maxCell = 64
	// maxMapPixels bounds the picture that viewers draw: the largest map at 8 pixels to a cell.
	maxMapPixels = 1 << 24
)

// worldVersion is the format version of a World's JSON.
const worldVersion = 1

// World is a grid world: a map, the rules that vary it between episodes, and its art.
// It does not change once loaded, so goroutines may share it.
//
// A cell is named by x, from the left, and y, from the top.
type World struct {
	def     definition
	symbols []string // the legend's symbols, then empty

	width, height int
	fixed         []kind           // what the grid draws on each cell
	next          [][actions]int32 // where each move leads, were there no solid walls
	thin          []uint8          // for each cell, a bit for each side that has a thin wall
	starts        []int32          // the cells where an episode may start
	free          []int32          // the cells that random placement may fill
	placed        []kind           // one entry for each thing placed at random
	consumed      []bool           // by kind
	images        [][splits][]tile // by kind; nil until WithData
	episodes      *episodes
	painter       func() *painter // made on first use: planning needs none
	searches      *sync.Pool
}

// kind is what is on a cell: the number of one of the world's symbols, or one more for a wall.
type kind uint8

func (w *World) empty() kind { return kind(len(w.symbols) - 1) }
func (w *World) wall() kind  { return kind(len(w.symbols)) }

// definition is all that a World is built from.
type definition struct {
	Version int    `json:"version"`
	Name    string `json:"name"`
	rules
	Legend []legendEntry `json:"legend"`
	// Sprites holds the looks of each kind, and last the agent's.
	Sprites [][]sprite `json:"sprites"`
	// Classes holds, by key of the looks table, the classes of a data set that stand in for a blank sprite.
	Classes map[string][]string `json:"classes,omitempty"`
	Data    dataRecord          `json:"data,omitzero"`
}

type legendEntry struct {
	Mark   string `json:"mark"`
	Symbol string `json:"symbol"`
}

// Name returns a built-in world's name, or a world file's path.
func (w *World) Name() string { return w.def.Name }

// Symbols returns the symbols in their written order, and then empty. A symbol's number in this package is its place here.
func (w *World) Symbols() []string { return slices.Clone(w.symbols) }

// Description returns the world file's own description, if it has one.
func (w *World) Description() string { return w.def.Description }

// Size returns the width and height of the map in cells.
func (w *World) Size() (width, height int) { return w.width, w.height }

// Cell returns the side of a cell in pixels.
func (w *World) Cell() int { return w.def.Cell }

// Horizon returns the step at which an episode is truncated.
func (w *World) Horizon() int { return w.def.Horizon }

// Wraps reports whether a move off one edge comes in at the opposite one.
func (w *World) Wraps() bool { return w.def.Wrap }

// Random reports whether the layout or the start differs between episodes.
func (w *World) Random() bool { return len(w.placed) > 0 || len(w.starts) > 1 }

// View returns how many cells a frame shows, and whether it is centred on the agent.
func (w *World) View() (width, height int, centred bool) {
	if w.def.View == viewCentred {
		return w.def.Window, w.def.Window, true
	}
	return w.width, w.height, false
}

// ThinWall reports whether a cell has a thin wall on the side that the action leaves by.
func (w *World) ThinWall(x, y, action int) bool { return w.thin[y*w.width+x]>>action&1 != 0 }

// MarshalJSON writes all that the world is made of, its sprites included. Of a data set it writes only a digest.
func (w *World) MarshalJSON() ([]byte, error) { return json.Marshal(w.def) }

// UnmarshalJSON reads what MarshalJSON wrote. It opens no file.
func (w *World) UnmarshalJSON(data []byte) error {
	*w = World{}
	if err := json.Unmarshal(data, &w.def); err != nil {
		return err
	}
	if w.def.Version != worldVersion {
		return fmt.Errorf("stored world has format version %d, and this program reads version %d", w.def.Version, worldVersion)
	}
	err := w.build()
	if err == nil {
		err = w.checkSprites()
	}
	if err != nil {
		return fmt.Errorf("stored world %s: %w", w.def.Name, err)
	}
	return nil
}

// build checks the definition, fills in its defaults and derives the rest of the World.
func (w *World) build() error {
	w.episodes, w.painter = new(episodes), sync.OnceValue(w.newPainter)
	w.searches = &sync.Pool{New: func() any { return &search{layout: w.newLayout()} }}
	marks, err := w.readLegend()
	if err != nil {
		return err
	}
	if err := w.readGrid(marks); err != nil {
		return err
	}
	if err := w.readPlacement(); err != nil {
		return err
	}
	if err := w.readView(); err != nil {
		return err
	}
	d := &w.def
	w.consumed = make([]bool, w.wall()+1)
	for _, symbol := range d.Consumed {
		k, err := lookUp("consumed", symbol, w.symbols[:w.empty()])
		if err != nil {
			return err
		}
		w.consumed[k] = true
	}
	return cmp.Or(limit.Count("horizon", d.Horizon, limit.Horizon), checkShare("slip", d.Slip), checkShare("noise", d.Noise), w.checkConnected())
}

// readLegend lists the symbols, and returns the kind that each character of a grid stands for.
func (w *World) readLegend() (map[rune]kind, error) {
	for _, entry := range w.def.Legend {
		switch symbol := entry.Symbol; {
		case utf8.RuneCountInString(entry.Mark) != 1:
			return nil, fmt.Errorf(`legend: key %q is not one character: write lines such as P = "pickaxe"`, entry.Mark)
		case strings.ContainsAny(entry.Mark, reservedMarks) || strings.TrimSpace(entry.Mark) == "":
			return nil, fmt.Errorf("legend: key %q has a fixed meaning in a grid: choose another character", entry.Mark)
		case !limit.CanNameSymbol(symbol) || symbol == wallKey || symbol == agentKey:
			return nil, fmt.Errorf("legend: %q cannot name a symbol", symbol)
		case automaton.Canonical(symbol) != automaton.Empty && automaton.IndexOf(w.symbols, symbol) < 0:
			w.symbols = append(w.symbols, symbol)
		}
		if len(w.symbols) >= maxSymbols-1 {
			return nil, fmt.Errorf("legend: over %d symbols: %w", maxSymbols-2, automaton.ErrLimit)
		}
	}
	if len(w.symbols) == 0 {
		return nil, errors.New(`no symbols: add a [legend] table with lines such as P = "pickaxe"`)
	}
	w.symbols = append(w.symbols, automaton.Empty)
	marks := map[rune]kind{startMark: w.empty(), emptyMark: w.empty(), wallMark: w.wall()}
	for _, entry := range w.def.Legend {
		marks[[]rune(entry.Mark)[0]] = kind(automaton.IndexOf(w.symbols, entry.Symbol))
	}
	return marks, nil
}

func (w *World) readPlacement() error {
	names := append(slices.Clone(w.symbols[:w.empty()]), wallKey)
	room := len(w.free)
	if len(w.starts) == 0 {
		if w.starts, room = w.free, room-1; room < 0 {
			return errors.New("grid: no cell to start on: mark one with @")
		}
	}
	for _, name := range slices.Sorted(maps.Keys(w.def.Place)) {
		k, err := lookUp("place", name, names)
		if err != nil {
			return err
		}
		if name == wallKey {
			k = w.wall()
		}
		count := w.def.Place[name]
		if count < 0 {
			return fmt.Errorf("place: %s is %d, and must not be negative", name, count)
		}
		if count > room-len(w.placed) {
			return fmt.Errorf("place: the counts add up to more than the %d empty cells beside the start", room)
		}
		w.placed = append(w.placed, slices.Repeat([]kind{k}, count)...)
	}
	slices.Sort(w.placed)
	return nil
}

func (w *World) readView() error {
	const defaultWindow, smallView, smallCell, largeCell = 7, 4, 8, 16
	d := &w.def
	switch d.View {
	case viewFixed:
		if d.Window != 0 {
			return errors.New(`window needs view = "centred": a fixed view shows the whole map`)
		}
	case viewCentred, "centered":
		d.View, d.Window = viewCentred, cmp.Or(d.Window, defaultWindow)
		if err := limit.Count("window", d.Window, maxSide); err != nil {
			return err
		}
		if d.Window%2 == 0 {
			return fmt.Errorf("window is %d, and must be odd to have a centre", d.Window)
		}
	default:
		return spell.Unknown("view", d.View, []string{viewFixed, viewCentred})
	}
	if width, height, _ := w.View(); max(width, height) <= smallView {
		d.Cell = cmp.Or(d.Cell, largeCell)
	}
	if d.Cell = cmp.Or(d.Cell, smallCell); d.Cell < minCell {
		return fmt.Errorf("cell is %d, and must be at least %d to show an item beside the agent", d.Cell, minCell)
	}
	return cmp.Or(limit.Count("cell", d.Cell, maxCell), limit.Count("the number of pixels in the whole map", len(w.fixed)*d.Cell*d.Cell, maxMapPixels))
}

// lookUp returns the place of a name, written under a key of the file, among the known ones.
func lookUp(key, name string, known []string) (kind, error) {
	i := automaton.IndexOf(known, name)
	if i < 0 {
		return 0, fmt.Errorf("%s: %w", key, spell.Unknown("symbol", name, known))
	}
	return kind(i), nil
}

func checkShare(key string, value float64) error {
	if !(value >= 0 && value <= 1) {
		return fmt.Errorf("%s is %v, and must be from 0 to 1", key, value)
	}
	return nil
}
