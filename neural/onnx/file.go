package onnx

import (
	"slices"

	"github.com/gomlx/compute/dtypes"
	"google.golang.org/protobuf/encoding/protowire"
)

// Opset is the version of the operators that a model uses. ONNX 1.12 brought it, with version 8 of the format.
const (
	Opset     = 17
	irVersion = 8
)

// The numbers of the fields in onnx.proto. Its generated code would bring the whole protobuf runtime into the binary.
const (
	modelIRVersion, modelProducer, modelGraph, modelOpset           = 1, 2, 7, 8
	opsetVersion                                                    = 2
	graphNode, graphName, graphInitializer, graphInput, graphOutput = 1, 2, 5, 11, 12
	nodeInput, nodeOutput, nodeOp, nodeAttribute                    = 1, 2, 4, 5
	attributeName, attributeInt, attributeInts, attributeType       = 1, 3, 8, 20
	tensorDims, tensorType, tensorName, tensorData                  = 1, 2, 8, 9
	infoName, infoType, typeTensor, typeElement, typeShape          = 1, 2, 1, 1, 2
	shapeDim, dimValue, dimName                                     = 1, 1, 2
)

// The values of its enums.
const typeOfInt, typeOfInts = 2, 7

var dataTypes = map[dtypes.DType]int{
	dtypes.Float32: 1, dtypes.Uint8: 2, dtypes.Int8: 3, dtypes.Uint16: 4, dtypes.Int16: 5, dtypes.Int32: 6, dtypes.Int64: 7,
	dtypes.Bool: 9, dtypes.Float64: 11, dtypes.Uint32: 12, dtypes.Uint64: 13,
}

// message is a protocol buffer, to which its methods add fields.
type message []byte

func (m message) ints(field protowire.Number, values ...int) message {
	for _, n := range values {
		m = protowire.AppendVarint(protowire.AppendTag(m, field, protowire.VarintType), uint64(n))
	}
	return m
}

func (m message) bytes(field protowire.Number, data []byte) message {
	return protowire.AppendBytes(protowire.AppendTag(m, field, protowire.BytesType), data)
}

func (m message) text(field protowire.Number, text string) message {
	return m.bytes(field, []byte(text))
}

// attribute is an encoded setting of a node.
type attribute = message

func number(name string, n int) attribute {
	return message{}.text(attributeName, name).ints(attributeInt, n).ints(attributeType, typeOfInt)
}

func list(name string, values []int) attribute {
	return message{}.text(attributeName, name).ints(attributeInts, values...).ints(attributeType, typeOfInts)
}

// encode returns the model's file, less what no output depends on.
func (f *function) encode(name string, outputs []string) []byte {
	needed := map[*tensor]bool{}
	for i, output := range f.outputs {
		output.name, needed[output.tensor] = outputs[i], true
	}
	for _, t := range slices.Backward(f.tensors) {
		for _, operand := range t.operands {
			needed[operand] = needed[operand] || needed[t]
		}
	}
	graph := message{}.text(graphName, name)
	for _, t := range f.tensors {
		if needed[t] && t.op == "" {
			graph = graph.bytes(graphInitializer, message{}.ints(tensorDims, t.dims...).ints(tensorType, dataTypes[t.dtype]).text(tensorName, t.name).bytes(tensorData, t.data))
		} else if needed[t] {
			graph = graph.bytes(graphNode, t.encodeNode())
		}
	}
	for _, input := range f.inputs {
		graph = graph.bytes(graphInput, input.describe())
	}
	for _, output := range f.outputs {
		graph = graph.bytes(graphOutput, output.describe())
	}
	return message{}.ints(modelIRVersion, irVersion).text(modelProducer, "nrm").bytes(modelGraph, graph).bytes(modelOpset, message{}.ints(opsetVersion, Opset))
}

func (t *tensor) encodeNode() (node message) {
	for _, operand := range t.operands {
		node = node.text(nodeInput, operand.name)
	}
	node = node.text(nodeOutput, t.name).text(nodeOp, t.op)
	for _, a := range t.attributes {
		node = node.bytes(nodeAttribute, a)
	}
	return node
}

func (v *value) describe() message {
	shape := message{}.bytes(shapeDim, message{}.text(dimName, "batch"))
	for _, dim := range v.shape.Dimensions {
		shape = shape.bytes(shapeDim, message{}.ints(dimValue, dim))
	}
	tensor := message{}.ints(typeElement, dataTypes[v.shape.DType]).bytes(typeShape, shape)
	return message{}.text(infoName, v.name).bytes(infoType, message{}.bytes(typeTensor, tensor))
}
