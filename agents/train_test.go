package agents

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/nrm/nrm/agents/aids"
	"github.com/nrm/nrm/agents/diagnose"
	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/neural"
	"github.com/nrm/nrm/neural/archive"
	"github.com/nrm/nrm/rscheck"
)

func weightsOf(a *Agent) []float32 {
	return slices.Concat(a.policy.(*neuralPolicy).Weights().Vector(), a.model.Grounders[0].Weights.Vector())
}

func TestStepsNeverPassTheLimit(t *testing.T) {
	game := setUp("paper", envs.Pixels, "", "F pickaxe")
	for _, c := range []struct {
		agent                       string
		steps, envs, rollout, least int
	}{
		{"nrm", 3000, 512, 256, 2488}, {"lstm", 3000, 64, 256, 2488}, {"nrm", 3000, 64, 16, 1976}, {"qrm", 3000, 1, 1024, 1976}, {"nrm", 500, 64, 16, 400}, {"nrm", 1, 64, 16, 0},
	} {
		s := DefaultSettings(c.agent, "")
		s.Steps, s.Envs, s.Rollout = c.steps, c.envs, c.rollout
		before := envs.StepsTaken(game)
		_, result := trainUntil(t, game, s)
		if taken := envs.StepsTaken(game) - before; result.Steps > c.steps || result.Steps < c.least || taken < result.Steps+ConfirmEpisodes {
			t.Errorf("%+v: learned from %d steps, of %d", c, result.Steps, taken)
		}
	}
}

func TestTrainingFurtherAndMeasuringCurvesChangeNoWeight(t *testing.T) {
	game, s := setUp("paper", envs.Pixels, "", "paper8"), DefaultSettings("", "")
	s.Steps, s.EvalEvery = 6000, -1
	straight, _ := trainUntil(t, game, s)

	s.Steps, s.EvalEvery = 2500, 2000
	trainer, points := orPanic(NewTrainer(game, game.machines, s)), 0
	count := func(p Progress) error {
		if p.Curve != nil && p.Curve.TaskAccuracy >= p.Curve.Accuracy {
			points++
		}
		return nil
	}
	orPanic(trainer.Train(t.Context(), count))
	orPanic(0, trainer.SetStop(6000, 0))
	if orPanic(trainer.Train(t.Context(), count)); points != 2 || !slices.Equal(weightsOf(trainer.Agent()), weightsOf(straight)) {
		t.Errorf("after %d points, the weights are not those of a straight run with none", points)
	}
}

// actionProbabilities returns those of every step of some evaluation episodes, end to end.
func actionProbabilities(t *testing.T, a *Agent, source envs.Source, episodes int) (all []float64) {
	t.Helper()
	if err := a.Play(t.Context(), source, evaluationEpisodes(a, 0, episodes), func(m *Moment) { all = append(all, m.Actions...) }); err != nil {
		t.Fatal(err)
	}
	return all
}

// Only what the agent has learned and how it acts count as a change.
func TestEachAidIsASwitchThatChangesSomething(t *testing.T) {
	if testing.Short() {
		t.Skip("trains twice for each aid")
	}
	sparse := setUp("office", envs.Pixels, automaton.Sparse, "F(a & F b) & G !plant")
	dense := setUp("office", envs.Pixels, automaton.Progress, "F(a & F b) & G !plant")
	game := sparse
	train := func(change func(*Settings)) string {
		s := DefaultSettings("", "")
		s.Envs, s.Rollout, s.GrounderSteps = 16, 32, 2
		change(&s)
		trainer := orPanic(NewTrainer(game, game.machines, s))
		// The schedules and the novelty bonus are at work only in a run that has gone on for a while.
		trainer.agent.successAverage, trainer.agent.Steps = 0.5, 10_000
		a := playRounds(trainer, 8).Agent()
		return fmt.Sprint(actionProbabilities(t, a, game, 1)[:a.Spec.Actions], weightsOf(a))
	}
	// The teacher sets the learning rate while it is trusted, and takes the place of novelty.
	untaught := func(s *Settings) { s.Without = append(s.Without, aids.Teacher) }
	cases := map[string]func(*Settings){
		aids.Teacher: func(*Settings) {},
		// No shaping has been earned so early.
		aids.Shaping: func(s *Settings) { s.Without = []string{aids.Teacher, aids.Earned} },
		// Rewards that correct the belief have already ruled out the terminal states.
		aids.Running: func(s *Settings) { s.Without = []string{aids.Teacher, aids.Correction} },
		// A grounder that does not learn is stuck.
		aids.Restarts: func(s *Settings) { s.GrounderSteps, s.GrounderLearningRate = 48, 1e-9 },
	}
	usual := train(untaught)
	for _, aid := range Aids() {
		if slices.Contains([]string{aids.Shield, aids.Repeats, aids.Jitter, aids.Motion, aids.Forecast, aids.HardFrames, aids.HazardVisits, aids.SmoothNoise, aids.Discount, aids.Subgoals, aids.Replanning, aids.Frontier, aids.Counterfactual, aids.Edges, aids.Thresholds, aids.Regions, aids.Forfeit, aids.Caution, aids.KLLimit}, aid) {
			continue // These have tests in the worlds that they are for.
		}
		game = sparse
		if aid == aids.EarlyCuts || aid == aids.Strata {
			game = dense // These go by the rewards on the way.
			cases[aid] = untaught
		}
		prepare, with := untaught, usual
		if cases[aid] != nil {
			prepare, with = cases[aid], train(cases[aid])
		}
		without := train(func(s *Settings) {
			prepare(s)
			s.Without = append(s.Without, aid)
		})
		if without == with {
			t.Errorf("%s changes nothing", aid)
		}
	}
	if train(func(s *Settings) { s.Preset = Plain }) != train(func(s *Settings) { s.Without = Aids() }) {
		t.Error("the plain preset is not every aid off")
	}
}

