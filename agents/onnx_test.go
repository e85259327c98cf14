package agents

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"slices"
	"testing"

	"github.com/nrm/nrm/agents/aids"
	"github.com/nrm/nrm/agents/grounding"
	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/internal/pytest"
	"github.com/nrm/nrm/neural"
	"github.com/nrm/nrm/neural/networks"
	"github.com/nrm/nrm/rl"
)

// exportCase is an export, and what its agent made of an episode of each task.
type exportCase struct {
	Export           Export
	Grounder, Policy []byte
	Episodes         [][]exportStep
}

type exportStep struct {
	Frame              []byte
	Own, Read, Actions []float64
	Value              float32
}

// randomFrame has floats far from 0 and 1, as normalisation must undo. A spread above 1 takes them past what the encoder was fitted to.
func randomFrame(spec envs.Spec, spread float64, rng *rand.Rand) []byte {
	frame := make([]byte, spec.Size())
	for i := range frame {
		frame[i] = byte(rng.Uint32())
	}
	floats := frame
	if !spec.FloatArray {
		floats = frame[spec.ArrayBytes():]
	}
	for i := range len(floats) / 4 {
		envs.PutFloats(floats[4*i:], float32(30+5*spread*rng.NormFloat64()))
	}
	return frame
}

// scrambled returns an agent with a fitted encoder, and with no weight left at its first value, which is often 0.
func scrambled(spec envs.Spec, machines []*automaton.Machine, settings Settings, rng *rand.Rand) (*Agent, error) {
	a, err := newAgent(spec, machines, settings)
	if err != nil {
		return nil, err
	}
	var frames [][]byte
	for range 8 {
		frames = append(frames, randomFrame(spec, 1, rng))
	}
	a.network.Encoder().Fit(slices.Values(frames), rng)
	all := []*neural.Weights{a.policy.(*neuralPolicy).Weights()}
	var grounders []*grounding.Grounder
	if a.model != nil {
		grounders = a.model.Grounders
	}
	for _, g := range grounders {
		all = append(all, &g.Weights)
	}
	for _, p := range neural.Join(all...).Params() {
		for i, x := range p.Values() {
			p.Values()[i] = 1.5*x + float32(0.03*rng.NormFloat64())
		}
	}
	return a, solveMixture(a)
}

func newExportCase(t *testing.T, a *Agent, rng *rand.Rand) exportCase {
	t.Helper()
	e := orPanic(a.Export())
	c := exportCase{Export: e, Grounder: e.Grounder, Policy: e.Policy, Episodes: make([][]exportStep, len(e.Tasks))}
	for task := range c.Episodes {
		if err := a.Reset(task, 0); err != nil {
			t.Fatal(err)
		}
		for i := range 4 {
			step := exportStep{Frame: randomFrame(a.Spec, float64(1+i), rng), Actions: make([]float64, a.actions.Params())}
			orPanic(a.Act(step.Frame))
			params, value := a.episode.actor.Output(0)
			a.actions.Describe(step.Actions, params, 1)
			if step.Value = value; a.Grounds() {
				step.Own, step.Read = a.episode.readings(0)[0], orPanic(a.Read(step.Frame))
			}
			c.Episodes[task] = append(c.Episodes[task], step)
		}
	}
	return c
}

func TestONNXRuntimeGivesTheSameProbabilities(t *testing.T) {
	python := pytest.ONNXRuntime(t)
	t.Parallel()
	game, rng := setUp("paper", envs.Pixels, "", "paper8", "paper2"), rand.New(rand.NewPCG(1, 1))
	specs := []envs.Spec{
		{Height: 28, Width: 42, Channels: 3, Patch: 7, Actions: 4},
		{Height: 32, Width: 32, Channels: 2, Patch: 8, FloatArray: true, Floats: 3, Controls: 2},
		{Height: 1, Width: 1, Channels: 9, Patch: 1, Floats: 20, Choices: []int{2, 3}},
		{Height: 1, Width: 1, Channels: 2, Patch: 1, FloatArray: true, Floats: 1, Actions: 20},
		{Floats: 2, Controls: 1},
	}
	cases := map[string]exportCase{}
	for _, network := range Networks() {
		before := len(cases)
		for _, spec := range specs {
			for _, sample := range []string{"", "mixed"} {
				s := DefaultSettings("", "")
				s.Network, s.Sample, s.Without = network, sample, []string{aids.Replanning}
				if a, err := scrambled(spec, game.machines, s, rng); err == nil {
					cases[fmt.Sprint(network, " on ", spec.DescribeObservations(), " ", sample)] = newExportCase(t, a, rng)
				}
			}
		}
		if len(cases) == before {
			t.Errorf("the %s network takes none of the observations", network)
		}
	}
	for _, variant := range [][2]string{{"lstm"}, {"reactive"}, {"nrm", "bears"}, {"nrm", "mixture"}, {"nrm", "diffusion"}, {"nrm", "disentangle"}} {
		s := DefaultSettings(variant[0], "")
		s.Mitigate = slices.DeleteFunc(variant[1:], func(name string) bool { return name == "" })
		cases[fmt.Sprint(variant)] = newExportCase(t, orPanic(scrambled(specs[0], game.machines, s, rng)), rng)
	}
	for _, encoder := range append(networks.Encoders()[1:], networks.Centred, networks.Board) {
		s := DefaultSettings("", "")
		s.Encoder = encoder
		for _, spec := range []envs.Spec{specs[0], {Height: 32, Width: 48, Channels: 1, Patch: 16, Actions: 4}} {
			cases[fmt.Sprint(encoder, spec.Channels)] = newExportCase(t, orPanic(scrambled(spec, game.machines, s, rng)), rng)
		}
	}
	// The first of these has floats in its picture and beside it, and the second is shrunk and padded.
	for _, spec := range []envs.Spec{specs[1], {Height: 37, Width: 141, Channels: 1, Patch: 1, Actions: 2}} {
		s := DefaultSettings("", "")
		s.Encoder = networks.Convolutions
		cases[fmt.Sprint(s.Encoder, " on ", spec.DescribeObservations())] = newExportCase(t, orPanic(scrambled(spec, game.machines, s, rng)), rng)
	}
	for _, spec := range specs {
		s := DefaultSettings("", rl.DQN)
		if spec.Controls > 0 {
			s = DefaultSettings("", rl.SAC)
		}
		cases[fmt.Sprint(s.Algo, " on ", spec.DescribeObservations())] = newExportCase(t, orPanic(scrambled(spec, game.machines, s, rng)), rng)
	}
	learner := playRounds(orPanic(NewTrainer(game, game.machines, small("flnrm"))), 12).Agent()
	if learner.Learned()[0].States() == 1 {
		t.Error("the agent has learned no machine, so its case shows little")
	}
	cases["flnrm"] = newExportCase(t, learner, rng)
	withRegions, _ := cartTrainer(aids.Caution)
	cases["regions"] = newExportCase(t, withRegions.Agent(), rng)

	cmd := exec.Command(python, "testdata/play_onnx.py")
	cmd.Stdin = bytes.NewReader(orPanic(json.Marshal(cases)))
	output, err := cmd.CombinedOutput()
	if t.Logf("%d agents, with a largest error of %s", len(cases), output); err != nil {
		t.Fatal(err)
	}
}
