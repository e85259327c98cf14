package grid

// hot is the byte that stands for 1 in a one-hot observation.
const hot = 255

func (w *World) position(cell int32) (x, y int) { return int(cell) % w.width, int(cell) / w.width }

// offsets returns how many values the offset between two cells can take on an axis of n cells.
func (w *World) offsets(n int) int {
	if w.def.Wrap {
		return n
	}
	return 2*n - 1
}

// CoordsSize returns the number of bytes that [Walk.Coords] writes.
func (w *World) CoordsSize() int {
	return w.width + w.height + len(w.placed)*(w.offsets(w.width)+w.offsets(w.height))
}

// Coords writes the agent's x and y, each one-hot as 0 and 255. Then, for each thing placed at
// random, it writes its x and y relative to the agent in the same way. A consumed item is all zeros.
func (w *Walk) Coords(obs []byte) {
	l := &w.layout
	clear(obs)
	x, y := l.position(l.agent)
	obs[x], obs[l.width+y] = hot, hot
	obs = obs[l.width+l.height:]
	across, down := l.offsets(l.width), l.offsets(l.height)
	for _, cell := range l.items {
		if l.kinds[cell] != l.empty() {
			itemX, itemY := l.position(cell)
			obs[(itemX-x+across)%across], obs[across+(itemY-y+down)%down] = hot, hot
		}
		obs = obs[across+down:]
	}
}
