package envs_test

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	. "github.com/nrm/nrm/envs"
	. "github.com/nrm/nrm/envs/internal/envtest"

	"github.com/nrm/nrm/automaton"
)

// script is an Env that gives its results in turn, and shows the number of steps taken.
type script struct {
	results []Result
	steps   int
}

func (s *script) Reset(_ int, _ uint64, obs []byte) error {
	s.steps, obs[0] = 0, 0
	return nil
}

func (s *script) Step(_ int, obs []byte) (Result, error) {
	if s.steps == len(s.results) {
		return Result{}, errors.New("the script has run out")
	}
	s.steps++
	obs[0] = byte(s.steps)
	return s.results[s.steps-1], nil
}

func oneByte(horizon int) Spec {
	return Spec{Height: 1, Width: 1, Channels: 1, Actions: 4, Horizon: horizon}
}

func scriptedEnv(symbols []string, results ...Result) *Custom {
	return Must(NewCustom("script", oneByte(3), symbols, func() (Env, error) { return &script{results: results}, nil }))
}

func scripted(task string, symbols []string, results ...Result) Source {
	return Must(scriptedEnv(symbols, results...).Source(Machines(task, []string{"empty", "c", "b", "a"}), Pixels))
}

// judged is scripted for an environment that pays rewards and tells symbols too.
func judged(task string, results ...Result) Source {
	spec := oneByte(3)
	spec.OwnRewards = true
	env := Must(NewCustom("script", spec, []string{"a", "b", "c"}, func() (Env, error) { return &script{results: results}, nil }))
	return Must(env.Source(Machines(task, env.Symbols()), Pixels))
}

func TestCustomEpisodes(t *testing.T) {
	const task, third = "F(a & F b) & G !c", 100.0 / 3
	abc := []string{"a", "b", "c"}
	for _, c := range []struct {
		source Source
		want   string
	}{
		{scripted(task, abc, Result{Symbol: "a", Reward: 7}, Result{}, Result{Symbol: "b"}), "[50 0 50] success"},
		{scripted(task, abc, Result{Symbol: "a"}, Result{Symbol: "c", Truncated: true}), "[50 -150] terminated"},
		{scripted(task, abc, Result{}, Result{Symbol: "empty"}, Result{}), "[0 0 0] truncated"},
		{scripted(task, abc, Result{Symbol: "a", Terminated: true}), "[50] stopped"},
		{scripted(task, abc, Result{Symbol: "a", Failed: true}), "[50] failed"},
		{scripted(task, abc, Result{Symbol: "a"}, Result{Symbol: "b", Failed: true}), "[50 50] success"},
		{scripted(task, abc, Result{Terminated: true, Outcome: automaton.Success}), "[0] stopped"},
		{scripted(task, abc, Result{Truncated: true}), "[0] truncated"},
		{scripted(task, abc, Result{}, Result{Symbol: "gem"}), `environment "script": step 2 of an episode: unknown symbol "gem"`},
		{scripted(task, abc), `environment "script": the script has run out`},

		{scripted(task, nil, Result{Reward: 50}, Result{Reward: 50}), "[50 50] success"},
		{scripted(task, nil, Result{Reward: 50}, Result{Reward: -150, Terminated: true}), "[50 -150] terminated"},
		{scripted(task, nil, Result{Reward: 1e-6, Terminated: true}), "[1e-06] stopped"},
		{scripted("F(a & F(b & F c))", nil, Result{Reward: float64(float32(third))}, Result{Reward: 33.33}, Result{Reward: 33.34}), "[33.33333206176758 33.33 33.34] success"},
		{scripted(task, nil, Result{Reward: 4.99}, Result{Reward: 50}, Result{Reward: 50}), "[4.99 50 50] truncated"},
		{scripted(task, nil, Result{Reward: -0.01, Outcome: automaton.Success}, Result{Reward: 5, Terminated: true}), "[-0.01 5] terminated"},
		{scripted(task, nil, Result{Reward: -0.01}, Result{Reward: 5, Terminated: true, Outcome: automaton.Success}), "[-0.01 5] success"},
		{scripted(task, nil, Result{Reward: 50}, Result{Reward: 50, Outcome: automaton.Failure}), "[50 50] terminated"},
		{judged(task, Result{Symbol: "a", Reward: 4.9}, Result{Symbol: "b", Reward: 5.1}), "[4.9 5.1] success"},
		{judged(task, Result{Symbol: "c", Reward: 100}), "[100] terminated"},
		{scripted(task, nil, Result{Reward: math.NaN()}), "the reward is NaN"},
		{scripted(task, nil, Result{Reward: math.Inf(1)}), "the reward is +Inf"},
	} {
		if got := Story(c.source); !strings.Contains(got, c.want) {
			t.Errorf("got %s\nwant %s", got, c.want)
		}
	}
}

