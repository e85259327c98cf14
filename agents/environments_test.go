package agents

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/nrm/nrm/agents/grounding"
	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/ltlf"
	"github.com/nrm/nrm/tasks"
)

// variant is how a user's environment differs from the game that it wraps.
type variant struct {
	// pay, if not nil, makes its own reward of the machine's.
	pay         func(reward float64, step int, rng *rand.Rand) float64
	hideSymbols bool
	ignoreSeed  bool
}

var variants = map[string]variant{
	"exact": {},
	// The smallest reward of figure13 is 100/3.
	"noisy": {pay: func(r float64, _ int, rng *rand.Rand) float64 { return 0.1*r - 0.01 + rng.NormFloat64()/3 }},
	"noisy, with no symbols": {hideSymbols: true, pay: func(r float64, _ int, rng *rand.Rand) float64 {
		return 0.1*r - 0.01 + rng.NormFloat64()/3
	}},
	"shrinking":      {pay: func(r float64, step int, _ *rand.Rand) float64 { return r / 100 * (1 - 0.9*float64(step)/75) }},
	"never positive": {pay: func(r float64, _ int, _ *rand.Rand) float64 { return r/100 - 1 }},
	"seedless":       {ignoreSeed: true},
}

type variantEnv struct {
	variant
	game    setup
	episode *envs.Episode
	rng     *rand.Rand
}

func (e *variantEnv) Reset(task int, seed uint64, obs []byte) error {
	if e.ignoreSeed {
		seed = rand.Uint64()
	}
	e.episode, e.rng = e.game.Start(task, seed), rand.New(rand.NewPCG(seed, 0))
	e.episode.Observe(obs)
	return nil
}

func (e *variantEnv) Step(action int, obs []byte) (result envs.Result, _ error) {
	reward, terminated, _ := e.episode.Step(action)
	e.episode.Observe(obs)
	if e.pay != nil {
		result.Reward, result.Terminated = e.pay(reward, e.episode.Steps(), e.rng), terminated
	}
	if !e.hideSymbols {
		result.Symbol = e.game.machines[0].Symbols[e.episode.Truth().Symbol]
	}
	return result, nil
}

func (v variant) of(game setup) envs.Source {
	spec, symbols := game.Spec(), game.machines[0].Symbols
	if spec.OwnRewards = v.pay != nil; v.hideSymbols {
		symbols = nil
	}
	custom := orPanic(envs.NewCustom("variant", spec, symbols, func() (envs.Env, error) { return &variantEnv{variant: v, game: game}, nil }))
	return orPanic(custom.Source(game.machines, envs.Pixels))
}

// trainVariant trains on figure13 to a success of 0.95, and judges the grounder in the game itself.
func trainVariant(tb testing.TB, v variant, seed uint64) (result Result, taskAccuracy float64) {
	game, s := setUp("wilds", envs.Pixels, "", "figure13"), DefaultSettings("", "")
	s.Seed, s.Until, s.Steps = seed, 0.95, 80_000
	trainer := orPanic(NewTrainer(v.of(game), game.machines, s))
	result = orPanic(trainer.Train(tb.Context(), nil))
	return result, orPanic(trainer.Agent().Diagnose(tb.Context(), game, DiagnoseOptions{Frames: DiagnosisFrames})).TaskAccuracy
}

func TestLearnsFromAnEnvironmentsOwnRewards(t *testing.T) {
	if testing.Short() {
		t.Skip("trains to the end")
	}
	for name, v := range variants {
		if v.pay == nil {
			continue
		}
		if result, accuracy := trainVariant(t, v, 0); !result.Solved || accuracy < 0.9 {
			t.Errorf("%s: success %.3f after %d steps, task accuracy %.3f", name, result.Success, result.Steps, accuracy)
		}
	}
}

// BenchmarkVariants gives the steps to a success of 0.95, and the task accuracy then, on five seeds.
func BenchmarkVariants(b *testing.B) {
	for _, name := range []string{"exact", "noisy", "noisy, with no symbols", "shrinking", "never positive", "seedless"} {
		for seed := range uint64(5) {
			b.Run(fmt.Sprint(name, "/", seed), func(b *testing.B) {
				for b.Loop() {
					result, accuracy := trainVariant(b, variants[name], seed)
					b.ReportMetric(float64(result.Steps), "steps")
					b.ReportMetric(result.Success, "success")
					b.ReportMetric(accuracy, "task_accuracy")
				}
			})
		}
	}
}

func TestRewardsOfAnotherTaskAreRefused(t *testing.T) {
	game := setUp("wilds", envs.Pixels, "", "figure13")
	unrelated := variant{pay: func(_ float64, step int, _ *rand.Rand) float64 { return float64(step * step % 7) }}
	s := DefaultSettings("", "")
	s.Steps = 20_000
	if _, err := orPanic(NewTrainer(unrelated.of(game), game.machines, s)).Train(t.Context(), nil); !errors.Is(err, automaton.ErrRewardsUnfit) {
		t.Errorf("got %v", err)
	}
}

