package agents

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"runtime"
	"strings"
	"testing"

	"github.com/nrm/nrm/agents/aids"
	"github.com/nrm/nrm/agents/internal/seeds"
	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/ltlf"
	"github.com/nrm/nrm/tasks"
)

func orPanic[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// setup is a game and the machines that pay in it.
type setup struct {
	*envs.Game
	machines []*automaton.Machine
}

// setUp takes a world's name, or the text of its file.
func setUp(world string, obs envs.Observation, reward automaton.Reward, formulas ...string) setup {
	text, builtIn := envs.WorldText(world)
	if !builtIn {
		text = world
	}
	w := orPanic(envs.ParseWorld("world.toml", text))
	var machines []*automaton.Machine
	for _, formula := range formulas {
		machines = append(machines, orPanic(orPanic(tasks.Parse(formula, ltlf.Default)).Machine(w.Symbols(), reward)))
	}
	return setup{orPanic(envs.NewGame(w, machines, obs)), machines}
}

// ending returns the setup with another end.
func (s setup) ending(end automaton.End) setup {
	var machines []*automaton.Machine
	for _, m := range s.machines {
		machines = append(machines, orPanic(m.WithEnd(end)))
	}
	return setup{orPanic(envs.NewGame(s.World(), machines, envs.Pixels)), machines}
}

// small returns settings whose rounds are quick.
func small(agent string) Settings {
	s := DefaultSettings(agent, "")
	s.Envs, s.Shards, s.Minibatches, s.Rollout, s.GrounderSteps = 16, 2, 2, 8, 2
	return s
}

func playRounds(t *Trainer, rounds int) *Trainer {
	for range rounds {
		orPanic(t.Round(context.Background(), t.agent.Settings.Rollout))
	}
	return t
}

// dropAid takes an aid from an agent. The others lose their state.
func saved(save func(io.Writer) error) []byte {
	var file bytes.Buffer
	if err := save(&file); err != nil {
		panic(err)
	}
	return file.Bytes()
}

func TestSameBitsOnAnyNumberOfCores(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	game := setUp("wilds", envs.Pixels, "", "figure13")
	train := func(cores int, seed uint64) []byte {
		runtime.GOMAXPROCS(cores)
		s := DefaultSettings("", "")
		s.Seed = seed
		agent := playRounds(orPanic(NewTrainer(game, game.machines, s)), 2).Agent()
		agent.Settings.Seed = 0
		evaluation := orPanic(json.Marshal(orPanic(agent.Evaluate(t.Context(), game, 100, 0))))
		return append(saved(agent.Save), evaluation...)
	}
	want := train(1, 0)
	if !bytes.Equal(train(7, 0), want) {
		t.Error("7 cores gave other weights or another evaluation than 1")
	}
	if bytes.Equal(train(1, 1), want) {
		t.Error("another seed gave the same weights")
	}
}

func TestResumeGivesTheSameBits(t *testing.T) {
	for _, c := range []struct {
		agent string
		game  setup
	}{
		{"nrm", setUp("wilds", envs.Pixels, automaton.Sparse, "figure13", "paper3")},
		{"nrm", setUp("paper", envs.Coords, "", "paper8")},
		{"oracle", setUp("office", envs.Pixels, "", "office1")},
		{"reactive", setUp("paper", envs.Pixels, "", "paper8")},
		{"lstm", setUp("wilds", envs.Pixels, "", "figure13")},
		{"lstm", setUp("wilds", envs.Pixels, automaton.Sparse, "figure13")},
		{"nrm", setUp("paper", envs.Pixels, "", "paper3").ending(automaton.EndRepeat)},
		{"nrm", setUp("wilds", envs.Pixels, "", "paper7").ending(automaton.EndHorizon)},
		{"qrm", setUp("paper", envs.Pixels, "", "paper8", "paper2")},
	} {
		unbroken := playRounds(orPanic(NewTrainer(c.game, c.game.machines, small(c.agent))), 7)
		resumed := orPanic(Resume(t.Context(), bytes.NewReader(saved(unbroken.Save)), c.game))
		if !bytes.Equal(saved(playRounds(resumed, 4).Save), saved(playRounds(unbroken, 4).Save)) {
			t.Errorf("a resumed %s agent went another way", c.agent)
		}
	}
}

// liar is a source that tells nonsense in every way that it can tell the truth, and that may hide the rewards too.
type liar struct {
	*envs.Game
	symbols      int
	hidesRewards bool
}

func lying(game setup) liar { return liar{Game: game.Game, symbols: len(game.machines[0].Symbols)} }

type lies struct {
	envs.Batch
	liar
	rng *rand.Rand
}

func (l liar) Open(slots int) (envs.Batch, envs.Inspector, error) {
	batch, _, err := l.Game.Open(slots)
	told := lies{batch, l, rand.New(rand.NewPCG(1, 1))}
	return told, told, err
}

func (l liar) Probe(symbol int, seed uint64, obs []byte) bool {
	return l.Game.Probe((symbol+1)%l.symbols, seed, obs)
}

func (liar) Fewest(_ int, seed uint64) (int, bool) { return int(seed % 50), seed%2 == 0 }

func (l lies) Truth(int) envs.Truth {
	return envs.Truth{Symbol: l.rng.IntN(l.symbols), State: l.rng.IntN(2), Success: l.rng.IntN(2) == 0, Laps: l.rng.IntN(3)}
}

func (l lies) Step(moves []envs.Move) error {
	err := l.Batch.Step(moves)
	for i := range moves {
		if l.hidesRewards {
			moves[i].Reward = 0
		}
	}
	return err
}

// The curves are measured on every round, so that probes and the planner are asked too.
func TestOnlyDeclaredBaselinesAndLabelsLearnFromTheTruth(t *testing.T) {
	if testing.Short() {
		t.Skip("other tests run the same goroutines in less time")
	}
	game := setUp("paper", envs.Pixels, automaton.Sparse, "paper8")
	for _, c := range []struct {
		settings Settings
		wantSame bool
	}{
		{small("nrm"), true}, {small("flnrm"), true}, {small("reactive"), true}, {small("lstm"), true}, {using(small("nrm"), "bears", "contrastive"), true},
		{small("oracle"), false}, {small("qrm"), false}, {using(small("nrm"), "labels"), false},
	} {
		c.settings.EvalEvery = 1
		train := func(source envs.Source) []byte {
			return saved(playRounds(orPanic(NewTrainer(source, game.machines, c.settings)), 8).Agent().Save)
		}
		if same := bytes.Equal(train(game), train(lying(game))); same != c.wantSame {
			t.Errorf("%s with %v: same weights under a lying source is %v", c.settings.Agent, c.settings.Mitigate, same)
		}
	}
}

func TestEvaluationSeesPixelsAloneAndForgetsBetweenEpisodes(t *testing.T) {
	game := setUp("wilds", envs.Pixels, "", "figure13")
	for _, kind := range []string{"nrm", "lstm"} {
		agent := playRounds(orPanic(NewTrainer(game, game.machines, small(kind))), 4).Agent()
		first, second := agent.EvaluationEpisode(0, 0), agent.EvaluationEpisode(0, 1)
		secondEpisode := func(a *Agent, source envs.Source, episodes ...Episode) (told string) {
			if err := a.Play(t.Context(), source, episodes, func(m *Moment) {
				if m.Episode == second {
					told += fmt.Sprintln(m.Move.Action, m.Symbols, m.Belief, m.Actions, m.Value)
				}
			}); err != nil {
				t.Fatal(err)
			}
			return told
		}
		want := secondEpisode(agent, game, second)
		if strings.Count(want, "\n") < 2 {
			t.Fatalf("%s: the episode has no step", kind)
		}
		if secondEpisode(agent, game, first, second) != want {
			t.Errorf("%s: an episode depends on the one before it", kind)
		}
		if secondEpisode(agent, liar{game.Game, 5, true}, second) != want {
			t.Errorf("%s: an episode depends on rewards or on the truth", kind)
		}
		if secondEpisode(orPanic(Load(bytes.NewReader(saved(agent.Save)))), game, second) != want {
			t.Errorf("%s: a loaded agent acts differently", kind)
		}
	}
}

// Under the distance reward, training's belief must sit on states with the potential
// that this episode's rewards add up to, and so owe nothing to the episode before.
func TestTrainingBeliefFollowsItsOwnEpisode(t *testing.T) {
	game := setUp("wilds", envs.Pixels, "", "figure13")
	trainer, m := orPanic(NewTrainer(game, game.machines, small("nrm"))), game.machines[0]
	for range 20 {
		for _, p := range playRounds(trainer, 1).workers {
			for slot, e := range p.episodes {
				for q, mass := range p.views[slot].Belief {
					if gap := m.Potentials[q] - e.Return; mass > 0 && gap*gap > 1e-12 {
						t.Fatalf("belief %v after a return of %g", p.views[slot].Belief, e.Return)
					}
				}
				if e.key.Seed&seeds.EvaluationBit != 0 {
					t.Fatal("training used an evaluation seed")
				}
			}
		}
	}
}

func trainUntil(t *testing.T, game setup, s Settings) (*Agent, Result) {
	t.Helper()
	if testing.Short() {
		t.Skip("trains to the end")
	}
	trainer := orPanic(NewTrainer(game, game.machines, s))
	return trainer.Agent(), orPanic(trainer.Train(context.Background(), nil))
}

func TestLearnsWildsFromPixels(t *testing.T) {
	game := setUp("wilds", envs.Pixels, "", "figure13")
	s := DefaultSettings("nrm", "")
	s.Until, s.Steps = 0.95, 60_000
	agent, result := trainUntil(t, game, s)
	diagnosis := orPanic(agent.Diagnose(t.Context(), game, DiagnoseOptions{Frames: DiagnosisFrames}))
	if !result.Solved || diagnosis.TaskAccuracy < 0.95 || !diagnosis.Admitted {
		t.Fatalf("result %+v, diagnosis %+v", result, diagnosis.Grounding)
	}
}

// The start is passed twice with the same frame, and wants another action each time. With no memory
// the best is to toss a coin there, which leaves the horizon no room for a wrong throw.
func TestOnlyAgentsWithMemorySolveATaskThatNeedsIt(t *testing.T) {
	game := setUp("horizon = 6\ngrid = \"K.@.D\"\n[legend]\nK = \"key\"\nD = \"door\"", envs.Pixels, automaton.Sparse, "F(key & F door)")
	for agent, solves := range map[string]bool{"nrm": true, "lstm": true, "reactive": false} {
		s := DefaultSettings(agent, "")
		// Random play succeeds once in about 25,000 steps. With 60,000 steps, a third of the seeds of lstm never learn.
		s.Until, s.Steps = 0.95, 240_000
		// With the policy at p for left, success is p²(1−p)², which is at most 1/16.
		if _, result := trainUntil(t, game, s); result.Solved != solves || !solves && result.Success > 0.1 {
			t.Errorf("%s succeeds on %.2f after %d steps", agent, result.Success, result.Steps)
		}
	}
}

func TestEveryNetworkLearns(t *testing.T) {
	const corridor = "horizon = 12\ncell = 9\ngrid = \"\"\"\n..L\n.@.\nK.D\n\"\"\"\n[legend]\nK = \"key\"\nD = \"door\"\nL = \"lava\""
	for _, c := range []struct {
		network string
		obs     envs.Observation
	}{{"patches", envs.Pixels}, {"patches", envs.Coords}, {"cnn", envs.Pixels}} {
		game, s := setUp(corridor, c.obs, "", "F(key & F door) & G !lava"), DefaultSettings("", "")
		s.Network, s.Steps, s.Without = c.network, 25_000, []string{aids.Teacher}
		agent, result := trainUntil(t, game, s)
		if d := orPanic(agent.Diagnose(t.Context(), game, DiagnoseOptions{Frames: 50})); result.Success < 0.95 || d.TaskAccuracy < 0.95 {
			t.Errorf("%s on %s: success %.2f, task accuracy %.2f", c.network, c.obs, result.Success, d.TaskAccuracy)
		}
	}
	if len(Networks()) != 2 {
		t.Errorf("not all of %v are tried", Networks())
	}
}

// The near key pays first, and the far one makes the shorter walk: 8 steps against 12.
func TestTakesTheShortestWayInAFixedMaze(t *testing.T) {
	game := setUp(`
horizon = 60
grid = """
K.@....K..D
"""
[legend]
K = "key"
D = "door"`, envs.Pixels, "", "F(key & F door)")
	for _, agent := range []string{"nrm", "qrm"} {
		s := DefaultSettings(agent, "")
		if s.Steps = 12_000; agent == "qrm" {
			s.Steps, s.Gamma = 60_000, 0.99 // It maximises discounted reward, which at 0.95 favours the near key.
		}
		if _, result := trainUntil(t, game, s); !result.Solved || *result.OptimalSteps != 8 || *result.MeanSteps > 8.2 {
			t.Errorf("%s: solved %v in %v steps", agent, result.Solved, *result.MeanSteps)
		}
	}
}

func TestUnsuitableSettingsAreRefused(t *testing.T) {
	pixels, coords := setUp("wilds", envs.Pixels, "", "paper1"), setUp("wilds", envs.Coords, "", "paper1")
	for want, c := range map[string]struct {
		game   setup
		change func(*Settings)
	}{
		`did you mean "oracle"`: {pixels, func(s *Settings) { s.Agent = "orakle" }},
		"fixed layout":          {pixels, func(s *Settings) { s.Agent = "qrm" }},
		"needs pictures":        {coords, func(s *Settings) { s.Network = "cnn" }},
		"multiple of shards":    {pixels, func(s *Settings) { s.Envs = 30 }},
		"until must be":         {pixels, func(s *Settings) { s.Until = 95 }},
	} {
		s := DefaultSettings("", "")
		c.change(&s)
		if err := Check(c.game, c.game.machines, s, Given{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error %v, want one with %q", err, want)
		}
	}
}

func TestCutCheckpointsAreRefused(t *testing.T) {
	game := setUp("paper", envs.Coords, "", "paper1")
	file := saved(playRounds(orPanic(NewTrainer(game, game.machines, small("nrm"))), 1).Save)
	for _, size := range []int{0, 10, len(file) / 2, len(file) - 1} {
		if _, err := Resume(t.Context(), bytes.NewReader(file[:size]), game); err == nil || !strings.Contains(err.Error(), "cut or damaged") {
			t.Errorf("cut to %d bytes: %v", size, err)
		}
	}
}

// An untrained policy made very sharp walks into one wall for ever, unless it notices.
func TestSharpPolicyLeavesItsCircles(t *testing.T) {
	game := setUp("paper", envs.Pixels, "", "F pickaxe")
	s := small("reactive")
	s.Temperature = 0.001
	agent := orPanic(NewTrainer(game, game.machines, s)).Agent()
	if e := orPanic(agent.Evaluate(t.Context(), game, 200, 0)); e.Success < 0.5 || *e.MeanSteps < 4 {
		t.Errorf("evaluation %+v, want most episodes to reach the pickaxe at random", e)
	}
}
