package automaton

import "math"

// wide is a probability too small for a float64: mantissa × 2^(−wideBits × shifts).
//
// Rescaling each step of the forward algorithm as a whole is not enough. Over a
// long episode one state can fall 10^−308 behind the rest, and then turn out to
// be the only one that fits. Logarithms would keep it, at an exp and a log per arc.
type wide struct {
	mantissa float64
	shifts   int
}

const (
	wideBits = 256
	wideUnit = 0x1p-256
)

func (w wide) times(x float64) wide {
	w.mantissa *= x
	for w.mantissa < wideUnit && w.mantissa > 0 {
		w.mantissa /= wideUnit
		w.shifts++
	}
	return w
}

func (w *wide) add(v wide) {
	switch {
	case v.shifts == w.shifts:
		w.mantissa += v.mantissa
	case v.mantissa == 0:
	case w.mantissa == 0:
		*w = v
	case v.shifts > w.shifts:
		w.mantissa += math.Ldexp(v.mantissa, wideBits*(w.shifts-v.shifts))
	default:
		*w = wide{v.mantissa + math.Ldexp(w.mantissa, wideBits*(v.shifts-w.shifts)), v.shifts}
	}
}

func (w wide) log() float64 { return math.Log(w.mantissa) - wideBits*math.Ln2*float64(w.shifts) }

// share returns a × b / total.
func share(a, b, total wide) float64 {
	x := a.mantissa * b.mantissa / total.mantissa
	if shifts := total.shifts - a.shifts - b.shifts; shifts != 0 {
		return math.Ldexp(x, wideBits*shifts)
	}
	return x
}

// one is the probability of what is certain.
var one = wide{mantissa: 1}

// negated returns 1 − w, but never 0, so that it can be divided out again.
func (w wide) negated() float64 { return max(1-share(w, one, one), 1e-15) }
