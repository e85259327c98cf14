package grid

import (
	"errors"
	"slices"

	"github.com/nrm/nrm/internal/splitmix"
)

// A connected world must allow 1 placement in 1,000, or else a reset would take too long.
// On a large map fewer are tried: as many as make mostTriedCells.
const (
	leastConnected = 8
	mostTried      = 1000 * leastConnected
	mostTriedCells = 64 << 20
)

// flooder is the memory of a test of whether a layout is connected.
type flooder struct {
	reached []bool
	queue   []int32
}

// connects reports whether each cell that is no wall can be reached from a start over empty cells alone.
func (f *flooder) connects(w *World, kinds []kind, start int32) bool {
	f.reached = slices.Grow(f.reached[:0], len(kinds))[:len(kinds)]
	clear(f.reached)
	f.reached[start], f.queue = true, append(f.queue[:0], start)
	for head, empty := 0, w.empty(); head < len(f.queue); head++ {
		for _, to := range w.next[f.queue[head]] {
			if !f.reached[to] && kinds[to] == empty {
				f.queue = append(f.queue, to)
			}
			f.reached[to] = true
		}
	}
	for cell, reached := range f.reached {
		if !reached && kinds[cell] != w.wall() {
			return false
		}
	}
	return true
}

// checkConnected makes sure that drawing a layout again and again soon ends.
func (w *World) checkConnected() error {
	if !w.def.Connected {
		return nil
	}
	l, stream, found := w.newLayout(), splitmix.Stream(0), 0
	for range min(mostTried, mostTriedCells/len(w.fixed)) {
		if l.place(&stream) {
			found++
		}
		if found == leastConnected {
			return nil
		}
	}
	return errors.New("connected: hardly any layout lets each cell be reached without crossing a symbol: place fewer things, or open the map")
}

// mostFloods bounds the search of completes. It is some milliseconds on a small map.
const mostFloods = 20_000

// completes reports whether the things still to be placed fit on the unmarked cells so that the world allows the layout.
// Past mostFloods it says that they do.
func (e *episodes) completes(marks []mark) bool {
	w := e.w
	if !w.def.Connected {
		return true
	}
	kinds, walls, items := slices.Clone(w.fixed), e.copies[w.wall()], len(w.placed)-e.copies[w.wall()]
	for _, m := range marks {
		switch kinds[m.cell()] = m.kind(); {
		case !e.isFree[m.cell()] || m.kind() == w.empty():
		case m.kind() == w.wall():
			walls--
		default:
			items--
		}
	}
	open := slices.DeleteFunc(slices.Clone(w.free), func(cell int32) bool { _, marked := findMark(marks, cell); return marked })
	var f flooder
	floods := 0
	// Walls go first. After them, a layout that is cut stays so whatever is added, and any empty cell serves as its start.
	var place func(from, walls, items int) bool
	place = func(from, walls, items int) bool {
		if floods++; floods > mostFloods {
			return true
		}
		if start := slices.Index(kinds, w.empty()); walls == 0 && !f.connects(w, kinds, int32(start)) {
			return false
		} else if walls+items == 0 {
			return true
		}
		for i := from; i < len(open); i++ {
			if kinds[open[i]] != w.empty() {
				continue
			}
			var fits bool
			if kinds[open[i]] = w.wall(); walls > 1 {
				fits = place(i+1, walls-1, items)
			} else if walls == 1 {
				fits = place(0, 0, items)
			} else {
				kinds[open[i]] = 0 // Every symbol is in the way alike.
				fits = place(i+1, 0, items-1)
			}
			if kinds[open[i]] = w.empty(); fits {
				return true
			}
		}
		return false
	}
	return place(0, walls, items)
}
