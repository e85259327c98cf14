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
	// Places are in fixed point, which is faster than floats.
	const one = 1 << 16
	stride, lastX, lastY, alongX, alongY := p.Width*p.Channels, (p.Width-1)*one-1, (p.Height-1)*one-1, int(xx*one), int(yx*one)
	for row := range p.Height {
		for c := range p.Channels {
			atX, atY, line := int((left+xy*float32(row))*one), int((top+yy*float32(row))*one), to[row*stride:][:stride]
			for i := c; i < len(line); i, atX, atY = i+p.Channels, atX+alongX, atY+alongY {
				// What lies outside is like the edge.
				x, y := uint(min(max(atX, 0), lastX)), uint(min(max(atY, 0), lastY))
				above, dx, dy := int(y/one)*stride+int(x/one)*p.Channels+c, float32(int(x%one))/one, float32(int(y%one))/one
				a, b, d, e := from[above], from[above+p.Channels], from[above+stride], from[above+stride+p.Channels]
				upper, lower := a+dx*(b-a), d+dx*(e-d)
				line[i] = upper + dy*(lower-upper)
			}
		}
	}
}

// jitter writes arranged pixels moved by up to half a place along each axis. What lies outside is like the edge.
// A convolution makes a thing look the same one place on, and this shows it to the stem at the positions in between.
//
// Half of the frames stay as they are. Where a symbol depends on an exact position, a grounder took twice as long to learn it from moved frames alone.
func (p places) jitter(to, from []float32, rng *rand.Rand) {
	if rng.IntN(2) == 0 {
		copy(to, from)
		return
	}
	down, right := rng.IntN(p.side+1)-p.side/2, rng.IntN(p.side+1)-p.side/2
	height, segment := p.rows*p.side, p.side*p.Channels
	start := func(y, column int) int { return (y/p.side*p.columns+column)*p.placeSize() + y%p.side*segment }
	// A line of the picture has one place of padding at each end.
	line := make([]float32, (p.columns+2)*segment)
	end := len(line) - segment
	for y := range height {
		source := min(max(y-down, 0), height-1)
		for column := range p.columns {
			copy(line[(column+1)*segment:][:segment], from[start(source, column):])
		}
		for i := 0; i < segment; i += p.Channels {
			copy(line[i:][:p.Channels], line[segment:])
			copy(line[end+i:][:p.Channels], line[end-p.Channels:])
		}
		for column := range p.columns {
			copy(to[start(y, column):][:segment], line[(column+1)*segment-right*p.Channels:])
		}
	}
	copy(to[p.pixels():], from[p.pixels():])
}
