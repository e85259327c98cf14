package agents

import (
	"bytes"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/nrm/nrm/agents/aids"
	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/envs/spaces"
	"github.com/nrm/nrm/ltlf"
	"github.com/nrm/nrm/neural/networks"
	"github.com/nrm/nrm/rl"
	"github.com/nrm/nrm/tasks"
)

// smallOffPolicy returns settings whose rounds are quick. The gradient steps begin in the fourth round.
func smallOffPolicy(agent, algo string) Settings {
	s := DefaultSettings(agent, algo)
	s.Hidden, s.BatchSize, s.UpdateRatio, s.GrounderSteps, s.EvalEvery = 16, 32, 0.02, 2, -1
	return s
}

// track is a point on a line, with a at one end and b at the other. Its own reward is its position.
type track struct {
	x          float64
	continuous bool
	seedless   bool
}

func (c *track) Reset(_ int, seed uint64, obs []byte) error {
	if c.seedless {
		seed = rand.Uint64()
	}
	c.x = rand.New(rand.NewPCG(seed, 0)).Float64() - 0.5
	envs.PutFloats(obs, float32(c.x))
	return nil
}

func (c *track) Step(control []float32, obs []byte) (result envs.Result, _ error) {
	velocity := float64(control[0])
	if !c.continuous {
		velocity = 2*velocity - 1
	}
	c.x = min(max(c.x+velocity/2, -3), 3)
	envs.PutFloats(obs, float32(c.x))
	if c.x < -2 {
		result.Symbol = "a"
	} else if c.x > 2 {
		result.Symbol = "b"
	}
	result.Reward = c.x
	return result, nil
}

// world is a source, and the machines that pay in it.
type world struct {
	source   envs.Source
	machines []*automaton.Machine
}

func (s setup) world() world { return world{s, s.machines} }

func (w world) trainer(s Settings) *Trainer { return orPanic(NewTrainer(w.source, w.machines, s)) }

func (c track) world(formulas ...string) (w world) {
	spec := envs.Spec{Floats: 1, Horizon: 30, Choices: []int{2}}
	if c.continuous {
		spec.Choices, spec.Controls = nil, 1
	}
	custom := orPanic(envs.NewControlled("track", spec, []string{"a", "b"}, func() (envs.ControlEnv, error) { return new(c), nil }))
	for _, formula := range formulas {
		w.machines = append(w.machines, orPanic(orPanic(tasks.Parse(formula, ltlf.Default)).Machine(custom.Symbols(), "")))
	}
	w.source = orPanic(custom.Source(w.machines, envs.Pixels))
	return w
}

func TestOffPolicyLearnersLearnWithNoLabels(t *testing.T) {
	for _, algo := range []string{rl.SAC, rl.DQN} {
		s := DefaultSettings("", algo)
		s.Steps, s.Hidden, s.BatchSize = 6000, 32, 64
		result := orPanic(track{continuous: algo == rl.SAC}.world("F(a & F b)").trainer(s).Train(t.Context(), nil))
		// The shortest way takes about 14 steps. The few failures are turns just short of a, which the grounder takes for a.
		if result.Success < 0.8 || *result.MeanSteps > 20 {
			t.Errorf("%s: %+v", algo, result)
		}
	}
}

func TestOffPolicyLearnersResumeToTheSameBits(t *testing.T) {
	if testing.Short() {
		t.Skip("other tests run the same goroutines in less time")
	}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	wilds, paper := setUp("wilds", envs.Pixels, automaton.Sparse, "figure13", "paper3"), setUp("paper", envs.Coords, "", "paper3")
	for name, c := range map[string]struct {
		world
		agent, algo string
		change      func(*Settings)
	}{
		"floats":        {track{continuous: true}.world("F(a & F b)", "F b & G !a"), "nrm", rl.SAC, func(s *Settings) { s.EnvReward = 0.01 }},
		"a full buffer": {track{}.world("F(a & F b)"), "oracle", rl.DQN, func(s *Settings) { s.ReplaySteps = 400 }},
		"no belief":     {paper.world(), "reactive", rl.DQN, func(*Settings) {}},
		"pictures":      {wilds.world(), "nrm", rl.DQN, func(*Settings) {}},
		"cells":         {wilds.world(), "nrm", rl.DQN, func(s *Settings) { s.Encoder = networks.Cells }},
		"sampled tasks": {sampled("wilds").world(), "nrm", rl.DQN, func(s *Settings) { s.Sample = "mixed" }},
		"repeat":        {setUp("paper", envs.Pixels, "", "paper3").ending(automaton.EndRepeat).world(), "nrm", rl.DQN, func(*Settings) {}},
		"horizon":       {setUp("paper", envs.Pixels, "", "paper7").ending(automaton.EndHorizon).world(), "nrm", rl.DQN, func(*Settings) {}},
		"own rewards":   {world{variants["noisy"].of(wilds), wilds.machines}, "nrm", rl.DQN, func(*Settings) {}},
	} {
		s := smallOffPolicy(c.agent, c.algo)
		c.change(&s)
		runtime.GOMAXPROCS(1)
		unbroken := playRounds(c.trainer(s), 5)
		checkpoint := saved(unbroken.Save)
		_, frameBytes := keptSteps(unbroken)
		playRounds(unbroken, 2)
		runtime.GOMAXPROCS(3)
		resumed := playRounds(orPanic(Resume(t.Context(), bytes.NewReader(checkpoint), c.source)), 2)
		if !bytes.Equal(saved(resumed.Save), saved(unbroken.Save)) {
			t.Errorf("%s: the resumed run went another way", name)
		}
		if name == "pictures" && frameBytes < 5*storedFrameBytes/4 {
			t.Error("the pictures fit in a checkpoint, so none was played again")
		}
		if len(checkpoint) > storedFrameBytes+2<<20 {
			t.Errorf("%s: the checkpoint takes %d bytes", name, len(checkpoint))
		}
		orPanic(resumed.Agent().Evaluate(t.Context(), c.source, 2, 0))
	}
}

