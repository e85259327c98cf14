package onnx_test

import (
	"fmt"

	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/gomlx/core/graph"

	"github.com/nrm/nrm/neural/onnx"
)

func ExampleWrite() {
	file, err := onnx.Write("norm", func(m *onnx.Model) {
		points := m.Input("points", dtypes.Float32, 3)
		m.Output("lengths", graph.Sqrt(graph.ReduceSum(graph.Square(points), 1)))
	})
	fmt.Println(len(file) > 0, err)
	// Output: true <nil>
}
