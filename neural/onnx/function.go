package onnx

import (
	"encoding/binary"
	"fmt"
	"reflect"
	"slices"

	"github.com/gomlx/compute"
	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/compute/notimplemented"
	"github.com/gomlx/compute/shapes"
)

// function records a graph as ONNX nodes. GoMLX decomposes the fused operations that it lacks.
type function struct {
	notimplemented.Function
	tensors         []*tensor // In the order of their making.
	inputs, outputs []*value
}

// tensor is a named array of the model: an input, a constant or the result of a node.
type tensor struct {
	name string
	// A constant has data.
	dtype dtypes.DType
	dims  []int
	data  []byte
	// A node has an op.
	op         string
	operands   []*tensor
	attributes []attribute
}

// value is a GoMLX value. Its tensor has one more axis first: the batch, or 1 if no input bears on it.
type value struct {
	*tensor
	shape   shapes.Shape
	batched bool
}

func (f *function) add(t *tensor) *tensor {
	t.name, f.tensors = fmt.Sprint(t.op, "_", len(f.tensors)), append(f.tensors, t)
	return t
}

func (f *function) node(op string, operands ...*tensor) *tensor {
	return f.add(&tensor{op: op, operands: operands})
}

func (t *tensor) with(attributes ...attribute) *tensor {
	t.attributes = append(t.attributes, attributes...)
	return t
}

// ints returns a constant list, as ONNX takes shapes and axes.
func (f *function) ints(list ...int) *tensor {
	data := []byte{}
	for _, n := range list {
		data = binary.LittleEndian.AppendUint64(data, uint64(n))
	}
	return f.add(&tensor{dtype: dtypes.Int64, dims: []int{len(list)}, data: data})
}

// first returns a list with an entry for the batch axis before it.
func first(entry int, list []int) []int { return append([]int{entry}, list...) }

// shifted returns the axes of a value as those of its tensor.
func shifted(axes []int) (moved []int) {
	for _, axis := range axes {
		moved = append(moved, axis+1)
	}
	return moved
}

// reshape changes all axes but the first, for which 0 means to keep it.
func (f *function) reshape(t *tensor, dims ...int) *tensor {
	return f.node("Reshape", t, f.ints(first(0, dims)...))
}

// transpose puts all axes but the first in an order.
func (f *function) transpose(t *tensor, axes ...int) *tensor {
	if slices.IsSorted(axes) {
		return t
	}
	return f.node("Transpose", t).with(list("perm", first(0, shifted(axes))))
}

// aligned returns a value's tensor, with axes of size 1 for a scalar that meets an array of some rank.
func (f *function) aligned(v *value, rank int) *tensor {
	if v.shape.Rank() == rank {
		return v.tensor
	}
	return f.reshape(v.tensor, slices.Repeat([]int{1}, rank)...)
}

// batch returns a value's tensor with a row for each example, for the operations that do not broadcast.
func (f *function) batch(v *value) *tensor {
	if v.batched || len(f.inputs) == 0 {
		return v.tensor
	}
	size := f.node("Shape", f.inputs[0].tensor).with(number("end", 1))
	return f.node("Expand", v.tensor, f.node("Concat", size, f.ints(v.shape.Dimensions...)).with(number("axis", 0)))
}

// result returns the value of a tensor that was computed from some operands.
func result(t *tensor, shape shapes.Shape, operands ...compute.Value) (compute.Value, error) {
	return &value{t, shape, slices.ContainsFunc(operands, func(v compute.Value) bool { return v.(*value).batched })}, nil
}

func checkType(dtype dtypes.DType) error {
	if dataTypes[dtype] == 0 {
		return fmt.Errorf("its type %s: %w", dtype, compute.ErrNotImplemented)
	}
	return nil
}

func (*function) Name() string { return compute.MainName }

func (*function) Shape(v compute.Value) (shapes.Shape, error) { return v.(*value).shape, nil }

func (f *function) Parameter(name string, shape shapes.Shape, _ *compute.ShardingSpec) (compute.Value, error) {
	input := &value{&tensor{name: name}, shape, true}
	f.inputs = append(f.inputs, input)
	return input, checkType(shape.DType)
}

func (f *function) Constant(flat any, dims ...int) (compute.Value, error) {
	dtype := dtypes.FromGoType(reflect.TypeOf(flat).Elem())
	if err := checkType(dtype); err != nil {
		return nil, err
	}
	data, err := binary.Append([]byte{}, binary.LittleEndian, flat)
	return &value{tensor: f.add(&tensor{dtype: dtype, dims: first(1, dims), data: data}), shape: shapes.Make(dtype, dims...)}, err
}

func (f *function) Return(outputs []compute.Value, _ []*compute.ShardingSpec) error {
	for _, output := range outputs {
		v := output.(*value)
		f.outputs = append(f.outputs, &value{f.node("Identity", f.batch(v)), v.shape, true})
	}
	return nil
}
