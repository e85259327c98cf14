package networks

import (
	"math"
	"math/rand/v2"
)

// The most that Jitter turns a cell, in radians, stretches it, and moves it, as a share of its side.
const jitterTurn, jitterStretch, jitterMove = 0.15, 0.1, 0.07

// Jitter writes a grounder's input turned, stretched and moved a little, as no symbol's look depends on. It needs no label.
func (e *CellEncoder) Jitter(to, from []float32, rng *rand.Rand) {
	w := e.window()
	within := func(limit float64) float64 { return limit * (2*rng.Float64() - 1) }
	sin, cos := math.Sincos(within(jitterTurn))
	wide, high, last := 1+within(jitterStretch), 1+within(jitterStretch), float32(w.Width-1)
	xx, xy, yx, yy := float32(wide*cos), float32(-wide*sin), float32(high*sin), float32(high*cos)
	left, top := last/2*(1-xx-xy)+last*float32(within(jitterMove)), last/2*(1-yx-yy)+last*float32(within(jitterMove))
	for row := range w.Height {
		for column := range w.Width {
			// What lies outside the cell is like its edge.
			x := min(max(left+xx*float32(column)+xy*float32(row), 0), last-1e-3)
			y := min(max(top+yx*float32(column)+yy*float32(row), 0), last-1e-3)
			dx, dy, above := x-float32(int(x)), y-float32(int(y)), from[(int(y)*w.Width+int(x))*w.Channels:]
			below := above[w.Width*w.Channels:]
			for c := range w.Channels {
				upper, lower := above[c]+dx*(above[c+w.Channels]-above[c]), below[c]+dx*(below[c+w.Channels]-below[c])
				to[(row*w.Width+column)*w.Channels+c] = upper + dy*(lower-upper)
			}
		}
	}
}