func TestCustomSpecs(t *testing.T) {
	for side, want := range map[[2]int]int{{64, 64}: 8, {84, 84}: 7, {210, 160}: 10, {17, 19}: 1} {
		if got := Must(NewCustom("", Spec{Height: side[0], Width: side[1], Channels: 3, Actions: 2, Horizon: 1}, nil, nil)).Spec().Patch; got != want {
			t.Errorf("%v: patch %d, want %d", side, got, want)
		}
	}
	for want, spec := range map[string]Spec{
		"patch 3 does not divide":  {Height: 8, Width: 8, Channels: 1, Patch: 3, Actions: 2, Horizon: 1},
		"number of actions is 0":   {Height: 8, Width: 8, Channels: 1, Patch: 0, Actions: 0, Horizon: 1},
		"more than one of actions": {Floats: 1, Actions: 2, Controls: 1, Horizon: 1},
		"number of floats is -1":   {Floats: -1, Actions: 2, Horizon: 1},
		"height is 0":              {Floats: 1, Channels: 3, Actions: 2, Horizon: 1},
		"values of a choice is 0":  {Floats: 1, Choices: []int{2, 0}, Horizon: 1},
		"horizon is 0":             {Height: 8, Width: 8, Channels: 1, Patch: 0, Actions: 2, Horizon: 0},
		"limit reached":            {Height: 1 << 21, Width: 1 << 21, Channels: 1 << 22, Patch: 0, Actions: 2, Horizon: 1},
	} {
		_, err := Define(Definition{Spec: spec})
		WantError(t, err, want)
	}
	_, err := NewCustom("", oneByte(1), []string{"a", "a"}, nil)
	WantError(t, err, "listed twice")
	_, err = scriptedEnv([]string{"a"}).Source(Machines("F b", []string{"a", "b", "empty"}), Pixels)
	WantError(t, err, `has no symbol "b"`)
	_, err = scriptedEnv(nil).Source(Machines("F a", []string{"a"}), Coords)
	WantError(t, err, "is for grid worlds")
}

func TestProbesComeFromPlayThatNoTaskEnds(t *testing.T) {
	abc, obs := []string{"a", "b", "c"}, []byte{0}
	prober := scripted("F a", abc, Result{Symbol: "a"}, Result{}, Result{Symbol: "b"}).(Prober)
	for symbol, step := range []byte{2, 0, 3, 1} { // empty, c, b, a
		if ok := prober.Probe(symbol, 5, obs); ok != (step > 0) || ok && obs[0] != step {
			t.Errorf("symbol %d: %v, the frame of step %d", symbol, ok, obs[0])
		}
	}
	WantError(t, ProbeError(scripted("F a", abc).(Prober)), "run out")
	if _, probes := scripted("F a", nil).(Prober); probes || ProbeError(prober) != nil {
		t.Error("only an environment that tells symbols can probe")
	}
}

// leaky is an Env that carries a count from one episode to the next.
type leaky struct{ resets byte }

func (l *leaky) Reset(_ int, _ uint64, obs []byte) error {
	l.resets, obs[0] = l.resets+1, 0
	return nil
}

func (l *leaky) Step(_ int, obs []byte) (Result, error) {
	obs[0] = l.resets
	return Result{}, nil
}

