package spaces

import (
	"errors"
	"math"
)

// This file serves frames that are already laid out as converted ones are: recordings, and images.

// numbers are Values in a list.
type numbers []float64

func (n numbers) Float(i int) float64 { return n[i] }

// value undoes level, exactly for an element that is an integer with at most 256 values.
func (p *Part) value(i int, level byte) float64 {
	low, span, _ := p.Scale(i)
	x := low + span*float64(level)/topByte
	if p.IsFloat() {
		return x
	}
	return math.Round(x)
}

// CouldGive reports whether some bytes can be a converted observation. Small integers are spread out, so most bytes are no value's.
func (c *Converter) CouldGive(obs []byte) bool {
	for i := range c.routes {
		r := &c.routes[i]
		if r.toFloats {
			return false
		}
		for value, offset := range r.to {
			if !r.couldGive(value, obs[offset]) {
				return false
			}
		}
	}
	return true
}

func (r *route) couldGive(value int, level byte) bool {
	if r.OneHot {
		return level == 0 || level == topByte
	}
	element := int(r.from[value])
	if _, _, bounded := r.Scale(element); !bounded {
		return true
	}
	again, _ := r.level(element, r.value(element, level))
	return again == level
}

// Rescale is Convert for a byte for each value, which is the environment's own but stands where the converted value does.
func (c *Converter) Rescale(obs, arranged []byte) error {
	parts := make([]Values, len(c.routes))
	for i, r := range c.routes {
		if r.OneHot {
			return errors.New("the flags of a discrete observation are 0 or 255")
		}
		raw := make(Bytes, r.Elements())
		for value, element := range r.from {
			place := r.to[value]
			if r.toFloats {
				place /= floatBytes
			}
			raw[element] = arranged[place]
		}
		parts[i] = raw
	}
	return c.Convert(obs, parts...)
}

// Reversible reports whether Undo can recover every element of an observation, to within rounding.
func (c *Converter) Reversible() bool {
	for i := range c.routes {
		r := &c.routes[i]
		if !r.toFloats && !r.OneHot && r.widest() >= Unbounded {
			return false
		}
	}
	return c.Shrink <= 1
}

// Undo returns the parts that a converted observation came from. The conversion must be Reversible.
func (c *Converter) Undo(obs []byte) (parts []Values) {
	for i := range c.routes {
		r := &c.routes[i]
		part := make(numbers, r.Elements())
		for value, element := range r.from {
			if r.toFloats {
				part[element] = float32s(obs[r.to[value]:]).Float(0)
			} else {
				part[element] = r.value(int(element), obs[r.to[value]])
			}
		}
		if r.OneHot {
			r.readFlags(part, obs)
		}
		parts = append(parts, part)
	}
	return parts
}

func (r *route) readFlags(part numbers, obs []byte) {
	to := r.to
	for element := range part {
		flags := r.Flags(element)
		for flag, offset := range to[:flags] {
			if r.toFloats && float32s(obs[offset:]).Float(0) != 0 || !r.toFloats && obs[offset] != 0 {
				part[element] = r.Low.At(element) + float64(flag)
			}
		}
		to = to[flags:]
	}
}
