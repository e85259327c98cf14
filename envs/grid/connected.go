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