// The teacher's table must outlive a repair. With a new one, the policy would imitate exploration, and succeed in no episode.
func TestTrainingOnAfterARepairKeepsThePolicy(t *testing.T) {
	game, s := setUp("office", envs.Pixels, "", "office1"), DefaultSettings("", "")
	s.Until = 0.95
	trained, _ := trainUntil(t, game, s)
	agent := copyOf(trained)
	orPanic(agent.Repair(t.Context(), game, diagnose.RepairOptions{Budget: 20}))
	trainer := orPanic(Continue(t.Context(), agent, game))
	for round := range 6 {
		if e := orPanic(playRounds(trainer, 1).Agent().Evaluate(t.Context(), game, 20, 0)); e.Success < 0.95 {
			t.Errorf("success is %.2f after round %d", e.Success, round)
		}
	}
}

func TestBaselinesGetShapingAndNoBelief(t *testing.T) {
	game := setUp("paper", envs.Pixels, automaton.Sparse, "paper8")
	for _, agent := range []string{"reactive", "lstm", "qrm"} {
		train := func(without ...string) *Agent {
			s := small(agent)
			s.Without = without
			return playRounds(orPanic(NewTrainer(game, game.machines, s)), 12).Agent()
		}
		policy := func(a *Agent) []byte {
			return saved(func(w io.Writer) error {
				file := archive.Create(w)
				a.policy.Checkpoint(file)
				return file.Close()
			})
		}
		shaped, unshaped := train(), train(aids.Shaping)
		if bytes.Equal(policy(shaped), policy(unshaped)) || contextSize(shaped) != contextSize(unshaped) || shaped.Grounds() {
			t.Errorf("%s gets no shaping, or more than that", agent)
		}
	}
}

func TestActAndReadGoAsAnEvaluationDoes(t *testing.T) {
	game := setUp("wilds", envs.Pixels, "", "figure13", "paper3")
	for _, kind := range []string{"nrm", "lstm"} {
		trained := playRounds(orPanic(NewTrainer(game, game.machines, small(kind))), 4).Agent()
		loaded, planned, steps := copyOf(trained), Action{}, 0
		err := trained.Play(t.Context(), game, evaluationEpisodes(trained, 0, 4), func(m *Moment) {
			if m.Step == 0 {
				orPanic(0, loaded.Reset(m.Task, m.Seed))
			} else if steps++; m.Move.Action != planned.Index {
				t.Fatalf("%s: step %d took %d, and Act said %d", kind, m.Step, m.Move.Action, planned.Index)
			}
			if m.Symbols != nil && !floats.EqualApprox(orPanic(loaded.Read(m.Move.Obs)), m.Symbols, 1e-6) {
				t.Fatalf("%s: Read differs from %v", kind, m.Symbols)
			}
			planned = orPanic(loaded.Act(m.Move.Obs))
		})
		if _, short := loaded.Act(nil); err != nil || steps < 20 || short == nil {
			t.Errorf("%s: %d steps (%v), and an empty observation gave %v", kind, steps, err, short)
		}
	}
}

func TestOutputsThatAreNotFiniteAreErrors(t *testing.T) {
	game := setUp("paper", envs.Pixels, "", "paper8")
	for _, part := range []func(*Agent) *neural.Weights{
		func(a *Agent) *neural.Weights { return &a.model.Grounders[0].Weights },
		func(a *Agent) *neural.Weights { return a.policy.(*neuralPolicy).Weights() },
	} {
		// Finite weights can overflow, so a checkpoint that loads is no guarantee.
		for _, value := range []float32{float32(math.NaN()), math.MaxFloat32} {
			trainer := orPanic(NewTrainer(game, game.machines, small("nrm")))
			a := trainer.Agent()
			part(a).SetVector(slices.Repeat([]float32{value}, len(part(a).Vector())))
			_, evaluating := a.Evaluate(t.Context(), game, 10, 0)
			_, diagnosing := a.Diagnose(t.Context(), game, DiagnoseOptions{Frames: 10})
			_, training := trainer.Train(t.Context(), nil)
			if !errors.Is(evaluating, neural.ErrNotFinite) || !errors.Is(diagnosing, neural.ErrNotFinite) || !strings.Contains(fmt.Sprint(training), "diverged") {
				t.Errorf("with weights of %v: %v; %v; %v", value, evaluating, diagnosing, training)
			}
		}
	}
}