func TestCheck(t *testing.T) {
	check := func(env Environment, machines []*automaton.Machine) Report {
		return Must(Check(t.Context(), env, machines, 500))
	}
	for _, name := range WorldNames() {
		env := Must(Load(t.Context(), name))
		if name == "digits" {
			env = Must(WithData(env, Folder(t, Digits())))
		}
		if r := check(env, nil); r.Violation != "" || !r.Deterministic || r.Steps < 500 {
			t.Errorf("%s: %+v", name, r)
		}
	}
	r := check(Must(NewCustom("leaky", oneByte(3), nil, func() (Env, error) { return new(leaky), nil })), nil)
	if r.Violation != "" || r.Deterministic || !strings.Contains(r.Notes[0], "not deterministic: the same seed and actions gave another observation at step 1") {
		t.Errorf("leaky: %+v", r)
	}
	paying := scriptedEnv(nil, Result{Reward: 1}, Result{Reward: 2, Terminated: true})
	if r := check(paying, nil); r.Violation != "" || !slices.Equal(r.Rewards, []float64{1, 2}) || r.Steps != 2*r.Episodes {
		t.Errorf("any rewards: %+v", r)
	}
	if r := check(paying, Machines("F a", []string{"a", "empty"})); r.Successes != r.Episodes || r.RewardModel.String() != "0.01 × the machine's, plus 1 a step" {
		t.Errorf("scaled rewards: %+v", r)
	}
	paying = scriptedEnv(nil, Result{Reward: 1}, Result{Reward: 5}, Result{Reward: 1}, Result{Reward: 2, Terminated: true})
	if r := check(paying, Machines("F a", []string{"a", "empty"})); !strings.Contains(r.Violation, "fit no reading of the task") {
		t.Errorf("wrong rewards: %+v", r)
	}
	blind := testWorld("@ab#c", "view = 'centred'\nwindow = 1\nlooks = {a = ['gem'], b = ['gem']}")
	warnings := strings.Join(check(blind, Machines("F c", blind.Symbols())).Warnings, "\n")
	for _, want := range []string{"both with a and without it", "never met c", "never earned a reward"} {
		if !strings.Contains(warnings, want) {
			t.Errorf("no %q in %s", want, warnings)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := Check(ctx, blind, nil, 500)
	WantError(t, err, "canceled")
}

// unsteady is an Env whose hundredth step, counted over all its episodes, shows something else.
type unsteady struct{ steps *int }

func (unsteady) Reset(_ int, _ uint64, obs []byte) error {
	obs[0] = 0
	return nil
}

func (u unsteady) Step(_ int, obs []byte) (Result, error) {
	if *u.steps++; *u.steps == 100 {
		obs[0] = 1
	}
	return Result{}, nil
}

func TestDeterministic(t *testing.T) {
	for _, horizon := range []int{1, 1_000_000} {
		for from, want := range map[int]bool{0: false, 100: true} {
			steps := from
			env := Must(NewCustom("unsteady", oneByte(horizon), nil, func() (Env, error) { return unsteady{&steps}, nil }))
			if got := Must(Deterministic(t.Context(), Must(env.Source(Machines("F a", []string{"a", "empty"}), Pixels)))); got != want || steps-from > 800 {
				t.Errorf("horizon %d: got %v after %d steps, want %v", horizon, got, steps-from, want)
			}
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if !Must(Deterministic(ctx, gameOf(testWorld("@a", ""), "F a"))) {
		t.Error("a grid must answer without playing")
	}
}

// slider is a ControlEnv that shows the sum of its controls.
type slider struct{ at float32 }

func (s *slider) Reset(_ int, _ uint64, obs []byte) error {
	s.at = 0
	PutFloats(obs, 0)
	return nil
}

func (s *slider) Step(control []float32, obs []byte) (Result, error) {
	s.at += control[0]
	PutFloats(obs, s.at/(s.at-0.25)*(s.at-0.25)) // NaN at a quarter
	return Result{}, nil
}

func sliderSource(spec Spec) Source {
	env := Must(NewControlled("slider", spec, nil, func() (ControlEnv, error) { return new(slider), nil }))
	return Must(env.Source(Machines("F a", []string{"a", "empty"}), Pixels))
}

func TestControlsAreChecked(t *testing.T) {
	continuous, choices := Spec{Floats: 1, Controls: 1, Horizon: 9}, Spec{Floats: 1, Choices: []int{3}, Horizon: 9}
	for _, c := range []struct {
		spec    Spec
		control []float32
		want    string
	}{
		{continuous, nil, "a control of 0 values"},
		{continuous, []float32{1.5}, "must be from -1 to 1"},
		{continuous, []float32{float32(math.NaN())}, "must be from -1 to 1"},
		{continuous, []float32{0.25}, "an observation holds the value NaN"},
		{choices, []float32{0.5}, "a whole number below 3"},
		{choices, []float32{3}, "a whole number below 3"},
	} {
		batch, _, _ := sliderSource(c.spec).Open(1)
		WantError(t, errors.Join(batch.Reset([]Start{{}}), batch.Step([]Move{{Control: c.control, Obs: make([]byte, 4)}})), c.want)
	}
}

// Independent controls would have moved the slider about 8 in 100 steps.
func TestRandomPlayHoldsContinuousActions(t *testing.T) {
	const episodes = 200
	source := sliderSource(Spec{Floats: 1, Controls: 1, Horizon: 100})
	batch, _, _ := source.Open(1)
	rng, begun, squares := rand.New(rand.NewPCG(1, 1)), 0, 0.0
	err := RandomPlay(t.Context(), batch, source.Spec(), 1, func(int) (RandomEpisode, bool) {
		begun++
		return RandomEpisode{Actions: rng}, begun <= episodes
	}, func(s *RandomStep) bool {
		if s.Ended() {
			squares += math.Pow(float64(Float(s.Move.Obs, 0)), 2)
		}
		return true
	})
	if distance := math.Sqrt(squares / episodes); err != nil || distance < 25 {
		t.Errorf("it moved %.1f, %v", distance, err)
	}
}

func TestRegisteredWorldLoadsByNameAndStopsWithItsContext(t *testing.T) {
	if !slices.Contains(WorldNames(), "scripted") {
		Register("scripted", func(context.Context, Options) (Environment, error) {
			return scriptedEnv([]string{"a"}, Result{}, Result{}, Result{}), nil
		})
	}
	ctx, cancel := context.WithCancel(t.Context())
	env := Must(Load(ctx, "scripted"))
	if env.Name() != "scripted" {
		t.Errorf("it is called %s", env.Name())
	}
	cancel()
	WantError(t, ProbeError(Must(env.Source(Machines("F a", env.Symbols()), Pixels)).(Prober)), "canceled")
	_, err := LoadWorld("scripted")
	WantError(t, err, "a grid world is needed")
	_, err = Load(ctx, "scriptd")
	WantError(t, err, `did you mean "scripted"?`)
	for _, name := range []string{"scripted", "wilds", "my.toml", ""} {
		func() {
			defer func() { _ = recover() }()
			Register(name, func(context.Context, Options) (Environment, error) { return nil, nil })
			t.Errorf("%q was registered", name)
		}()
	}
}
