package onnx

import (
	"github.com/gomlx/compute"
	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/compute/shapeinference"
	"github.com/gomlx/compute/shapes"
)

// val shortens the signatures that GoMLX asks for.
type val = compute.Value

func shapeOf(v val) shapes.Shape { return v.(*value).shape }

func tensorOf(v val) *tensor { return v.(*value).tensor }

// each applies an operation to each element. It broadcasts scalars, and axes of size 1.
func (f *function) each(op string, shape shapes.Shape, operands ...val) (val, error) {
	var tensors []*tensor
	for _, operand := range operands {
		tensors = append(tensors, f.aligned(operand.(*value), shape.Rank()))
	}
	return result(f.node(op, tensors...), shape, operands...)
}

func (f *function) unary(op string, x val) (val, error) { return f.each(op, shapeOf(x), x) }

func (f *function) binary(op string, x, y val) (val, error) {
	shape, err := shapeinference.BinaryOp(compute.OpTypeAdd, shapeOf(x), shapeOf(y))
	if err != nil {
		return nil, err
	}
	return f.each(op, shape, x, y)
}

func (f *function) compare(op string, x, y val) (val, error) {
	shape, err := shapeinference.ComparisonOp(compute.OpTypeEqual, shapeOf(x), shapeOf(y))
	if err != nil {
		return nil, err
	}
	return f.each(op, shape, x, y)
}

func (f *function) Abs(x val) (val, error)      { return f.unary("Abs", x) }
func (f *function) Ceil(x val) (val, error)     { return f.unary("Ceil", x) }
func (f *function) Cos(x val) (val, error)      { return f.unary("Cos", x) }
func (f *function) Erf(x val) (val, error)      { return f.unary("Erf", x) }
func (f *function) Exp(x val) (val, error)      { return f.unary("Exp", x) }
func (f *function) Floor(x val) (val, error)    { return f.unary("Floor", x) }
func (f *function) Log(x val) (val, error)      { return f.unary("Log", x) }
func (f *function) Logistic(x val) (val, error) { return f.unary("Sigmoid", x) }
func (f *function) Neg(x val) (val, error)      { return f.unary("Neg", x) }
func (f *function) Round(x val) (val, error)    { return f.unary("Round", x) }
func (f *function) Sign(x val) (val, error)     { return f.unary("Sign", x) }
func (f *function) Sin(x val) (val, error)      { return f.unary("Sin", x) }
func (f *function) Sqrt(x val) (val, error)     { return f.unary("Sqrt", x) }
func (f *function) Tanh(x val) (val, error)     { return f.unary("Tanh", x) }

func (f *function) Add(x, y val) (val, error) { return f.binary("Add", x, y) }
func (f *function) Sub(x, y val) (val, error) { return f.binary("Sub", x, y) }
func (f *function) Mul(x, y val) (val, error) { return f.binary("Mul", x, y) }
func (f *function) Div(x, y val) (val, error) { return f.binary("Div", x, y) }
func (f *function) Max(x, y val) (val, error) { return f.binary("Max", x, y) }
func (f *function) Min(x, y val) (val, error) { return f.binary("Min", x, y) }
func (f *function) Pow(x, y val) (val, error) { return f.binary("Pow", x, y) }

func (f *function) Equal(x, y val) (val, error)          { return f.compare("Equal", x, y) }
func (f *function) GreaterThan(x, y val) (val, error)    { return f.compare("Greater", x, y) }
func (f *function) GreaterOrEqual(x, y val) (val, error) { return f.compare("GreaterOrEqual", x, y) }
func (f *function) LessThan(x, y val) (val, error)       { return f.compare("Less", x, y) }
func (f *function) LessOrEqual(x, y val) (val, error)    { return f.compare("LessOrEqual", x, y) }

func (*function) Identity(x val) (val, error) { return x, nil }

func (f *function) Rsqrt(x val) (val, error) {
	return result(f.node("Reciprocal", f.node("Sqrt", tensorOf(x))), shapeOf(x), x)
}

func (f *function) Clamp(low, x, high val) (val, error) {
	raised, err := f.Max(x, low)
	if err != nil {
		return nil, err
	}
	return f.Min(raised, high)
}

func (f *function) Where(condition, x, y val) (val, error) {
	shape, err := shapeinference.Where(shapeOf(condition), shapeOf(x), shapeOf(y))
	if err != nil {
		return nil, err
	}
	return f.each("Where", shape, condition, x, y)
}

func (f *function) ConvertDType(x val, dtype dtypes.DType) (val, error) {
	if err := checkType(dtype); err != nil {
		return nil, err
	}
	return result(f.node("Cast", tensorOf(x)).with(number("to", dataTypes[dtype])), shapes.Make(dtype, shapeOf(x).Dimensions...), x)
}
