package onnx

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/gomlx/compute"
	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/compute/shapeinference"
)

// This file holds products, convolution and pooling.

// dimsOf returns the sizes of some axes of a value.
func dimsOf(v val, axes ...int) (dims []int) {
	for _, axis := range axes {
		dims = append(dims, shapeOf(v).Dimensions[axis])
	}
	return dims
}

// grouped returns a value's tensor with each group of its axes merged into one.
func (f *function) grouped(v val, groups ...[]int) (t *tensor, dims []int) {
	for _, group := range groups {
		size := 1
		for _, dim := range dimsOf(v, group...) {
			size *= dim
		}
		dims = append(dims, size)
	}
	return f.reshape(f.transpose(tensorOf(v), slices.Concat(groups...)...), dims...), dims
}

func (f *function) DotGeneral(x val, xSummed, xBatch []int, y val, ySummed, yBatch []int, config compute.DotGeneralConfig) (val, error) {
	shape, err := shapeinference.DotGeneral(shapeOf(x), xSummed, xBatch, shapeOf(y), ySummed, yBatch, config)
	if err != nil {
		return nil, err
	} else if shape.DType != shapeOf(x).DType {
		return nil, fmt.Errorf("a product that changes its type: %w", compute.ErrNotImplemented)
	}
	left, _ := f.grouped(x, xBatch, otherAxes(shapeOf(x).Rank(), slices.Concat(xSummed, xBatch)...), xSummed)
	right, dims := f.grouped(y, yBatch, ySummed, otherAxes(shapeOf(y).Rank(), slices.Concat(ySummed, yBatch)...))
	if !y.(*value).batched && dims[0] == 1 {
		right = f.node("Reshape", right, f.ints(dims[1:]...)) // A runtime then makes one product of the whole batch.
	}
	return result(f.reshape(f.node("MatMul", left, right), shape.Dimensions...), shape, x, y)
}

// entry returns an element of a list that may have been left out, or else a default.
func entry[T any](list []T, i int, otherwise T) T {
	if i < len(list) {
		return list[i]
	}
	return otherwise
}

func dilates(dilations []int) bool {
	return slices.ContainsFunc(dilations, func(d int) bool { return d > 1 })
}

func (f *function) ConvGeneral(x, kernel val, axes compute.ConvolveAxesConfig, strides []int, paddings [][2]int,
	inputDilations, dilations []int, channelGroups, batchGroups int,
) (val, error) {
	shape, err := shapeinference.ConvGeneral(shapeOf(x), shapeOf(kernel), axes, strides, paddings, inputDilations, dilations, channelGroups, batchGroups)
	if err != nil {
		return nil, err
	} else if kernel.(*value).batched || dilates(inputDilations) || batchGroups > 1 {
		return nil, fmt.Errorf("a convolution that is transposed, groups its batch or computes its kernel: %w", compute.ErrNotImplemented)
	}
	var steps, gaps, before, after []int
	for i := range axes.InputSpatial {
		padding := entry(paddings, i, [2]int{})
		steps, gaps = append(steps, entry(strides, i, 1)), append(gaps, entry(dilations, i, 1))
		before, after = append(before, padding[0]), append(after, padding[1])
	}
	// ONNX has a single batch axis, so the model's joins the convolution's own.
	arranged := func(v val, order []int) *tensor {
		return f.node("Reshape", f.transpose(tensorOf(v), order...), f.ints(first(-1, dimsOf(v, order[1:]...))...))
	}
	t := f.node("Conv",
		arranged(x, append([]int{axes.InputBatch, axes.InputChannels}, axes.InputSpatial...)),
		arranged(kernel, append([]int{axes.KernelOutputChannels, axes.KernelInputChannels}, axes.KernelSpatial...)),
	).with(list("strides", steps), list("dilations", gaps), list("pads", append(before, after...)), number("group", max(channelGroups, 1)))

	order := append([]int{axes.OutputBatch, axes.OutputChannels}, axes.OutputSpatial...)
	dims, inverse := make([]int, len(order)), make([]int, len(order))
	for i, axis := range order {
		dims[i], inverse[axis] = shape.Dimensions[axis], i
	}
	return result(f.transpose(f.node("Reshape", t, f.ints(first(-1, dims)...)), inverse...), shape, x)
}

// ReduceWindow takes one axis at a time, and combines a strided slice for each place in the window. So it serves any layout.
func (f *function) ReduceWindow(x val, kind compute.ReduceOpType, window, strides, inputDilations, dilations []int, paddings [][2]int) (val, error) {
	shape, err := shapeinference.ReduceWindow(shapeOf(x), window, strides, inputDilations, dilations, paddings)
	if err != nil {
		return nil, err
	}
	op := map[compute.ReduceOpType]string{compute.ReduceOpMax: "Max", compute.ReduceOpMin: "Min", compute.ReduceOpSum: "Sum"}[kind]
	if op == "" || dilates(inputDilations) || shape.DType != dtypes.Float32 {
		return nil, fmt.Errorf("pooling other than the greatest, least or sum of floats: %w", compute.ErrNotImplemented)
	}
	if slices.ContainsFunc(paddings, func(padding [2]int) bool { return padding != [2]int{} }) {
		margins := make([]compute.PadAxis, len(paddings))
		for axis, padding := range paddings {
			margins[axis] = compute.PadAxis{Start: padding[0], End: padding[1]}
		}
		neutral, noConstant := f.Constant([]float32{map[string]float32{"Max": -math.MaxFloat32, "Min": math.MaxFloat32}[op]})
		if x, err = f.Pad(x, neutral, margins...); cmp.Or(noConstant, err) != nil {
			return nil, cmp.Or(noConstant, err)
		}
	}
	t := tensorOf(x)
	for axis, count := range shape.Dimensions {
		size := entry(window, axis, 1)
		stride := entry(strides, axis, size)
		if size == 1 && stride == 1 {
			continue
		}
		var places []*tensor
		for place := range size {
			start := place * entry(dilations, axis, 1)
			places = append(places, f.slice(t, []int{axis}, []int{start}, []int{start + (count-1)*stride + 1}, []int{stride}))
		}
		t = f.node(op, places...)
	}
	return result(t, shape, x)
}
