package onnx

import (
	"fmt"
	"slices"

	"github.com/gomlx/compute"
	"github.com/gomlx/compute/shapeinference"
	"github.com/gomlx/compute/shapes"
)

// This file holds the operations that move elements, or reduce axes.

func (f *function) Reshape(x val, dims ...int) (val, error) {
	shape, err := shapeinference.Reshape(shapeOf(x), dims)
	if err != nil {
		return nil, err
	}
	return result(f.reshape(tensorOf(x), dims...), shape, x)
}

func (f *function) Transpose(x val, axes ...int) (val, error) {
	shape, err := shapeinference.Transpose(shapeOf(x), axes)
	if err != nil {
		return nil, err
	}
	return result(f.transpose(tensorOf(x), axes...), shape, x)
}

func (f *function) BroadcastInDim(x val, shape shapes.Shape, axes []int) (val, error) {
	if !slices.IsSorted(axes) {
		return nil, fmt.Errorf("a broadcast that reorders axes: %w", compute.ErrNotImplemented)
	}
	dims := slices.Repeat([]int{1}, shape.Rank())
	for from, to := range axes {
		dims[to] = shapeOf(x).Dimensions[from]
	}
	return result(f.node("Expand", f.reshape(tensorOf(x), dims...), f.ints(first(1, shape.Dimensions)...)), shape, x)
}

func (f *function) Slice(x val, starts, limits, strides []int) (val, error) {
	shape, err := shapeinference.Slice(shapeOf(x), starts, limits, strides)
	if err != nil {
		return nil, err
	}
	return result(f.slice(tensorOf(x), otherAxes(shape.Rank()), starts, limits, strides), shape, x)
}

func (f *function) slice(t *tensor, axes, starts, limits, strides []int) *tensor {
	return f.node("Slice", t, f.ints(starts...), f.ints(limits...), f.ints(shifted(axes)...), f.ints(strides...))
}

// otherAxes returns the axes of a rank, in order, but for those listed.
func otherAxes(rank int, listed ...int) (axes []int) {
	for axis := range rank {
		if !slices.Contains(listed, axis) {
			axes = append(axes, axis)
		}
	}
	return axes
}

func (f *function) Concatenate(axis int, operands ...val) (val, error) {
	batched := slices.ContainsFunc(operands, func(v val) bool { return v.(*value).batched })
	parts, tensors := make([]shapes.Shape, len(operands)), make([]*tensor, len(operands))
	for i, operand := range operands {
		if parts[i], tensors[i] = shapeOf(operand), tensorOf(operand); batched {
			tensors[i] = f.batch(operand.(*value))
		}
	}
	shape, err := shapeinference.Concatenate(parts, axis)
	if err != nil {
		return nil, err
	}
	return result(f.node("Concat", tensors...).with(number("axis", axis+1)), shape, operands...)
}

func (f *function) Pad(x, fill val, margins ...compute.PadAxis) (val, error) {
	shape, err := shapeinference.Pad(shapeOf(x), margins...)
	if err != nil {
		return nil, err
	} else if fill.(*value).batched || slices.ContainsFunc(margins, func(m compute.PadAxis) bool { return m.Interior != 0 }) {
		return nil, fmt.Errorf("padding between elements, or with a computed value: %w", compute.ErrNotImplemented)
	}
	before, after := make([]int, shape.Rank()+1), make([]int, shape.Rank()+1)
	for axis, margin := range margins {
		before[axis+1], after[axis+1] = margin.Start, margin.End
	}
	return result(f.node("Pad", tensorOf(x), f.ints(append(before, after...)...), f.node("Squeeze", tensorOf(fill))), shape, x)
}

func (f *function) ReduceMax(x val, axes ...int) (val, error) { return f.reduce("ReduceMax", x, axes) }
func (f *function) ReduceMin(x val, axes ...int) (val, error) { return f.reduce("ReduceMin", x, axes) }
func (f *function) ReduceSum(x val, axes ...int) (val, error) { return f.reduce("ReduceSum", x, axes) }

func (f *function) reduce(op string, x val, axes []int) (val, error) {
	if shapeOf(x).IsScalar() {
		return x, nil
	} else if len(axes) == 0 {
		axes = otherAxes(shapeOf(x).Rank())
	}
	shape, err := shapeinference.Reduce(shapeOf(x), axes)
	if err != nil {
		return nil, err
	}
	// In this opset only the sum takes its axes as an operand.
	if op == "ReduceSum" {
		return result(f.node(op, tensorOf(x), f.ints(shifted(axes)...)).with(number("keepdims", 0)), shape, x)
	}
	return result(f.node(op, tensorOf(x)).with(number("keepdims", 0), list("axes", shifted(axes))), shape, x)
}
