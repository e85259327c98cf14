// Package neural runs GoMLX graphs the way on-policy learning needs them: many
// small calls of fixed shape, from several goroutines, with repeatable bits.
//
// Every call runs on one core. Work is spread by cutting it into a fixed number
// of shards and summing their results in a fixed order, so the number of cores
// changes how long a result takes and nothing else.
package neural

import (
	"errors"
	"fmt"

	"github.com/gomlx/compute"
	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/compute/shapes"
	"github.com/gomlx/gomlx/core/graph"

	"github.com/nrm/nrm/internal/parallel"
)

// ErrNotFinite is wrapped by the error for a weight or an output that is NaN or infinite.
var ErrNotFinite = errors.New("a network holds or gives a NaN or an infinity")

// must is for backend calls that fail only on a shape that the program itself got wrong.
func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// Builder declares the inputs of a Program while its graph is built.
type Builder struct {
	graph  *graph.Graph
	inputs []input
	params map[*Param]*graph.Node
	frozen bool
}

// Frozen returns a Builder for a graph that is no Program's, in which weights are constants of their present values.
func Frozen(g *graph.Graph) *Builder {
	return &Builder{graph: g, params: map[*Param]*graph.Node{}, frozen: true}
}

// input is one parameter of a graph: weights shared by all calls, or a buffer of each call's own.
type input struct {
	shape shapes.Shape
	param *Param
}

func (b *Builder) input(in input) *graph.Node {
	b.inputs = append(b.inputs, in)
	return graph.Parameter(b.graph, fmt.Sprint("input", len(b.inputs)), in.shape)
}

// Floats declares the next entry of Call.In.
func (b *Builder) Floats(dims ...int) *graph.Node {
	return b.input(input{shape: shapes.Make(dtypes.Float32, dims...)})
}

// Bytes declares Call.Bytes.
func (b *Builder) Bytes(dims ...int) *graph.Node {
	return b.input(input{shape: shapes.Make(dtypes.Uint8, dims...)})
}

// Program is a compiled graph of fixed shapes.
type Program struct {
	graphs  []*graph.Graph // One for each replica of the backend.
	inputs  []input
	outputs []shapes.Shape
}

// Compile builds a graph and compiles it. Its outputs must be float32. The build
// function is called once for each replica of the backend, at the same time, so it must change nothing.
func Compile(build func(b *Builder) []*graph.Node) *Program {
	p := &Program{graphs: make([]*graph.Graph, len(replicas()))}
	parallel.For(len(p.graphs), func(replica int) {
		b := &Builder{graph: graph.NewGraph(replicas()[replica], "program"), params: map[*Param]*graph.Node{}}
		outputs := build(b)
		if replica == 0 {
			p.inputs = b.inputs
			for _, output := range outputs {
				p.outputs = append(p.outputs, output.Shape())
			}
		}
		for _, output := range outputs {
			b.input(input{shape: output.Shape()}) // See Call.Run.
		}
		check(b.graph.Compile(outputs...))
		p.graphs[replica] = b.graph
	})
	return p
}

// Call holds the inputs and outputs with which one goroutine runs a Program.
type Call struct {
	// In holds the float inputs in the order of their declaration. Write into them.
	In [][]float32
	// Bytes is the byte input, if there is one.
	Bytes []byte
	// Out holds the outputs of the latest Run. An entry may be replaced by a
	// slice of the same length, to have the output written there.
	Out [][]float32

	graphs  []*graph.Graph
	buffers []buffer
	sent    []compute.Buffer
	donated []bool
}

// NewCall returns a Call with inputs of its own, all zero.
func (p *Program) NewCall() *Call {
	n := len(p.inputs) + len(p.outputs)
	c := &Call{graphs: p.graphs, buffers: make([]buffer, len(p.inputs)), sent: make([]compute.Buffer, n), donated: make([]bool, n)}
	for i, in := range p.inputs {
		switch {
		case in.param != nil:
			c.buffers[i] = in.param.buffer
		case in.shape.DType == dtypes.Uint8:
			c.buffers[i], c.Bytes = newBuffer[uint8](in.shape)
		default:
			var data []float32
			c.buffers[i], data = newBuffer[float32](in.shape)
			c.In = append(c.In, data)
		}
	}
	for i, shape := range p.outputs {
		c.Out = append(c.Out, make([]float32, shape.Size()))
		c.sent[len(p.inputs)+i], c.donated[len(p.inputs)+i] = must(backend().BufferFromFlatData(device.number, c.Out[i], shape)), true
	}
	return c
}

// Run computes Out from the inputs and the weights as they are now.
func (c *Call) Run() {
	for i, b := range c.buffers {
		c.sent[i], c.donated[i] = b.send()
	}
	replica := acquireReplica()
	defer releaseReplica(replica)
	for i, output := range c.graphs[*replica].RunWithBuffers(c.sent, c.donated, device.number) {
		// The backend reuses an output's memory only if it is given back, as an unused input of the next run.
		spent := must(output.DonateBuffer(must(output.Backend()), device.number))
		check(spent.ToFlatData(c.Out[i]))
		c.sent[len(c.buffers)+i] = spent
	}
}

// RunInto is Run, but writes the first output to a slice of its length, and leaves Out[0] as it was.
func (c *Call) RunInto(first []float32) {
	own := c.Out[0]
	c.Out[0] = first
	c.Run()
	c.Out[0] = own
}

// RunRows runs a Call whose inputs have a number of rows on n items, that many at a time.
// Fill writes an item into a row of the inputs, and take reads it from that row of the outputs.
func (c *Call) RunRows(rows, n int, fill, take func(item, row int)) {
	for first := 0; first < n; first += rows {
		filled := min(rows, n-first)
		for row := range filled {
			fill(first+row, row)
		}
		c.Run()
		for row := range filled {
			take(first+row, row)
		}
	}
}
