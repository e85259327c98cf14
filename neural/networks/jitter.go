package networks

import (
	"math"
	"math/rand/v2"
)

// The most that jitter turns a cell, in radians, stretches it, and moves it, as a share of its side.
const jitterTurn, jitterStretch, jitterMove = 0.15, 0.1, 0.07

// jitter writes a grounder's input turned, stretched and moved a little, as no symbol's look depends on. It needs no label.
func (p picture) jitter(to, from []float32, rng *rand.Rand) {
	within := func(limit float64) float64 { return limit * (2*rng.Float64() - 1) }
	sin, cos := math.Sincos(within(jitterTurn))
	wide, high, right, bottom := 1+within(jitterStretch), 1+within(jitterStretch), float32(p.Width-1), float32(p.Height-1)
	xx, xy, yx, yy := float32(wide*cos), float32(-wide*sin), float32(high*sin), float32(high*cos)
	left, top := (right*(1-xx)-bottom*xy)/2+right*float32(within(jitterMove)), (bottom*(1-yy)-right*yx)/2+bottom*float32(within(jitterMove))
	for row := range p.Height {
		for column := range p.Width {
			// What lies outside is like the edge.
			x := clamp(left+xx*float32(column)+xy*float32(row), right-1e-3)
			y := clamp(top+yx*float32(column)+yy*float32(row), bottom-1e-3)
			dx, dy, above := x-float32(int(x)), y-float32(int(y)), from[(int(y)*p.Width+int(x))*p.Channels:]
			below := above[p.Width*p.Channels:]
			for c := range p.Channels {
				upper, lower := above[c]+dx*(above[c+p.Channels]-above[c]), below[c]+dx*(below[c+p.Channels]-below[c])
				to[(row*p.Width+column)*p.Channels+c] = upper + dy*(lower-upper)
			}
		}
	}
}

// clamp is far faster than min and max, which must mind NaN and −0.
func clamp(x, most float32) float32 {
	if x < 0 {
		return 0
	} else if x > most {
		return most
	}
	return x
}
