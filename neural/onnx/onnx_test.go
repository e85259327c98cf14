package onnx

import (
	"encoding/json"
	"errors"
	"math/rand/v2"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/gomlx/compute"
	"github.com/gomlx/compute/dtypes"
	. "github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/ml/layers/activation"

	"github.com/nrm/nrm/internal/pytest"
	"github.com/nrm/nrm/neural"
)

// fixed returns a constant of arbitrary values.
func fixed(x *Node, dims ...int) *Node {
	size := 1
	for _, dim := range dims {
		size *= dim
	}
	return Reshape(Const(x.Graph(), normals(size)), dims...)
}

func normals(n int) (values []float32) {
	for rng := rand.New(rand.NewPCG(uint64(n), 0)); len(values) < n; {
		values = append(values, float32(rng.NormFloat64()))
	}
	return values
}

// graphs take pictures of shape [1, 7, 6, 4].
var graphs = map[string]func(x *Node) *Node{
	"unary": func(x *Node) *Node {
		positive := AddScalar(Abs(x), 0.5)
		return Concatenate([]*Node{Ceil(x), Cos(x), Erf(x), Exp(x), Floor(x), Log(positive), Sigmoid(x), Neg(x), Sign(x), Sin(x), Sqrt(positive), Rsqrt(positive), Tanh(x)}, 1)
	},
	"binary": func(x *Node) *Node {
		y, mean := fixed(x, 1, 7, 1, 4), ReduceAllMean(x)
		return Concatenate([]*Node{Add(x, y), Sub(mean, x), Mul(y, mean), Div(x, y), Max(x, y), Min(y, x), Pow(Abs(y), x), ClipScalar(x, -0.5, 1)}, 2)
	},
	"comparisons": func(x *Node) *Node {
		var parts []*Node
		for _, compare := range []func(x, y *Node) *Node{Equal, GreaterThan, GreaterOrEqual, LessThan, LessOrEqual} {
			holds := compare(Floor(x), ZerosLike(x))
			parts = append(parts, Where(holds, x, Scalar(x.Graph(), dtypes.Float32, 7)), ConvertDType(holds, dtypes.Float32))
		}
		return Concatenate(parts, 0)
	},
	"activations": func(x *Node) *Node {
		return Concatenate([]*Node{activation.Relu(x), activation.LeakyRelu(x), activation.Swish(x), activation.Gelu(x), Softmax(x, 2)}, 3)
	},
	"axes": func(x *Node) *Node {
		x = Pad(TransposeAllAxes(x, 3, 0, 2, 1), Scalar(x.Graph(), dtypes.Float32, 2), PadAxis{Start: 1}, PadAxis{End: 2})
		return Concatenate([]*Node{Slice(x, AxisRange(1, 5).Stride(2), AxisRange(), AxisElem(3)), fixed(x, 2, 3, 2, 7)}, 2)
	},
	"reductions": func(x *Node) *Node {
		return Concatenate([]*Node{ReduceMax(x, 1, 2), ReduceMin(x, 1, 3), ReduceMean(x, 3, 2)}, 1)
	},
	"constant":       func(x *Node) *Node { return BroadcastPrefix(fixed(x, 2, 3), 2) },
	"weights right":  func(x *Node) *Node { return Einsum("nhwc,cow->nho", x, fixed(x, 4, 5, 6)) },
	"weights left":   func(x *Node) *Node { return Einsum("hoc,nhwc->honw", fixed(x, 7, 2, 4), x) },
	"batched weight": func(x *Node) *Node { return Einsum("nhwc,hoc->hnwo", x, fixed(x, 7, 2, 4)) },
	"attention":      func(x *Node) *Node { return Einsum("nhwc,nhvc->nhwv", x, Tanh(x)) },
	"convolution":    func(x *Node) *Node { return Convolve(x, fixed(x, 3, 2, 4, 5)).PadSame().Strides(2).Done() },
	"dilated": func(x *Node) *Node {
		return Convolve(Concatenate([]*Node{x, Neg(x)}, 0), fixed(x, 2, 2, 2, 6)).Dilations(2).ChannelGroupCount(2).Done()
	},
	"max pooling":  func(x *Node) *Node { return MaxPool(AddScalar(x, -9)).Window(3).Strides(2).PadSame().Done() },
	"mean pooling": func(x *Node) *Node { return MeanPool(x).Window(2).Done() },
}

// Each model runs on a batch, and must give what GoMLX gives for each example alone.
func TestONNXRuntimeAgreesWithGoMLX(t *testing.T) {
	python := pytest.ONNXRuntime(t)
	type example struct {
		Model          []byte
		Inputs, Wanted []float32
	}
	const size = 7 * 6 * 4
	examples := map[string]example{}
	for name, build := range graphs {
		e, flat := example{Inputs: normals(3 * size)}, func(x *Node) *Node { return Reshape(build(x), 1, -1) }
		var err error
		if e.Model, err = Write(name, func(m *Model) { m.Output("y", flat(m.Input("x", dtypes.Float32, 7, 6, 4))) }); err != nil {
			t.Fatal(err)
		}
		call := neural.Compile(func(b *neural.Builder) []*Node { return []*Node{flat(b.Floats(1, 7, 6, 4))} }).NewCall()
		for input := range slices.Chunk(e.Inputs, size) {
			copy(call.In[0], input)
			call.Run()
			e.Wanted = append(e.Wanted, call.Out[0]...)
		}
		examples[name] = e
	}
	text, err := json.Marshal(examples)
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command(python, "-c", `
import base64, json, sys, numpy as np, onnxruntime
for name, e in json.load(sys.stdin).items():
    got, = onnxruntime.InferenceSession(base64.b64decode(e["Model"])).run(["y"], {"x": np.float32(e["Inputs"]).reshape(3, 7, 6, 4)})
    np.testing.assert_allclose(got, np.reshape(e["Wanted"], (3, -1)), rtol=1e-5, atol=1e-5, err_msg=name)`)
	cmd.Stdin = strings.NewReader(string(text))
	if output, err := cmd.CombinedOutput(); err != nil || len(output) > 0 {
		t.Fatalf("%v\n%s", err, output)
	}
}

func TestAnUnknownOperationIsNamed(t *testing.T) {
	_, err := Write("network", func(m *Model) { m.Output("y", Reverse(m.Input("x", dtypes.Float32, 2), 1)) })
	if !errors.Is(err, compute.ErrNotImplemented) || !strings.Contains(err.Error(), "Reverse") {
		t.Error(err)
	}
}
