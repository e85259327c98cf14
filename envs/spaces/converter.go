package spaces

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"strings"
)

// Values are the elements of one part of an observation, in C order.
type Values interface {
	Float(i int) float64
}

// Bytes are Values that are uint8. They are the fastest to convert.
type Bytes []byte

// Float returns an element.
func (b Bytes) Float(i int) float64 { return float64(b[i]) }

// ErrClipped says that a value was outside its bounds. The observation is still converted, with the nearest bound in its place.
var ErrClipped = errors.New("outside the bounds of its space")

// Converter follows a Conversion. It may be used from several goroutines.
type Converter struct {
	*Conversion
	routes []route
	keeps  bool
}

// route says where the values of a part go.
type route struct {
	*Part
	// to holds the offset in a converted observation of each value. From holds its element, unless the part is one-hot.
	from, to []int32
	toFloats bool
	// levels, if not nil, holds the byte of each uint8 from least to greatest, which are within the bounds.
	levels          *[topByte + 1]byte
	least, greatest byte
}

// Converter prepares the tables that convert observations quickly.
func (c *Conversion) Converter() *Converter {
	layout, converter := c.Layout(), &Converter{Conversion: c}
	elementBytes := 1
	if c.FloatArray {
		elementBytes = floatBytes
	}
	channel, nextFloat := 0, layout.elements()*elementBytes
	for i := range c.Parts {
		r := route{Part: &c.Parts[i], toFloats: c.FloatArray || !c.Parts[i].InArray}
		height, width, depth := c.sides(r.Part)
		for value := range height * width * depth {
			offset := nextFloat + value*floatBytes
			if r.InArray {
				offset = (value/depth*layout.Channels + channel + value%depth) * elementBytes
			}
			r.to = append(r.to, int32(offset))
		}
		if r.InArray {
			channel += depth
		} else {
			nextFloat += depth * floatBytes
		}
		if !r.OneHot {
			r.from = c.Order(r.Part)
			r.tabulate()
		}
		converter.routes = append(converter.routes, r)
	}
	only := &c.Parts[0]
	inOrder := c.Shrink <= 1 && (only.Axes == "" || only.Axes == "hw" || only.Axes == "hwc")
	converter.keeps = len(c.Parts) == 1 && inOrder && !converter.routes[0].toFloats && !only.OneHot && only.Spans(0, topByte)
	return converter
}

// Order returns the elements of a part in the order in which a converted observation holds them.
func (c *Conversion) Order(p *Part) (order []int32) {
	if p.Axes == "" {
		for i := range p.Elements() {
			order = append(order, int32(i))
		}
		return order
	}
	stride := func(axis rune) int { return product(p.Shape[strings.IndexRune(p.Axes, axis)+1:]) }
	step, frames, channels := max(c.Shrink, 1), p.Side('t'), p.Side('c')
	down, across, later, deeper := stride('h'), stride('w'), stride('t'), stride('c')
	height, width, _ := c.sides(p)
	for pixel := range height * width {
		first := step * (pixel/width*down + pixel%width*across)
		for depth := range frames * channels {
			order = append(order, int32(first+depth/channels*later+depth%channels*deeper))
		}
	}
	return order
}

func (r *route) tabulate() {
	if r.toFloats || len(r.Low) > 1 || len(r.High) > 1 || r.Low[0] > topByte || r.High[0] < 0 {
		return
	}
	r.levels = new([topByte + 1]byte)
	r.least, r.greatest = byte(math.Ceil(max(r.Low[0], 0))), byte(min(r.High[0], topByte))
	for x := range r.levels {
		r.levels[x], _ = r.level(0, float64(x))
	}
}

// Scale returns what places the element i between 0 and 1, as (x − low) / span. An element that lacks a bound is squashed instead.
func (p *Part) Scale(i int) (low, span float64, bounded bool) {
	const leastSpan = 1e-30
	low, high := p.Low.At(i), p.High.At(i)
	if low <= -Unbounded || high >= Unbounded {
		return 0, 1, false
	}
	return low, max(high-low, leastSpan), true
}

// level returns the byte for a value of the element i, and whether that value is within the bounds.
func (p *Part) level(i int, x float64) (level byte, within bool) {
	// A smaller excess than this is close to what rounding loses anyway.
	const tolerance = 0.01
	low, span, bounded := p.Scale(i)
	share := (x - low) / span
	if !bounded {
		share = 0.5 + 0.5*x/(1+math.Abs(x))
	}
	return byte(math.RoundToEven(topByte * min(max(share, 0), 1))), share >= -tolerance && share <= 1+tolerance
}

// Keeps reports whether an observation that is given as Bytes is already converted.
func (c *Converter) Keeps() bool { return c.keeps }

// Convert fills obs with an observation, given the values of each of its parts. See also [ErrClipped].
func (c *Converter) Convert(obs []byte, parts ...Values) (clipped error) {
	if raw, ok := parts[0].(Bytes); ok && c.keeps {
		copy(obs, raw)
		return nil
	}
	for i := range c.routes {
		err := c.routes[i].convert(obs, parts[i])
		if errors.Is(err, ErrClipped) {
			clipped = err
		} else if err != nil {
			return err
		}
	}
	return clipped
}

func (r *route) convert(obs []byte, values Values) (clipped error) {
	if r.OneHot {
		return r.setFlags(obs, values)
	}
	raw, areBytes := values.(Bytes)
	for i, element := range r.from {
		if areBytes && r.levels != nil && raw[element] >= r.least && raw[element] <= r.greatest {
			obs[r.to[i]] = r.levels[raw[element]]
			continue
		}
		x := values.Float(int(element))
		if math.IsNaN(x) || math.Abs(x) > math.MaxFloat32 {
			return fmt.Errorf("an observation holds a NaN or an infinity: %v", float32(x))
		}
		if r.toFloats {
			putFloat(obs[r.to[i]:], x)
			continue
		}
		level, within := r.level(int(element), x)
		obs[r.to[i]] = level
		if !within && clipped == nil {
			clipped = fmt.Errorf("an observation holds %v, which is %w, %v to %v", float32(x), ErrClipped, r.Low.At(int(element)), r.High.At(int(element)))
		}
	}
	return clipped
}

func (r *route) setFlags(obs []byte, values Values) error {
	to := r.to
	for element := range r.Elements() {
		x, low, high := values.Float(element), r.Low.At(element), r.High.At(element)
		if x < low || x > high || x != math.Trunc(x) {
			return fmt.Errorf("an observation is %v, which is not in its space: the whole numbers from %v to %v", x, low, high)
		}
		flags := r.Flags(element)
		for flag, offset := range to[:flags] {
			set := 0.0
			if flag == int(x-low) {
				set = 1
			}
			if r.toFloats {
				putFloat(obs[offset:], set)
			} else {
				obs[offset] = byte(set * topByte)
			}
		}
		to = to[flags:]
	}
	return nil
}

func putFloat(to []byte, x float64) { binary.LittleEndian.PutUint32(to, math.Float32bits(float32(x))) }
