// Package onnx writes a GoMLX graph as an ONNX model.
//
// It is a backend that records operations and runs none, so a network is written once for both. GoMLX's own
// writer links ONNX Runtime through cgo. A graph is built for one example, and the model takes a batch of any size.
package onnx

import (
	"fmt"

	"github.com/gomlx/compute"
	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/compute/notimplemented"
	"github.com/gomlx/compute/shapes"
	"github.com/gomlx/gomlx/core/graph"
)

// Model is an ONNX model whose graph is being built.
type Model struct {
	graph   *graph.Graph
	names   []string
	outputs []*graph.Node
}

// Graph returns the graph to build in.
func (m *Model) Graph() *graph.Graph { return m.graph }

// Input declares an input by the shape of one example. The node has one more axis first, of size 1, where the model has its batch.
func (m *Model) Input(name string, dtype dtypes.DType, dims ...int) *graph.Node {
	return graph.Reshape(graph.Parameter(m.graph, name, shapes.Make(dtype, dims...)), append([]int{1}, dims...)...)
}

// Output declares an output, whose first axis must have size 1.
func (m *Model) Output(name string, node *graph.Node) {
	m.names, m.outputs = append(m.names, name), append(m.outputs, graph.Reshape(node, node.Shape().Dimensions[1:]...))
}

// Write returns the file of the model that build declares. An operation that it cannot convert gives an error that names it.
func Write(name string, build func(m *Model)) (file []byte, err error) {
	// GoMLX reports a backend's errors by panicking.
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case error:
			err = fmt.Errorf("the %s cannot be written as ONNX: %w", name, cause)
		default:
			panic(cause)
		}
	}()
	f := &function{Function: notimplemented.Function{ErrFn: func(op compute.OpType) error {
		return fmt.Errorf("its operation %s: %w", op, compute.ErrNotImplemented)
	}}}
	m := &Model{graph: graph.NewGraph(&backend{main: f}, name)}
	build(m)
	if err := m.graph.Compile(m.outputs...); err != nil {
		return nil, err
	}
	return f.encode(name, m.names), nil
}

// backend and builder hand GoMLX the function, and do nothing else.
type backend struct {
	notimplemented.Backend
	main *function
}

func (b *backend) Builder(string) compute.Builder { return builder{main: b.main} }

type builder struct {
	notimplemented.Builder
	main *function
}

func (b builder) Main() compute.Function { return b.main }

func (b builder) OpShape(v compute.Value) (shapes.Shape, error) { return b.main.Shape(v) }

func (builder) Compile() (compute.Executable, error) { return nil, nil }
