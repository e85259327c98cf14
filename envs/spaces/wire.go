package spaces

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"
)

// In version 3 of the protocol, a part of an observation is one of these letters, and then its elements in that type.
const byteTag, float32Tag, float64Tag = 'B', 'f', 'd'

// exactIntegers is the greatest number up to which float32 holds every integer.
const exactIntegers = 1 << 24

type float32s []byte

func (f float32s) Float(i int) float64 {
	return float64(math.Float32frombits(binary.LittleEndian.Uint32(f[4*i:])))
}

type float64s []byte

func (f float64s) Float(i int) float64 {
	return math.Float64frombits(binary.LittleEndian.Uint64(f[8*i:]))
}

// MostSent returns the most bytes that an observation can take in the protocol.
func (c *Conversion) MostSent() (total int) {
	for i := range c.Parts {
		total += 1 + 8*c.Parts[i].Elements()
	}
	return total
}

// Thinned spares a program the sending of pixels that Shrink drops. It returns the conversion of observations that come without
// them, and for each part the stride to take along each axis. The strides are nil if nothing is dropped.
func (c *Conversion) Thinned() (thinned *Conversion, strides [][]int) {
	if c.Shrink <= 1 {
		return c, nil
	}
	thinned = &Conversion{FloatArray: c.FloatArray, Action: c.Action}
	for _, part := range c.Parts {
		steps := slices.Repeat([]int{1}, len(part.Shape))
		for axis, letter := range part.Axes {
			if letter == 'h' || letter == 'w' {
				steps[axis] = c.Shrink
			}
		}
		thinned.Parts, strides = append(thinned.Parts, part.thinned(steps)), append(strides, steps)
	}
	return thinned, strides
}

func (p Part) thinned(strides []int) Part {
	kept, shape := []int{0}, slices.Clone(p.Shape)
	for axis, side := range p.Shape {
		var within []int
		for _, outer := range kept {
			for i := 0; i < side; i += strides[axis] {
				within = append(within, outer*side+i)
			}
		}
		shape[axis], kept = len(within)/len(kept), within
	}
	var low, high []float64
	for _, element := range kept {
		low, high = append(low, p.Low.At(element)), append(high, p.High.At(element))
	}
	p.Shape, p.Low, p.High = shape, shortest(low), shortest(high)
	return p
}

// Receive converts the observation at the start of what a program sent, and returns the rest. See also [ErrClipped].
func (c *Converter) Receive(obs, sent []byte) (rest []byte, err error) {
	parts := make([]Values, len(c.routes))
	for i := range c.routes {
		parts[i], sent, err = c.routes[i].receive(sent)
		if err != nil {
			return nil, err
		}
	}
	return sent, c.Convert(obs, parts...)
}

func (r *route) receive(sent []byte) (values Values, rest []byte, err error) {
	if len(sent) == 0 {
		return nil, nil, errors.New("wrong shape: a part of an observation is missing")
	}
	tag, data, size := sent[0], sent[1:], r.Elements()
	switch tag {
	case byteTag:
		values = Bytes(data)
	case float32Tag:
		values, size = float32s(data), 4*size
	case float64Tag:
		values, size = float64s(data), 8*size
	default:
		return nil, nil, fmt.Errorf("a part of an observation starts with %q, and must start with B, f or d", tag)
	}
	if len(data) < size {
		return nil, nil, fmt.Errorf("wrong shape: a part of the shape %s takes %d bytes, and %d came", Describe(r.Shape), size, len(data))
	}
	if tag != byteTag && r.toFloats && !r.IsFloat() && !r.OneHot {
		err = checkExact(values, r.Elements())
	}
	return values, data[size:], err
}

func checkExact(values Values, elements int) error {
	for i := range elements {
		if math.Abs(values.Float(i)) > exactIntegers {
			return fmt.Errorf("an observation holds an integer past %d, where float32 confuses neighbours: subtract an offset, or split it into digits", exactIntegers)
		}
	}
	return nil
}
