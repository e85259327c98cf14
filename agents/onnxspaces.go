package agents

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gomlx/compute/dtypes"
	. "github.com/gomlx/gomlx/core/graph"

	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/envs/spaces"
	"github.com/nrm/nrm/neural"
	"github.com/nrm/nrm/neural/onnx"
)

// This file follows a spaces.Conversion in a graph, so that an export takes and gives the environment's own values.

// graphTypes holds the type that a graph has for each of NumPy's, but for floats.
var graphTypes = map[string]dtypes.DType{
	"bool": dtypes.Bool, "int8": dtypes.Int8, "int16": dtypes.Int16, "int32": dtypes.Int32, "int64": dtypes.Int64,
	"uint8": dtypes.Uint8, "uint16": dtypes.Uint16, "uint32": dtypes.Uint32, "uint64": dtypes.Uint64,
}

// buildObservation declares an input for each part of an observation, with a prefix to its name, and returns a row of the converted values.
func buildObservation(m *onnx.Model, spec envs.Spec, prefix string) *Node {
	c := spec.OwnConversion()
	var layers, row []*Node
	for i := range c.Parts {
		part, name := &c.Parts[i], c.Name("observation", i)
		if spec.Conversion == nil && i > 0 {
			name = "floats"
		}
		input := m.Input(prefix+name, cmp.Or(graphTypes[part.DType], dtypes.Float32), part.Shape...)
		values := partValues(Reshape(input, 1, -1), part, part.InArray && !c.FloatArray)
		if part.InArray {
			layers = append(layers, pixelRows(values, part, max(c.Shrink, 1)))
		} else {
			row = append(row, values)
		}
	}
	if layers != nil {
		row = slices.Insert(row, 0, Reshape(Concatenate(layers, 1), 1, -1))
	}
	return Concatenate(row, 1)
}

// buildTransition declares the observation before a step and its action, and lays them out with the observation after as [envs.Transitions] does.
// The input has_action is 0 at a reset, whose observation stands both before and after.
func buildTransition(m *onnx.Model, spec envs.Spec, after *Node) *Node {
	before, space := buildObservation(m, spec, "previous_"), spec.ActionSpace()
	action := Reshape(m.Input("previous_action", cmp.Or(graphTypes[space.DType], dtypes.Float32), space.Shape...), 1, -1)
	if space.Discrete {
		flags := make([]*Node, space.Elements())
		for i := range flags {
			values := counting(action, int64(space.Low.At(i)), int(space.High.At(i)-space.Low.At(i))+1)
			flags[i] = Equal(neural.Columns(ConvertDType(action, dtypes.Int64), i, i+1), values)
		}
		action = Concatenate(flags, 1)
	}
	action = Mul(ConvertDType(action, dtypes.Float32), Reshape(m.Input("has_action", dtypes.Float32), 1, 1))
	var row []*Node
	elements := spec.Height * spec.Width * spec.Channels
	if elements > 0 {
		pixels := func(x *Node) *Node { return Reshape(neural.Columns(x, 0, elements), -1, spec.Channels) }
		row = append(row, Reshape(Concatenate([]*Node{pixels(before), pixels(after)}, 1), 1, -1))
	}
	if spec.Floats > 0 {
		row = append(row, neural.Columns(before, elements, elements+spec.Floats), neural.Columns(after, elements, elements+spec.Floats))
	}
	return Concatenate(append(row, action), 1)
}

// partValues turns a row of a part's elements into float32: flags, the levels of bytes, or the elements themselves.
func partValues(x *Node, part *spaces.Part, inBytes bool) *Node {
	const topByte = 255
	if part.OneHot {
		flags := oneHot(ConvertDType(x, dtypes.Int64), part)
		if inBytes {
			return MulScalar(flags, topByte)
		}
		return flags
	}
	if !inBytes || part.DType == "uint8" && part.Spans(0, topByte) {
		return ConvertDType(x, dtypes.Float32)
	}
	// Levels are worked out in float64, as in training, because small integers often fall half-way between two.
	x = ConvertDType(x, dtypes.Float64)
	n := part.Elements()
	low, span, squashed := make([]float64, n), make([]float64, n), make([]float64, n)
	for i := range n {
		var bounded bool
		low[i], span[i], bounded = part.Scale(i)
		if !bounded {
			squashed[i] = 1
		}
	}
	share := Div(Sub(x, constantRow(x, low)), constantRow(x, span))
	if slices.Contains(squashed, 1) {
		squash := AddScalar(Div(MulScalar(x, 0.5), AddScalar(Abs(x), 1)), 0.5)
		share = Add(Mul(squash, constantRow(x, squashed)), Mul(share, OneMinus(constantRow(x, squashed))))
	}
	return ConvertDType(Round(MulScalar(ClipScalar(share, 0, 1), topByte)), dtypes.Float32)
}