// cancelling is a game that ends a context on a step, and counts the steps after it.
type cancelling struct {
	*envs.Game
	at     int
	cancel func()
}

type cancellingBatch struct {
	envs.Batch
	cancelling
}

func (c cancelling) Open(slots int) (envs.Batch, envs.Inspector, error) {
	batch, truth, err := c.Game.Open(slots)
	return cancellingBatch{batch, c}, truth, err
}

func (b cancellingBatch) Step(moves []envs.Move) error {
	if envs.StepsTaken(b.Game) >= b.at {
		b.cancel()
	}
	return b.Batch.Step(moves)
}

func TestEveryPhaseStopsWithItsContext(t *testing.T) {
	s := small("nrm")
	s.Steps = 600
	agent, _ := trainUntil(t, setUp("wilds", envs.Pixels, "", "figure13"), s)
	for name, phase := range map[string]func(context.Context, envs.Source) error{
		"fitting": func(ctx context.Context, source envs.Source) error {
			_, err := NewTrainerWith(ctx, source, agent.Machines, s, Given{})
			return err
		},
		"evaluation": func(ctx context.Context, source envs.Source) error {
			_, err := agent.Evaluate(ctx, source, 100_000, 0)
			return err
		},
		"diagnosis": func(ctx context.Context, source envs.Source) error {
			_, err := agent.Diagnose(ctx, source, DiagnoseOptions{Frames: 10})
			return err
		},
		"repair": func(ctx context.Context, source envs.Source) error {
			_, err := agent.Repair(ctx, source, diagnose.RepairOptions{Budget: 3})
			return err
		},
	} {
		ctx, cancel := context.WithCancel(t.Context())
		game := setUp("wilds", envs.Pixels, "", "figure13")
		if err := phase(ctx, cancelling{game.Game, 50, cancel}); !errors.Is(err, context.Canceled) || envs.StepsTaken(game) > 50+8*evaluationSlots {
			t.Errorf("%s took %d steps, and gave %v", name, envs.StepsTaken(game), err)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := agent.Diagnose(ctx, setUp("wilds", envs.Pixels, "", "figure13"), DiagnoseOptions{Frames: 100_000}); !errors.Is(err, context.Canceled) {
		t.Errorf("probing gave %v", err)
	}
}

type stopAfter struct{ rounds int }

func (s *stopAfter) AfterRound(*Trainer, Progress) error {
	if s.rounds--; s.rounds == 0 {
		return ErrStop
	}
	return nil
}

func init() { RegisterCallback("three-rounds", func(Settings) Callback { return &stopAfter{3} }) }

func TestACallbackCanEndTraining(t *testing.T) {
	s := small("nrm")
	s.Callbacks, s.Until = []string{"three-rounds"}, 1
	game := setUp("wilds", envs.Pixels, "", "figure13")
	trainer := orPanic(NewTrainer(game, game.machines, s))
	rounds := 0
	if result := orPanic(trainer.Train(t.Context(), func(Progress) error { rounds++; return nil })); rounds != 3 || result.Episodes != ConfirmEpisodes {
		t.Errorf("%d rounds gave %+v", rounds, result)
	}
}

// In this corridor the door ends every episode before the lava, so the audit of the task alone misses maps that the world admits.
func TestAuditsAreOfTheWorldThatTheAgentTrainedIn(t *testing.T) {
	const legend, task = "\n[legend]\nK = \"key\"\nD = \"door\"\nL = \"lava\"", "F(key & F door) & G !lava"
	fixed, open := setUp(`grid = "@ K . D L"`+legend, envs.Pixels, "", task), setUp(`grid = "L @ K . D"`+legend, envs.Pixels, "", task)
	s := using(DefaultSettings("", ""), "mixture")
	s.Steps = 8000
	trained, _ := trainUntil(t, fixed, s)
	a := copyOf(trained)
	d := orPanic(a.Diagnose(t.Context(), fixed, DiagnoseOptions{Frames: 20}))
	if lava := 2; d.Verdict != rscheck.Shortcut || d.Kind != diagnose.Map || !d.Admitted || d.Mapping[lava] == lava {
		t.Errorf("diagnosis %+v", d.Grounding)
	}
	if hypotheses := len(a.model.Awareness.Hypotheses(nil)); hypotheses != 4 {
		t.Errorf("the mixture has %d maps, and the world admits 4", hypotheses)
	}
	if b := transfer(a, open); b.Maps.Int64() != 4 || b.Breaking.Int64() != 3 {
		t.Errorf("a move to a world whose lava matters: %+v", b)
	}
	if b := transfer(a, fixed); b.Breaking.Sign() != 0 {
		t.Errorf("a move to the same world: %+v", b)
	}
	if repair := orPanic(a.Repair(t.Context(), fixed, diagnose.RepairOptions{Budget: 20})); repair.Complete() || repair.Contradicted {
		t.Errorf("nothing can have settled the lava, and repair says %+v", repair)
	}
}
