package grid

import "github.com/nrm/nrm/internal/splitmix"

// Wall is what [Walk.At] returns for a solid wall.
const Wall = -2

// Walk is an agent's walk through a world. The seed and the actions decide all of it.
type Walk struct {
	layout layout
	seed   uint64
	steps  int
}

// NewWalk begins the walk with this seed.
func (w *World) NewWalk(seed uint64) *Walk {
	walk := &Walk{layout: w.newLayout()}
	walk.Reset(seed)
	return walk
}

// Reset begins the walk with another seed.
func (w *Walk) Reset(seed uint64) {
	w.seed, w.steps = seed, 0
	w.layout.draw(seed, splitOf(seed))
}

// Step takes an action, and returns the number of the symbol that it reads.
func (w *Walk) Step(action int) int {
	l := &w.layout
	if slip := l.def.Slip; slip > 0 {
		if stream := newStream(w.seed, forSlip, w.steps); stream.Float64() < slip {
			action = (action + 1 + 2*stream.Below(2)) % actions
		}
	}
	w.steps++
	return int(l.moveTo(l.target(l.agent, action)))
}

// Frame draws what the agent sees: [World.Channels] bytes for each pixel of the world's View, row by row.
func (w *Walk) Frame(frame []byte) {
	var noise splitmix.Stream
	if w.layout.def.Noise > 0 {
		noise = newStream(w.seed, forNoise, w.steps)
	}
	w.layout.painter().frame(frame, &w.layout, noise)
}

// Agent returns the agent's cell.
func (w *Walk) Agent() (x, y int) { return w.layout.position(w.layout.agent) }

// At returns the number of the symbol now on a cell, or Wall.
func (w *Walk) At(x, y int) int {
	l := &w.layout
	if k := l.kinds[y*l.width+x]; k != l.wall() {
		return int(k)
	}
	return Wall
}
