// Package spaces converts an environment's own observations to those that a learner reads, and a learner's actions to the
// environment's own.
//
// A [Conversion] is decided once, by [Parse] from Gymnasium's spaces or by [OfData] from a file's values, and is stored with the run.
// Training, files of data, labelled frames, a loaded agent and an exported graph then all follow it.
package spaces

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Conversion says how the parts of an observation become an array of height × width × channels, and then further floats.
// It is never changed once it is made.
type Conversion struct {
	Parts []Part `json:"parts"`
	// FloatArray says that the array holds its parts' values as they are. Otherwise it holds bytes, scaled from their bounds.
	FloatArray bool `json:"float_array,omitempty"`
	// Shrink, if above 1, keeps only every so many rows and columns of a picture.
	Shrink int `json:"shrink,omitempty"`
	// Action is nil for a file of data.
	Action *Action `json:"action,omitempty"`
}

// Part is one array of an observation.
type Part struct {
	// Keys lead to the part in a Dict or a Tuple.
	Keys  []any `json:"keys,omitempty"`
	Shape []int `json:"shape,omitempty"`
	// DType is NumPy's name for the type of an element.
	DType string `json:"dtype"`
	// Low and High bound the elements.
	Low  Repeated `json:"low"`
	High Repeated `json:"high"`
	// OneHot says that each element becomes a flag for each whole number within its bounds.
	OneHot bool `json:"one_hot,omitempty"`
	// Text says that the elements are the adapter's encoding of a string.
	Text bool `json:"text,omitempty"`
	// Axes names the axes of a picture, from h, w, t and c. It is "" for a part that is flattened.
	Axes string `json:"axes,omitempty"`
	// InArray says that the part goes in the array, and not among the further floats.
	InArray bool `json:"in_array,omitempty"`
}

// Repeated gives a number for each element of an array, by repeating a list.
type Repeated []float64

// At returns the number for the element i, counted in C order.
func (r Repeated) At(i int) float64 { return r[i%len(r)] }

// Unbounded stands for an infinite bound, which JSON cannot hold. Some spaces write the largest float32 for infinity too.
const Unbounded = 1e30

const (
	// mostElements bounds a part at a 4K picture in colour, which Shrink may still make small enough to learn from.
	mostElements = 1 << 25
	// mostValues bounds a converted observation, as package envs does.
	mostValues = 4 << 20
	floatBytes = 4
	topByte    = 255
)

// Layout is the shape of a converted observation. Its fields are those of an envs.Spec.
type Layout struct {
	Height, Width, Channels int
	FloatArray              bool
	Floats                  int
}

func (l Layout) elements() int { return l.Height * l.Width * l.Channels }

// Layout returns the shape of what the conversion gives.
func (c *Conversion) Layout() (l Layout) {
	for i := range c.Parts {
		part := &c.Parts[i]
		if !part.InArray {
			l.Floats += part.values()
			continue
		}
		height, width, depth := c.sides(part)
		l.Height, l.Width, l.FloatArray = height, width, c.FloatArray
		l.Channels += depth
	}
	return l
}

// sides returns the shape that a part has in the array.
func (c *Conversion) sides(p *Part) (height, width, depth int) {
	if p.Axes == "" {
		return 1, 1, p.values()
	}
	step := max(c.Shrink, 1)
	return (p.Side('h')-1)/step + 1, (p.Side('w')-1)/step + 1, p.Side('t') * p.Side('c')
}

// Side returns the length of a picture's axis, which is 1 if it lacks that axis.
func (p *Part) Side(axis rune) int {
	if at := strings.IndexRune(p.Axes, axis); at >= 0 {
		return p.Shape[at]
	}
	return 1
}

// Elements returns the number that the part has before it is converted.
func (p *Part) Elements() int { return product(p.Shape) }

// values returns the number that a part becomes, unless it is shrunk.
func (p *Part) values() (total int) {
	if !p.OneHot {
		return p.Elements()
	}
	for i := range p.Elements() {
		total += p.Flags(i)
	}
	return total
}

// Flags returns how many the element i of a OneHot part becomes.
func (p *Part) Flags(i int) int { return int(p.High.At(i)-p.Low.At(i)) + 1 }