func TestOwnRewardsResumeToTheSameBits(t *testing.T) {
	game := setUp("wilds", envs.Pixels, "", "figure13")
	source := variants["noisy"].of(game)
	unbroken := playRounds(orPanic(NewTrainer(source, game.machines, small(""))), 7)
	resumed := orPanic(Resume(t.Context(), bytes.NewReader(saved(unbroken.Save)), source))
	if !bytes.Equal(saved(playRounds(resumed, 4).Save), saved(playRounds(unbroken, 4).Save)) {
		t.Error("the resumed agent went another way")
	}
}

func TestAWorldThatIgnoresItsSeedResumesFromStoredFrames(t *testing.T) {
	game := setUp("wilds", envs.Pixels, "", "figure13")
	source := variants["seedless"].of(game)
	first := playRounds(orPanic(NewTrainer(source, game.machines, small(""))), 12)
	resumed := orPanic(Resume(t.Context(), bytes.NewReader(saved(first.Save)), source))
	describe := func(t *Trainer) (all []string) {
		for e := range t.grounding.Buffer.All() {
			all = append(all, fmt.Sprint(e.Signals, e.Features))
		}
		return all
	}
	if want := describe(first); first.Deterministic() || len(want) == 0 || fmt.Sprint(describe(resumed)) != fmt.Sprint(want) {
		t.Errorf("deterministic: %v; %d episodes came back of %d", first.Deterministic(), len(describe(resumed)), len(want))
	}
	playRounds(resumed, 2)
}

// rail is a point on a line, seen in large units. Each of 12 atoms holds on a stretch that overlaps the next.
type rail struct {
	x        float64
	velocity func(control []float32) float64
}

func (r *rail) Reset(_ int, seed uint64, obs []byte) error {
	r.x = 5 + 2*rand.New(rand.NewPCG(seed, 0)).Float64()
	envs.PutFloats(obs, float32(1e4+1e3*r.x))
	return nil
}

func (r *rail) Step(control []float32, obs []byte) (result envs.Result, _ error) {
	r.x = min(max(r.x+r.velocity(control), 0), 11)
	envs.PutFloats(obs, float32(1e4+1e3*r.x))
	result.Atoms = []string{}
	for atom := range 12 {
		if math.Abs(r.x-float64(atom)) < 0.9 {
			result.Atoms = append(result.Atoms, fmt.Sprint("p", atom))
		}
	}
	return result, nil
}

func TestLearnsFromFloatsAndSetsOfAtomsWithAnyActions(t *testing.T) {
	if testing.Short() {
		t.Skip("trains to the end")
	}
	var atoms []string
	for atom := range 12 {
		atoms = append(atoms, fmt.Sprint("p", atom))
	}
	for _, c := range []struct {
		spec     envs.Spec
		velocity func([]float32) float64
	}{
		{envs.Spec{Controls: 1}, func(c []float32) float64 { return 0.7 * float64(c[0]) }},
		{envs.Spec{Choices: []int{2, 3}}, func(c []float32) float64 { return 0.35 * float64((2*c[0]-1)*c[1]) }},
	} {
		c.spec.Floats, c.spec.Horizon = 1, 40
		world := orPanic(envs.NewControlled("rail", c.spec, atoms, func() (envs.ControlEnv, error) { return &rail{velocity: c.velocity}, nil }))
		world = orPanic(world.FindSets(t.Context()))
		machines := []*automaton.Machine{orPanic(orPanic(tasks.Parse("F(p2 & p3 & F p6) & G !p0", ltlf.Default)).Machine(world.Symbols(), ""))}
		s := DefaultSettings("", "")
		s.Until, s.Steps = 0.95, 100_000
		result, err := orPanic(NewTrainer(orPanic(world.Source(machines, envs.Pixels)), machines, s)).Train(t.Context(), nil)
		// Twelve atoms alone, eleven pairs and empty, of 4,096 sets.
		if err != nil || !result.Solved || len(world.Symbols()) != 24 {
			t.Errorf("%s actions, %d symbols: %+v, %v", c.spec.DescribeActions(), len(world.Symbols()), result, err)
		}
	}
}

func TestRewardsThatNeverPayAreNoShortcut(t *testing.T) {
	if testing.Short() {
		t.Skip("other tests run the same goroutines in less time")
	}
	game := setUp("wilds", envs.Pixels, "", "F gem")
	source := variant{pay: func(float64, int, *rand.Rand) float64 { return -0.01 }}.of(game)
	agent := playRounds(orPanic(NewTrainer(source, game.machines, small(""))), 3).Agent()
	agent.Rewards, agent.model.Grounders[0] = &automaton.RewardModel{Cost: 0.01}, grounding.Design{Network: agent.network, Alphabet: agent.model.Alphabet(), EmptyBias: 9}.New(0)
	if d := orPanic(agent.Diagnose(t.Context(), source, DiagnoseOptions{Frames: 20})); d.Verdict != "unlearned" {
		t.Errorf("a grounder that reads nothing is judged %s, by %+v", d.Verdict, d.Groups)
	}
}