// constantRow returns some values as a row of x's graph, or as one number if they are all the same.
func constantRow(x *Node, values []float64) *Node {
	if slices.Min(values) == slices.Max(values) {
		return Const(x.Graph(), values[0])
	}
	return Const(x.Graph(), [][]float64{values})
}

func oneHot(x *Node, part *spaces.Part) *Node {
	flags := make([]*Node, part.Elements())
	for i := range flags {
		flags[i] = Equal(neural.Columns(x, i, i+1), counting(x, int64(part.Low.At(i)), part.Flags(i)))
	}
	return ConvertDType(Concatenate(flags, 1), dtypes.Float32)
}

// counting returns a row of n whole numbers, from the first upwards, in x's graph.
func counting(x *Node, first int64, n int) *Node {
	row := make([]int64, n)
	for i := range row {
		row[i] = first + int64(i)
	}
	return Const(x.Graph(), [][]int64{row})
}

// pixelRows returns a row of channels for each pixel that is kept. A part that is no picture is one pixel.
func pixelRows(values *Node, part *spaces.Part, shrink int) *Node {
	if part.Axes == "" {
		return values
	}
	var order []int
	for _, axis := range "hwtc" {
		if at := strings.IndexRune(part.Axes, axis); at >= 0 {
			order = append(order, at)
		}
	}
	depth := part.Side('t') * part.Side('c')
	picture := Reshape(TransposeAllAxes(Reshape(values, part.Shape...), order...), part.Side('h'), part.Side('w'), depth)
	if shrink > 1 {
		picture = Slice(picture, AxisRange().Stride(shrink), AxisRange().Stride(shrink), AxisRange())
	}
	return Reshape(picture, -1, depth)
}

// buildActions declares an output for the action, or for each of its parts. The first columns of described
// hold the probabilities of a number of discrete values, and the means come next.
func buildActions(m *onnx.Model, described *Node, space *spaces.Action, values int) {
	if space.Parts == nil {
		m.Output("action", buildAction(described, space))
		return
	}
	probability, mean := 0, values
	for _, part := range space.Parts {
		name := "action"
		for _, key := range part.Keys {
			name += fmt.Sprint("/", key)
		}
		width, choices, controls := part.Sizes()
		for _, count := range choices {
			width += count
		}
		if part.Discrete {
			m.Output(name, buildAction(neural.Columns(described, probability, probability+width), &part))
		} else {
			m.Output(name, buildAction(neural.Columns(described, mean, mean+controls), &part))
		}
		probability, mean = probability+width, mean+controls
	}
}

// buildAction returns the likeliest action as the environment takes it, given a row of the means or the probabilities.
func buildAction(described *Node, space *spaces.Action) *Node {
	n := space.Elements()
	low, high := make([]float64, n), make([]float64, n)
	for i := range n {
		low[i], high[i] = space.Low.At(i), space.High.At(i)
	}
	lows, highs := constantRow(described, low), constantRow(described, high)
	var action *Node
	if space.Discrete {
		chosen, first := make([]*Node, n), 0
		for i := range chosen {
			values := int(high[i]-low[i]) + 1
			chosen[i] = likeliestColumn(neural.Columns(described, first, first+values))
			first += values
		}
		action = Add(ConvertDType(Concatenate(chosen, 1), dtypes.Float64), lows)
	} else {
		mean := ConvertDType(neural.Columns(described, 0, n), dtypes.Float64)
		action = Add(MulScalar(Add(lows, highs), 0.5), Mul(MulScalar(Sub(highs, lows), 0.5), mean))
	}
	dtype := cmp.Or(graphTypes[space.DType], dtypes.Float32)
	if space.DType == "float64" {
		dtype = dtypes.Float64
	} else if !space.IsFloat() {
		action = Round(action)
	}
	return Reshape(ConvertDType(Min(Max(action, lows), highs), dtype), append([]int{1}, space.Shape...)...)
}

// likeliestColumn returns the place of the first of a row's greatest values.
func likeliestColumn(row *Node) *Node {
	n := row.Shape().Dim(1)
	below := ConvertDType(LessThan(row, ReduceAndKeep(row, ReduceMax, 1)), dtypes.Float32)
	places := ConvertDType(counting(row, 0, n), dtypes.Float32)
	return ReduceAndKeep(Add(places, MulScalar(below, float64(n))), ReduceMin, 1)
}
