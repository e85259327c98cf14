package offline_test

import (
	"bytes"
	"encoding/json"
	"os/exec"
	"slices"
	"testing"

	"github.com/nrm/nrm/agents/offline"
	"github.com/nrm/nrm/internal/npy"
	"github.com/nrm/nrm/internal/pytest"
)

// runONNX gives frames to each exported grounder, and demands what Predict gave for the examples.
const runONNX = `
import base64, json, sys
import numpy as np, onnxruntime
for name, case in json.load(sys.stdin).items():
    frames = np.frombuffer(base64.b64decode(case["Frames"]), np.uint8).reshape(-1, *case["Frame"])
    model = onnxruntime.InferenceSession(base64.b64decode(case["Grounder"]))
    got = model.run(["probabilities"], {"observation": frames})[0].reshape(len(frames) // 2, 2, -1)
    want = np.reshape(case["Predicted"], (len(got), 2, -1))
    assert want.std() > 0.05, name
    for concept, (first, end) in enumerate(case["Columns"]):
        np.testing.assert_allclose(got[:, concept, first:end], want[:, concept, : end - first], rtol=case["Ties"], atol=1e-4, err_msg=name)
`

func TestONNXRuntimeGivesWhatPredictDoes(t *testing.T) {
	python := pytest.ONNXRuntime(t)
	type exported struct {
		Grounder, Frames []byte
		Frame            []int
		Predicted        []float32
		Columns          [2][2]int
		Ties             float64
	}
	const side = 8
	cases, vectors := map[string]exported{}, half()[0]
	var pixels []byte
	for row := range slices.Chunk(vectors.Data(), frameSize) {
		pixels = append(pixels, bytes.Repeat(row, side)...)
	}
	pictures, shared := npy.New("inputs", pixels, vectors.Rows(), 2, side, frameSize, 1), [2][2]int{{0, 5}, {0, 5}}
	for name, c := range map[string]struct {
		toml     string
		inputs   *npy.Array
		mitigate []string
		columns  [2][2]int
	}{
		"pictures":    {halfValues, pictures, nil, shared},
		"per concept": {"values_of = {a = [0, 1, 2], b = [0, 1, 2, 3, 4]}", vectors, nil, [2][2]int{{0, 3}, {3, 8}}},
		"mixture":     {halfValues + halfSeen, vectors, []string{"mixture"}, shared},
		"bears":       {halfValues, vectors, []string{"bears"}, shared},
	} {
		task, s := staticTask(c.toml), offline.DefaultSettings()
		data := must(offline.Read(save(t.TempDir(), append(half(), c.inputs)...), task, nil))
		s.Mitigate, s.Steps = c.mitigate, 4000+76_000*len(c.mitigate)
		trainer := must(offline.NewTrainer(t.Context(), task, data, nil, data.Survey(s), nil))
		trained(t, trainer, data)
		predicted, _, err := trainer.Predict(t.Context(), data)
		grounder := must(trainer.Export(t.Context())).Grounder
		cases[name] = exported{grounder, c.inputs.Data(), c.inputs.Shape[2:], must(predicted, err), c.columns, 0.011 * float64(len(c.mitigate))}
	}
	cmd := exec.Command(python, "-c", runONNX)
	cmd.Stdin = bytes.NewReader(must(json.Marshal(cases)))
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
}
