package spaces

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
)

// textFloats is the length of the adapter's encoding of a string.
const textFloats = 32

// space is a Gymnasium space as the adapter writes it.
type space struct {
	Type string `json:"type"`
	// Spaces holds those of a Tuple, or the pairs of key and space of a Dict.
	Spaces []json.RawMessage `json:"spaces"`
	Shape  []int             `json:"shape"`
	DType  string            `json:"dtype"`
	// These are numbers or nested lists, which NumPy would broadcast.
	Low   any `json:"low"`
	High  any `json:"high"`
	N     any `json:"n"`
	NVec  any `json:"nvec"`
	Start any `json:"start"`
}

// stringOrInfinity finds the infinities that Python writes, which are no JSON.
var stringOrInfinity = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|Infinity`)

// Parse decides the conversion for an environment's spaces and the adapter's options, given as the protocol's "spaces".
// The warnings are for whoever wrote the environment.
func Parse(text string) (c *Conversion, warnings []string, err error) {
	text = stringOrInfinity.ReplaceAllStringFunc(text, func(match string) string {
		if match[0] == '"' {
			return match
		}
		return fmt.Sprint(Unbounded)
	})
	var written struct {
		Observations space   `json:"observations"`
		Actions      space   `json:"actions"`
		Options      options `json:"options"`
	}
	if err := json.Unmarshal([]byte(text), &written); err != nil {
		return nil, nil, fmt.Errorf("its spaces cannot be read: %w", err)
	}
	if axes := written.Options.Axes; axes != "" && axes != flat && !areAxes(axes) {
		return nil, nil, fmt.Errorf("--axes %s: give h and w, and c or t or both, in the order of the picture's axes; or flat", axes)
	}
	leaves, err := written.Observations.leaves("an observation", nil)
	if err != nil {
		return nil, nil, err
	}
	c, warnings, err = decide(leaves, written.Options)
	if err != nil {
		return nil, nil, err
	}
	action, bounded, err := written.Actions.action()
	if err != nil {
		return nil, nil, err
	}
	if !bounded {
		warnings = append(warnings, "an action with no bounds gets values from -1 to 1, and one with a single bound those within 2 of it: bound the Box for others")
	}
	c.Action = action
	return c, warnings, nil
}

// leaves returns the spaces within s that are no Dict or Tuple, in order. What names a point of s, for messages.
func (s *space) leaves(what string, keys []any) (all []leaf, err error) {
	if slices.Contains(s.Shape, 0) {
		return nil, nil
	}
	if s.Type != "Dict" && s.Type != "Tuple" {
		part, err := s.part()
		if err != nil {
			return nil, fmt.Errorf("%s %w", what, err)
		}
		part.Keys = keys
		return []leaf{{part, s.Type == "Box"}}, nil
	}
	for i, entry := range s.Spaces {
		var key any = float64(i) // As JSON gives a number.
		var inner space
		if s.Type == "Dict" {
			err = json.Unmarshal(entry, &[]any{&key, &inner})
		} else {
			err = json.Unmarshal(entry, &inner)
		}
		if err != nil {
			return nil, fmt.Errorf("its spaces cannot be read: %w", err)
		}
		within, err := inner.leaves(what, append(slices.Clone(keys), key))
		if err != nil {
			return nil, err
		}
		all = append(all, within...)
	}
	return all, nil
}

func (s *space) part() (p Part, err error) {
	low, high := s.Low, s.High
	switch s.Type {
	case "Box":
		p = Part{Shape: s.Shape, DType: s.DType}
	case "Text":
		p, low, high = Part{Shape: []int{textFloats}, DType: "float32", Text: true}, -Unbounded, Unbounded
	case "MultiBinary":
		p, low, high = Part{DType: "int8"}, 0.0, 1.0
		_, sides := flatten(s.N)
		for _, side := range sides {
			p.Shape = append(p.Shape, int(side))
		}
	case "Discrete", "MultiDiscrete":
		return s.discrete()
	default:
		return p, fmt.Errorf("has a space of the unknown type %q", s.Type)
	}
	if err := checkShape(p.Shape); err != nil {
		return p, err
	}
	p.Low, p.High = shortest(broadcast(low, p.Shape)), shortest(broadcast(high, p.Shape))
	return p, checkBox(p.Shape, p.Low, p.High)
}

func (s *space) discrete() (Part, error) {
	sizes := s.N
	if s.Type == "MultiDiscrete" {
		sizes = s.NVec
	}
	shape, _ := flatten(sizes)
	p := Part{Shape: shape, DType: cmp.Or(s.DType, "int64"), OneHot: true}
	if err := checkShape(shape); err != nil {
		return p, err
	}
	low, high := broadcast(s.Start, shape), broadcast(sizes, shape)
	for i := range min(len(low), len(high)) {
		high[i] += low[i] - 1
	}
	p.Low, p.High = shortest(low), shortest(high)
	return p, checkBox(shape, p.Low, p.High)
}

// action also reports whether the space gives every bound. A missing one is set 2 from the other, or at ±1.
func (s *space) action() (a *Action, bounded bool, err error) {
	leaves, err := s.leaves("an action", nil)
	if err != nil {
		return nil, false, err
	} else if len(leaves) == 0 {
		return nil, false, errors.New("an action has no elements")
	}
	a, bounded = &Action{}, true
	for _, l := range leaves {
		if l.Text {
			return nil, false, errors.New("nrm takes Discrete, MultiDiscrete, MultiBinary or Box actions, or a Tuple or Dict of those, and the environment has Text")
		}
		part, hasBounds := l.action()
		a.Parts, bounded = append(a.Parts, *part), bounded && hasBounds
	}
	if leaves[0].Keys == nil {
		return &a.Parts[0], bounded, nil
	}
	return a, bounded, nil
}

func (p leaf) action() (a *Action, bounded bool) {
	a, bounded = &Action{Shape: p.Shape, DType: p.DType, Discrete: !p.isBox, Keys: p.Keys}, true
	for i := range p.Elements() {
		low, high := p.Low.At(i), p.High.At(i)
		hasLow, hasHigh := low > -Unbounded, high < Unbounded
		switch {
		case !hasLow && !hasHigh:
			low, high = -1, 1
		case !hasLow:
			low = high - 2
		case !hasHigh:
			high = low + 2
		}
		a.Low, a.High, bounded = append(a.Low, low), append(a.High, high), bounded && hasLow && hasHigh
	}
	a.Low, a.High = shortest(a.Low), shortest(a.High)
	return a, bounded
}

// flatten returns the shape and the numbers of a nested list, or of one number.
func flatten(nested any) (shape []int, values []float64) {
	switch x := nested.(type) {
	case float64:
		return nil, []float64{min(max(x, -Unbounded), Unbounded)}
	case bool:
		if x {
			return nil, []float64{1}
		}
		return nil, []float64{0}
	case []any:
		for _, entry := range x {
			var inner []float64
			shape, inner = flatten(entry)
			values = append(values, inner...)
		}
		return append([]int{len(x)}, shape...), values
	}
	return nil, nil
}

// broadcast returns a number for each element of a shape, or nil if a nested list does not fit it.
func broadcast(nested any, shape []int) []float64 {
	given, values := flatten(nested)
	if len(values) == 1 {
		return slices.Repeat(values, product(shape))
	}
	if len(given) != len(shape) || len(values) != product(given) {
		return nil
	}
	for axis := len(shape) - 1; axis >= 0; axis-- {
		if given[axis] == shape[axis] {
			continue
		} else if given[axis] != 1 {
			return nil
		}
		var wider []float64
		for block := range slices.Chunk(values, product(shape[axis+1:])) {
			wider = append(wider, slices.Repeat(block, shape[axis])...)
		}
		values = wider
	}
	return values
}

// shortest returns the shortest list whose repetition gives all the values.
func shortest(values []float64) Repeated {
	for period := 1; period < len(values); period++ {
		if len(values)%period == 0 && slices.Equal(values[period:], values[:len(values)-period]) {
			return slices.Clone(values[:period])
		}
	}
	return values
}
