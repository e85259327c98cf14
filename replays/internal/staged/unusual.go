package staged

import (
	"context"
	"errors"
	"math/rand/v2"
	"testing"

	"github.com/nrm/nrm/agents/playback"
	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/envs/plane"
	"github.com/nrm/nrm/ltlf"
	"github.com/nrm/nrm/replays"
	"github.com/nrm/nrm/tasks"
)

// Still is a make-believe agent for any source. It takes one action, or one value for each choice or control, at every step.
type Still struct {
	Action  int
	Control []float32
	Policy  []float64
}

// Play implements playback.Agent.
func (s Still) Play(_ context.Context, source envs.Source, episodes []playback.Episode, watch func(*playback.Moment)) error {
	batch, inspector, err := source.Open(1)
	if err != nil {
		return err
	}
	for _, episode := range episodes {
		moves := []envs.Move{{Action: s.Action, Control: s.Control, Obs: make([]byte, source.Spec().Size())}}
		err = batch.Reset([]envs.Start{{Task: episode.Task, Seed: episode.Seed, Obs: moves[0].Obs}})
		for step := 0; err == nil; step++ {
			m := playback.Moment{Episode: episode, Step: step, Move: moves[0], Truth: inspector.Truth(0), Actions: s.Policy}
			if watch(&m); m.Ended() {
				break
			}
			err = batch.Step(moves)
		}
	}
	return errors.Join(err, batch.Close())
}

// Record returns a replay of one episode of that agent.
func (s Still) Record(t testing.TB, env envs.Environment, formula string, end automaton.End) *replays.Replay {
	t.Helper()
	task, err := tasks.Parse(formula, ltlf.Default)
	must(t, err)
	machine, err := task.WithEnd(end).Machine(env.Symbols(), "")
	must(t, err)
	source, err := env.Source([]*automaton.Machine{machine}, envs.Pixels)
	must(t, err)
	camera := replays.NewCamera(source)
	e, err := camera.Record(t.Context(), s, playback.Episode{Seed: 1})
	must(t, errors.Join(err, camera.Close()))
	return &replays.Replay{Setting: *replays.NewSetting("staged", []replays.Task{replays.NewTask(formula, formula, machine, nil)}, source), Episodes: []*replays.Episode{e}}
}

// clock ignores seeds and actions. It tells tick on each third step, and pays 10 for it less a step cost. Its floats are its step, less 2.
type clock struct {
	spec envs.Spec
	step int
}

func (c *clock) Reset([]envs.Start) error { c.step = 0; return nil }
func (c *clock) Close() error             { return nil }

func (c *clock) Step(_ []envs.Move, results []envs.Result) error {
	if c.step++; c.step%3 == 0 {
		results[0] = envs.Result{Symbol: "tick", Reward: 9.5}
	} else {
		results[0] = envs.Result{Reward: -0.5}
	}
	return nil
}

func (c *clock) Observe(_ int, obs []byte) {
	bytes := c.spec.ArrayBytes()
	if c.spec.FloatArray {
		bytes = 0
	}
	for i := range bytes {
		obs[i] = byte(rand.Uint32())
	}
	for at := bytes; at < len(obs); at += 4 {
		envs.PutFloats(obs[at:], float32(c.step-2))
	}
}

// Unusual returns a replay of each kind of observation, action and end that a grid with the default end lacks.
func Unusual(t testing.TB) map[string]*replays.Replay {
	t.Helper()
	clockOf := func(spec envs.Spec) envs.Environment {
		spec.Horizon = 10
		env, err := envs.Define(envs.Definition{Name: "secret", Spec: spec, Symbols: []string{"tick"}, Open: func(int) (envs.Simulator, error) { return &clock{spec: spec}, nil }})
		must(t, err)
		return env
	}
	flat, err := plane.FlatWorld()
	must(t, err)
	zones, err := plane.Zones()
	must(t, err)
	mixed, floats := envs.Spec{Height: 6, Width: 8, Channels: 4, Floats: 3, Choices: []int{2, 3}, OwnRewards: true}, envs.Spec{Height: 4, Width: 4, Channels: 6, FloatArray: true, Actions: 1}
	return map[string]*replays.Replay{
		"flat":   Still{Action: 4}.Record(t, flat, "F((red & magenta) & F(blue & !green)) & G !yellow", ""),
		"zones":  Still{Control: []float32{-0.25, 1}, Policy: []float64{-0.5, 1.5, 0.25, 1.25}}.Record(t, zones, "F(red & F blue)", ""),
		"mixed":  Still{Control: []float32{1, 2}, Policy: []float64{0.25, 0.75, 0.125, 0.25, 0.625}}.Record(t, clockOf(mixed), "F tick", automaton.EndRepeat),
		"floats": Still{}.Record(t, clockOf(floats), "G(tick -> X !tick)", automaton.EndHorizon),
	}
}