func keptSteps(trainer *Trainer) (steps, bytes int) {
	for _, w := range trainer.workers {
		for _, e := range w.memory.episodes {
			steps, bytes = steps+len(e.steps), bytes+len(e.frames)
		}
	}
	return steps, bytes
}

func TestAWorldThatIgnoresItsSeedResumesWithItsNewestSteps(t *testing.T) {
	w := track{seedless: true}.world("F(a & F b)")
	first := playRounds(w.trainer(smallOffPolicy("", rl.DQN)), 5)
	resumed := orPanic(Resume(t.Context(), bytes.NewReader(saved(first.Save)), w.source))
	want, _ := keptSteps(first)
	if steps, _ := keptSteps(resumed); first.Deterministic() || steps != want || want == 0 {
		t.Errorf("deterministic: %v; %d steps came back of %d", first.Deterministic(), steps, want)
	}
	playRounds(resumed, 2)
}

func TestTheReplayBufferKeepsToItsBudget(t *testing.T) {
	game, s := setUp("wilds", envs.Pixels, "", "figure13"), smallOffPolicy("oracle", rl.DQN)
	s.ReplayMiB = 2
	if _, bytes := keptSteps(playRounds(game.world().trainer(s), 5)); bytes > 2<<20 || bytes < 1<<20 {
		t.Errorf("a budget of 2 MiB holds %d bytes", bytes)
	}
	s.ReplayMiB, s.ReplaySteps = 512, 300
	if steps, _ := keptSteps(playRounds(game.world().trainer(s), 5)); steps > 300 || steps < 200 {
		t.Errorf("a budget of 300 steps holds %d", steps)
	}
}

// recalledRows returns the rows of some batches that a trainer's first shard recalls.
func recalledRows(trainer *Trainer, visit func(from, to transitionEnd, rewards, discount float32)) {
	learner, rng := trainer.learner.(*replayLearner), rand.New(rand.NewPCG(1, 1))
	r := learner.recallers[0]
	batch := rl.NewBatch(trainer.agent.actions, 16, r.RecallWidth(), trainer.agent.Settings.Settings)
	for range 200 {
		r.Recall(batch, rng)
		for row := range batch.Inputs {
			rewards, discount := batch.Target(row)
			visit(r.ends[2*row], r.ends[2*row+1], rewards, discount)
		}
	}
}

// The oracle is the track itself: a frame is the position, from which the symbols and both rewards follow.
func TestRecalledStepsPayWhatTheyWouldHave(t *testing.T) {
	w, s := track{}.world("F(a & F b)", "F b"), smallOffPolicy("oracle", rl.DQN)
	s.EnvReward, s.Without = 0.125, []string{aids.Frontier}
	trainer := playRounds(w.trainer(s), 6)
	met := map[string]int{}
	recalledRows(trainer, func(from, to transitionEnd, rewards, discount float32) {
		m, state, want, weight := w.machines[from.owner.Task], from.state, 0.0, 1.0
		for step := from.step + 1; step <= to.step; step++ {
			x, symbol := float64(envs.Float(from.frames, step)), automaton.Empty
			if math.Abs(x) > 2 {
				symbol = map[bool]string{true: "a", false: "b"}[x < 0]
			}
			signal, next := m.Signal(state, slices.Index(m.Symbols, symbol))
			state, want, weight = next, want+weight*(signal.Reward/automaton.FullReward+s.EnvReward*x), weight*s.Gamma
		}
		switch {
		case m.Terminal(state):
			weight = 0
			met["terminated"]++
		case to.step == 30:
			met["truncated"]++
		}
		if from.owner.Task != from.Task {
			met["another task"]++
		} else if from.state != from.stateBefore(from.step) {
			met["another state"]++
		} else if to.step-from.step == s.ReturnSteps {
			met["several steps"]++
		}
		if state != to.state || math.Abs(float64(rewards)-want) > 1e-5 || math.Abs(float64(discount)-weight) > 1e-5 {
			t.Fatalf("steps %d to %d from state %d: state %d, %g + %g ×; want state %d, %g + %g ×", from.step, to.step, from.state, to.state, rewards, discount, state, want, weight)
		}
	})
	if len(met) != 5 {
		t.Errorf("the recalled steps were only %v", met)
	}
}

