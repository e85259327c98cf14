package grid

import (
	"github.com/nrm/nrm/internal/splitmix"
)

// The uses of randomness in an episode.
const (
	forLayout = iota
	forSlip
	forNoise
	forProbe
	uses
)

// newStream returns the stream for one use at one step of the episode with this seed.
func newStream(seed uint64, use, step int) splitmix.Stream {
	return splitmix.Stream(splitmix.Mix(splitmix.Mix(seed) ^ uint64(step*uses+use)))
}

// layout is a world as it stands at one moment of an episode.
type layout struct {
	*World
	kinds     []kind
	looks     []int32 // which of its kind's looks each cell has
	items     []int32 // the cell of each thing placed at random
	agent     int32
	agentLook uint8
	split     split
	flooder   flooder
}

func (w *World) newLayout() layout {
	return layout{World: w, kinds: make([]kind, len(w.fixed)), looks: make([]int32, len(w.fixed)), items: make([]int32, len(w.placed))}
}

// draw sets up the start of the episode with this seed, which shows one split of any data set.
func (l *layout) draw(seed uint64, part split) {
	stream := newStream(seed, forLayout, 0)
	for allowed := false; !allowed; {
		allowed = l.place(&stream)
	}
	l.split, l.agentLook = part, uint8(stream.Below(len(l.def.Sprites[l.wall()+1])))
	if l.hasManyLooks() {
		for cell, k := range l.kinds {
			l.looks[cell] = int32(stream.Below(l.lookCount(k, part)))
		}
	}
}

// place puts the agent and the things on the map, and reports whether the world allows that layout.
func (l *layout) place(stream *splitmix.Stream) bool {
	copy(l.kinds, l.fixed)
	l.agent = l.starts[stream.Below(len(l.starts))]
	for i, k := range l.placed {
		cell := l.agent
		for cell == l.agent || l.kinds[cell] != l.empty() {
			cell = l.free[stream.Below(len(l.free))]
		}
		l.kinds[cell], l.items[i] = k, cell
	}
	return !l.def.Connected || l.flooder.connects(l.World, l.kinds, l.agent)
}

// target returns where a move from a cell leads.
func (l *layout) target(cell int32, action int) int32 {
	if to := l.next[cell][action]; l.kinds[to] != l.wall() {
		return to
	}
	return cell
}

// moveTo puts the agent on a cell and returns what it reads there. A consumed
// item goes only now, so that the frame of the step that read it still showed it.
func (l *layout) moveTo(cell int32) kind {
	if l.consumed[l.kinds[l.agent]] {
		l.kinds[l.agent], l.looks[l.agent] = l.empty(), 0
	}
	l.agent = cell
	return l.kinds[cell]
}
