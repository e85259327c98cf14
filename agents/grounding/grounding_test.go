package grounding_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/nrm/nrm/agents/grounding"
	"github.com/nrm/nrm/agents/internal/gradtest"
	"github.com/nrm/nrm/agents/internal/toy"
	"github.com/nrm/nrm/agents/losses"
	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/neural"
	"github.com/nrm/nrm/neural/networks"
	"github.com/nrm/nrm/rscheck"
)

// This learns what a switch looks like from three recorded episodes, whose machine pays when it is first on.
func Example() {
	machine := &automaton.Machine{
		Table:    automaton.Table{Symbols: []string{"on", "empty"}, Next: []int32{1, 0, 1, 1}},
		Rewards:  []float64{1, 0, 0, 0},
		Outcomes: []automaton.Outcome{automaton.Running, automaton.Success},
	}
	spec, settings := envs.Spec{Height: 1, Width: 1, Channels: 2}, grounding.DefaultSettings()
	model := grounding.NewModel(spec, networks.Dense(networks.Plain(spec)), grounding.Alphabet{Symbols: machine.Symbols}, 1, settings)
	trainer := grounding.NewTrainer(model, []*automaton.Probabilistic{machine.Probabilistic()}, []grounding.NewLoss{losses.Likelihood}, settings)

	dark, lit := []float32{1, 0}, []float32{0, 1}
	for wait := range 3 {
		signals := append(make([]automaton.Signal, wait), automaton.Signal{Reward: 1, Terminated: true})
		trainer.Add(&grounding.Episode{Trace: automaton.Trace{Signals: signals}, Features: append(slices.Repeat([][]float32{dark}, wait), lit)})
	}
	for !trainer.Fitted() {
		if err := trainer.Learn(context.Background()); err != nil {
			log.Fatal(err)
		}
	}
	fmt.Printf("%.1f\n", grounding.NewReaders(1, 2, model.Grounders...)[0].Read(nil, [][]float32{dark, lit}))
	// Output: [0.0 1.0 1.0 0.0]
}

func TestEveryLossHasItsGradient(t *testing.T) {
	// A task that checks nothing lets the last symbol be read as any.
	maps, err := rscheck.Solve(t.Context(), rscheck.Problem{Machines: []*automaton.Machine{automaton.Blank(toy.Design.Symbols)}, Pins: []int{0, 1, 2}})
	if err != nil {
		t.Fatal(err)
	}
	for name, loss := range map[string]grounding.NewLoss{
		"likelihood": losses.Likelihood, "semantic": losses.Semantic, "fuzzy": losses.Fuzzy, "abduction": losses.Abduction, "labels": losses.Labels,
		"entropy": losses.Entropy, "smoothing": losses.Smoothing, "reconstruction": losses.Reconstruction, "contrastive": losses.Contrastive,
		"every map": losses.EveryMap(maps), "hints": losses.Hints,
		"priors": losses.Priors, "repulsion": losses.Repulsion, "persistence": losses.Persistence,
	} {
		t.Run(name, func(t *testing.T) {
			s := grounding.DefaultSettings()
			grounders := []*grounding.Grounder{toy.Design.New(0)}
			if name == "repulsion" {
				grounders = append(grounders, toy.Design.New(1))
			}
			trainer := toy.NewTrainer([]grounding.NewLoss{losses.Likelihood, loss}, s, grounders...)
			for e := range trainer.Buffer.All() {
				e.Hints = slices.Repeat([]float64{1, 0.5, 0.01}, len(e.Signals)*len(toy.Design.Symbols))[:len(e.Signals)*len(toy.Design.Symbols)]
			}
			// Abduced labels jump where two sequences tie, as they nearly do until some training has parted them.
			for range 8 {
				if err := trainer.Learn(t.Context()); err != nil {
					t.Fatal(err)
				}
			}
			_, gradient := trainer.LastLoss()
			gradtest.Check(t, &grounders[len(grounders)-1].Weights, gradient, func() float64 {
				value, _ := trainer.LastLoss()
				return value
			})
		})
	}
}