func TestOffPolicyLearnersAreToldNoTruth(t *testing.T) {
	game := setUp("paper", envs.Pixels, "", "paper8")
	for agent, wantSame := range map[string]bool{"nrm": true, "oracle": false} {
		train := func(source envs.Source) []byte {
			return saved(playRounds(world{source, game.machines}.trainer(smallOffPolicy(agent, rl.DQN)), 6).Agent().Save)
		}
		if same := bytes.Equal(train(game), train(lying(game))); same != wantSame {
			t.Errorf("%s: same weights under a lying source is %v", agent, same)
		}
	}
}

func TestEachAidOfAnOffPolicyLearnerChangesSomething(t *testing.T) {
	w := track{continuous: true}.world("F(a & F(b & G !a)) & G(b -> G !a)", "F b & G !a")
	train := func(without ...string) *Agent {
		s := smallOffPolicy("", rl.SAC)
		s.Without = without
		trainer := w.trainer(s)
		trainer.agent.successAverage = 0.5
		return playRounds(trainer, 8).Agent()
	}
	usual := train()
	for _, aid := range []string{aids.Counterfactual, aids.Frontier, aids.SmoothNoise, aids.FailureSchedule, aids.Annealing, aids.HelpHarm} {
		if slices.Equal(weightsOf(train(aid)), weightsOf(usual)) {
			t.Errorf("%s changes nothing", aid)
		}
	}
	for _, aid := range []string{aids.Teacher, aids.Novelty, aids.Discount, aids.Restarts} {
		if slices.Contains(usual.Aids(), aid) {
			t.Errorf("sac is said to have %s", aid)
		}
	}
}

func TestLearnersAndRewardsThatDoNotSuitAreRefused(t *testing.T) {
	line, wilds := track{continuous: true}.world("F a"), setUp("wilds", envs.Pixels, "", "figure13")
	paid := DefaultSettings("", "")
	paid.EnvReward = 1
	clipped := DefaultSettings("", rl.SAC)
	clipped.Clip = 0.1
	batched := DefaultSettings("", "")
	batched.BatchSize = 64
	for want, c := range map[string]struct {
		world
		settings Settings
	}{
		"set algo to sac":           {line, DefaultSettings("", rl.DQN)},
		"set algo to dqn":           {wilds.world(), DefaultSettings("", rl.SAC)},
		"recurrent state":           {line, DefaultSettings("lstm", rl.SAC)},
		"changes its machine":       {line, DefaultSettings("flnrm", rl.SAC)},
		"a learner of its own":      {wilds.world(), DefaultSettings("qrm", rl.DQN)},
		"need the algo ppo or a2c":  {line, clipped},
		"need the algo sac or dqn":  {line, batched},
		"no reward of its own":      {wilds.world(), paid},
		"pays for the task itself:": {world{variants["noisy"].of(wilds), wilds.machines}, paid},
	} {
		if err := Check(c.source, c.machines, c.settings, Given{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// The task lies at one end of the track, and the environment pays far more for the other.
func TestEveryLearnerFollowsTheEnvironmentsReward(t *testing.T) {
	for _, algo := range []string{rl.PPO, rl.DQN} {
		s := DefaultSettings("oracle", algo)
		s.EnvReward, s.Steps, s.Hidden = 0.1, map[string]int{rl.PPO: 20_000, rl.DQN: 5000}[algo], 16
		if result := orPanic(track{}.world("F a").trainer(s).Train(t.Context(), nil)); result.Success > 0.2 {
			t.Errorf("%s still does the task in %.2f of episodes", algo, result.Success)
		}
	}
}

func TestTheDefaultLearnerFollowsFromTheSpaces(t *testing.T) {
	whole := &spaces.Conversion{Parts: []spaces.Part{{DType: "float32"}, {DType: "int64", OneHot: true}}}
	for _, c := range []struct {
		spec envs.Spec
		want string
	}{
		{envs.Spec{Floats: 3, Controls: 1}, rl.SAC},
		{envs.Spec{Height: 1, Width: 1, Channels: 8, FloatArray: true, Controls: 4}, rl.SAC},
		{envs.Spec{Floats: 3, Actions: 2}, rl.DQN},
		{envs.Spec{Floats: 9, Controls: 4, Conversion: whole}, rl.PPO},
		{envs.Spec{Height: 8, Width: 8, Channels: 1, FloatArray: true, Floats: 2, Controls: 1}, rl.PPO},
	} {
		if got := AlgoForSimulator(c.spec, true); got != c.want {
			t.Errorf("%+v gets %s, want %s", c.spec, got, c.want)
		}
	}
	if got := AlgoForSimulator(envs.Spec{Floats: 3, Actions: 2}, false); got != rl.PPO {
		t.Errorf("cheap steps get %s", got)
	}
}
