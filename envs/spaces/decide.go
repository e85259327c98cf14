package spaces

import (
	"fmt"
	"slices"
	"strings"
)

// options are those of the adapter that bear on a conversion.
type options struct {
	Axes   string `json:"axes"`
	Bytes  bool   `json:"bytes"`
	Shrink int    `json:"shrink"`
}

// flat is the value of options.Axes that takes nothing for a picture.
const flat = "flat"

// leaf is a part whose place is yet to be decided. Only a Box may be a picture.
type leaf struct {
	Part
	isBox bool
}

// decide puts the largest picture in the array, with any others of its size. With no picture the array holds everything, if bytes can.
func decide(leaves []leaf, o options) (c *Conversion, warnings []string, err error) {
	c = &Conversion{}
	var largest [2]int
	for _, l := range leaves {
		if l.isBox && (!o.Bytes || len(l.Keys) == 0) {
			var warning string
			l.Axes, warning = l.pictureAxes(o.Axes)
			if warning != "" {
				warnings = append(warnings, warning)
			}
		}
		if size := l.pictureSize(); size[0]*size[1] > largest[0]*largest[1] {
			largest = size
		}
		c.Parts = append(c.Parts, l.Part)
	}
	hasPicture := largest != [2]int{}
	if o.Axes != "" && o.Axes != flat && !hasPicture {
		return nil, nil, fmt.Errorf("--axes %s: nothing in the observation has %d axes", o.Axes, len(o.Axes))
	}
	inBytes := o.Bytes || !slices.ContainsFunc(c.Parts, func(p Part) bool { return p.pictureSize() == largest && !p.fitsBytes() })
	for i := range c.Parts {
		part := &c.Parts[i]
		part.InArray = part.pictureSize() == largest && (hasPicture || inBytes)
		if !part.InArray {
			part.Axes = ""
		} else if part.Text {
			return nil, nil, fmt.Errorf("--bytes cannot hold the text in %s: leave it out, or choose an entry with --key", c.Name("observation", i))
		}
	}
	c.FloatArray = hasPicture && !inBytes
	if hasPicture && o.Shrink > 1 {
		c.Shrink = o.Shrink
	}
	return c, warnings, c.check()
}

// pictureSize is zero for a part that is no picture.
func (p *Part) pictureSize() [2]int {
	if p.Axes == "" {
		return [2]int{}
	}
	return [2]int{p.Side('h'), p.Side('w')}
}

// fitsBytes reports whether a byte tells all the values of an element apart.
func (p *Part) fitsBytes() bool { return p.OneHot || !p.IsFloat() && p.widest() <= topByte }

func areAxes(axes string) bool {
	letters := []byte(axes)
	slices.Sort(letters)
	return slices.Contains([]string{"hw", "chw", "htw", "chtw"}, string(letters))
}

func (p *Part) pictureAxes(given string) (axes, warning string) {
	switch {
	case given == flat, given != "" && len(given) != len(p.Shape):
		return "", ""
	case given != "":
		return given, ""
	case len(p.Shape) == 2 && p.DType == "uint8":
		return "hw", ""
	}
	axes, other := guessAxes(p.Shape)
	if other != "" {
		warning = fmt.Sprintf("taking the axes of %s for %s: give --axes %s or --axes %s to settle it", Describe(p.Shape), axes, axes, other)
	}
	return axes, warning
}

// guessAxes names three or four axes. If the shape leaves them in doubt, it also returns the other choice.
func guessAxes(shape []int) (axes, other string) {
	// A picture has up to four channels unless it is square, as planes of features usually are.
	const usualChannels = 4
	if len(shape) != 3 && len(shape) != 4 {
		return "", ""
	}
	stacked := strings.Repeat("t", len(shape)-3)
	first, middle, last := shape[len(stacked)], shape[len(stacked)+1], shape[len(stacked)+2]
	switch {
	case last <= usualChannels || first == middle:
		return stacked + "hwc", ""
	case first <= usualChannels || middle == last:
		return stacked + "chw", ""
	case first < last:
		return stacked + "chw", stacked + "hwc"
	}
	return stacked + "hwc", stacked + "chw"
}

const (
	// leastTopPixel tells pictures of bytes, whose brightest value is at least this, from those of small codes or standardised pixels.
	leastTopPixel = 32
	// leastTopByte does the same for vectors, which are less often bytes: one must reach the upper half of a byte's range.
	leastTopByte = 128
)

// Seen describes the values in a file.
type Seen struct {
	Least, Greatest float64
	// Whole says that none has a fraction.
	Whole bool
}

// OfData returns the conversion of frames in a file, which has no bounds to go by. It follows from the values alone, so equal
// values are read alike in any dtype.
//
// A picture from 0 to 1 or from 0 to 255 becomes bytes, as does a vector of whole numbers that fill a byte's range.
// Anything else stays floats, since later frames may go beyond this file's range.
func OfData(shape []int, dtype string, seen Seen) (*Conversion, error) {
	part := Part{Shape: slices.Clone(shape), DType: dtype, Low: Repeated{seen.Least}, High: Repeated{seen.Greatest}, InArray: true}
	axes, other := guessAxes(shape)
	switch {
	case len(shape) == 2:
		part.Axes = "hw"
	case strings.HasSuffix(other, "c"):
		part.Axes = other // A file has no option to settle it, and its channels are meant to come last.
	default:
		part.Axes = axes
	}
	isPicture := part.Side('h')*part.Side('w') > 1
	withinBytes := seen.Least >= 0 && seen.Greatest <= topByte
	inBytes := true
	switch {
	case withinBytes && isPicture && seen.Greatest <= 1:
		part.Low, part.High = Repeated{0}, Repeated{1}
	case withinBytes && isPicture && seen.Greatest >= leastTopPixel, withinBytes && seen.Whole && seen.Greatest >= leastTopByte:
		part.Low, part.High = Repeated{0}, Repeated{topByte}
	default:
		inBytes = false
	}
	c := &Conversion{Parts: []Part{part}, FloatArray: !inBytes}
	return c, c.check()
}

// Identity returns the conversion of observations that already have a layout.
func Identity(l Layout) *Conversion {
	c := &Conversion{FloatArray: l.FloatArray}
	floats := Part{DType: "float32", Low: Repeated{-Unbounded}, High: Repeated{Unbounded}}
	if l.elements() > 0 {
		array := Part{DType: "uint8", Low: Repeated{0}, High: Repeated{topByte}}
		if l.FloatArray {
			array = floats
		}
		array.InArray, array.Shape = true, []int{l.Channels}
		if l.Height*l.Width > 1 {
			array.Shape, array.Axes = []int{l.Height, l.Width, l.Channels}, "hwc"
		}
		c.Parts = append(c.Parts, array)
	}
	if l.Floats > 0 {
		floats.Shape = []int{l.Floats}
		c.Parts = append(c.Parts, floats)
	}
	return c
}