func TestAnImpossibleEpisodeIsAnError(t *testing.T) {
	for _, loss := range []grounding.NewLoss{losses.Likelihood, losses.Semantic, losses.Fuzzy, losses.Abduction} {
		trainer := toy.NewTrainer([]grounding.NewLoss{loss}, grounding.DefaultSettings(), toy.Design.New(0))
		// The door pays only after the key.
		trainer.Add(&grounding.Episode{Trace: automaton.Trace{Signals: []automaton.Signal{{Reward: 2, Terminated: true}}}, Features: [][]float32{make([]float32, toy.Features)}})
		if err := trainer.Learn(t.Context()); !errors.Is(err, automaton.ErrRewardsUnfit) || !strings.Contains(err.Error(), "paid 2 and terminated") {
			t.Errorf("got %v", err)
		}
	}
}

// With no learning rate, every grounder is stuck.
func TestEveryLossGetsTheSameRestarts(t *testing.T) {
	for i, loss := range []grounding.NewLoss{losses.Likelihood, losses.Semantic, losses.Fuzzy, losses.Abduction} {
		s := grounding.DefaultSettings()
		s.Shards, s.Steps, s.LearningRate, s.Soft = 1, 128, 0, i == 1
		trainer := toy.NewTrainer([]grounding.NewLoss{loss}, s, toy.Design.New(0))
		for range 3 {
			if err := trainer.Learn(t.Context()); err != nil {
				t.Fatal(err)
			}
		}
		if trainer.Restarted() != 1 {
			t.Errorf("loss %d was restarted %d times", i, trainer.Restarted())
		}
	}
}

func TestAGrounderThatGivesNaNIsAnError(t *testing.T) {
	g := toy.Design.New(0)
	g.Weights.Params()[0].Values()[0] = float32(math.NaN())
	for _, loss := range []grounding.NewLoss{losses.Likelihood, losses.Abduction} {
		if err := toy.NewTrainer([]grounding.NewLoss{loss}, grounding.DefaultSettings(), g).Learn(t.Context()); !errors.Is(err, neural.ErrNotFinite) {
			t.Errorf("got %v", err)
		}
	}
}

func TestEqualFramesCountOnceBetweenRewards(t *testing.T) {
	a, b := []float32{0, 1}, []float32{1, 0}
	e := &grounding.Episode{Trace: automaton.Trace{Signals: make([]automaton.Signal, 7)}, Features: [][]float32{a, b, a, a, a, a, b}}
	e.Signals[3].Reward = 1
	buffer := grounding.Buffer{Merges: true, CountsOnce: true}
	buffer.Add(e, toy.Machine.Probabilistic())
	for step, want := range []float64{0.5, 1, 0.5, 1, 0.5, 0.5, 1} {
		if e.Weight(step) != want {
			t.Errorf("step %d weighs %g, want %g", step, e.Weight(step), want)
		}
	}
}

func TestAveragingFollowsTheWeightsAndLeavesTheirStepsAlone(t *testing.T) {
	s := grounding.DefaultSettings()
	s.Steps, s.LearningRate = 1, 0.001
	latest, averaged := toy.Design.New(0), toy.Design.New(0)
	plain := toy.NewTrainer([]grounding.NewLoss{losses.Likelihood}, s, latest)
	s.Average = true
	averaging, want := toy.NewTrainer([]grounding.NewLoss{losses.Likelihood}, s, averaged), latest.Weights.Vector()
	for step := 1; step <= 30; step++ {
		if err := errors.Join(plain.Learn(t.Context()), averaging.Learn(t.Context())); err != nil {
			t.Fatal(err)
		}
		for i, x := range latest.Weights.Vector() {
			want[i] += (x - want[i]) / max(0.15*float32(step), 1)
		}
	}
	near := func(x, y float32) bool { return math.Abs(float64(x-y)) < 1e-5 }
	if got := averaged.Weights.Vector(); !slices.EqualFunc(got, want, near) || slices.EqualFunc(got, latest.Weights.Vector(), near) {
		t.Errorf("got %v, want %v", got, want)
	}
}