// IsFloat reports whether the part's DType is one of floats.
func (p *Part) IsFloat() bool { return strings.HasPrefix(p.DType, "float") }

// Spans reports whether every element has the same two bounds.
func (p *Part) Spans(low, high float64) bool {
	return slices.Equal(p.Low, Repeated{low}) && slices.Equal(p.High, Repeated{high})
}

// Name returns the name of a part in a file or a graph: a base and, if there are several parts, its keys after slashes.
func (c *Conversion) Name(base string, part int) string {
	if len(c.Parts) > 1 {
		for _, key := range c.Parts[part].Keys {
			base += fmt.Sprint("/", key)
		}
	}
	return base
}

// Same reports whether two conversions treat observations alike.
func (c *Conversion) Same(other *Conversion) bool {
	if c == nil || other == nil {
		return c == other
	}
	encode := func(c Conversion) []byte {
		c.Action = nil
		text, _ := json.Marshal(c) // Its bounds are finite, and its keys came from JSON.
		return text
	}
	return bytes.Equal(encode(*c), encode(*other))
}

// UnmarshalJSON refuses a conversion that could not be followed.
func (c *Conversion) UnmarshalJSON(data []byte) error {
	type plain Conversion
	if err := json.Unmarshal(data, (*plain)(c)); err != nil {
		return err
	}
	return c.check()
}

func (c *Conversion) check() error {
	if len(c.Parts) == 0 {
		return errors.New("an observation has no parts")
	}
	var arraySides [2]int
	for i := range c.Parts {
		part := &c.Parts[i]
		if err := part.check(); err != nil {
			return err
		}
		if !part.InArray {
			continue
		}
		height, width, _ := c.sides(part)
		if arraySides != [2]int{} && arraySides != [2]int{height, width} {
			return errors.New("the pictures of an observation's array differ in size")
		}
		arraySides = [2]int{height, width}
	}
	layout := c.Layout()
	if total := layout.elements() + layout.Floats; total > mostValues {
		return fmt.Errorf("an observation becomes %d values, and the limit is %d", total, mostValues)
	}
	if c.Action != nil {
		return c.Action.check()
	}
	return nil
}

func (p *Part) check() error {
	if err := checkBox(p.Shape, p.Low, p.High); err != nil {
		return fmt.Errorf("an observation %w", err)
	}
	if p.Axes != "" && (!areAxes(p.Axes) || len(p.Axes) != len(p.Shape) || p.OneHot || !p.InArray) {
		return fmt.Errorf("a part of the shape %s cannot have the axes %s", Describe(p.Shape), p.Axes)
	}
	if p.OneHot && p.widest() >= mostValues {
		return fmt.Errorf("a discrete observation has %.0f values, and the limit is %d", p.widest()+1, mostValues)
	}
	return nil
}

// widest returns the greatest distance between an element's bounds.
func (p *Part) widest() (span float64) {
	for i := range p.Elements() {
		span = max(span, p.High.At(i)-p.Low.At(i))
	}
	return span
}

func checkBox(shape []int, low, high Repeated) error {
	if err := checkShape(shape); err != nil {
		return err
	}
	if len(low) == 0 || len(high) == 0 {
		return errors.New("lacks its bounds")
	}
	for i := range product(shape) {
		if low.At(i) > high.At(i) {
			return fmt.Errorf("has the lower bound %v above the upper bound %v", low.At(i), high.At(i))
		}
	}
	return nil
}

func checkShape(shape []int) error {
	elements := 1
	for _, side := range shape {
		if side < 1 || side > mostElements/elements {
			return fmt.Errorf("has the shape %s, and must have from 1 to %d elements", Describe(shape), mostElements)
		}
		elements *= side
	}
	return nil
}

func product(shape []int) int {
	n := 1
	for _, side := range shape {
		n *= side
	}
	return n
}

// Describe writes a shape as NumPy does.
func Describe(shape []int) string {
	if len(shape) == 1 {
		return fmt.Sprintf("(%d,)", shape[0])
	}
	return "(" + strings.ReplaceAll(strings.Trim(fmt.Sprint(shape), "[]"), " ", ", ") + ")"
}
