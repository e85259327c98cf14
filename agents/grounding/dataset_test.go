package grounding_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/nrm/nrm/agents/grounding"
	"github.com/nrm/nrm/agents/internal/toy"
	"github.com/nrm/nrm/agents/losses"
	"github.com/nrm/nrm/automaton"
)

// datasetTrainer returns a trainer of 96 episodes of one step, of which the first 32 fall in the lava, and the counts of how often each is drawn.
func datasetTrainer(s grounding.Settings) (*grounding.Trainer, []int) {
	const lava, empty = 2, 3
	machine, rng := toy.Machine.Probabilistic(), rand.New(rand.NewPCG(1, 1))
	var episodes []grounding.Episode
	d := grounding.Dataset{Length: func(int) int { return 1 }}
	for i, symbol := range slices.Concat(slices.Repeat([]int{lava}, 32), slices.Repeat([]int{empty}, 64)) {
		signal, _ := toy.Machine.Signal(0, symbol)
		trace := automaton.Trace{Signals: []automaton.Signal{signal}}
		episodes = append(episodes, grounding.Episode{Trace: trace, Machine: machine, Features: [][]float32{toy.Frame(symbol, rng)}})
		d.Episodes = append(d.Episodes, i)
	}
	drawn := make([]int, len(episodes))
	d.Trace = func(i int) (automaton.Trace, *automaton.Probabilistic) { return episodes[i].Trace, machine }
	d.Load = func(_ int, chosen []int) (loaded []*grounding.Episode) {
		for _, i := range chosen {
			drawn[i]++
			loaded = append(loaded, new(episodes[i]))
		}
		return loaded
	}
	s.Shards = 1
	model := &grounding.Model{Grounders: []*grounding.Grounder{toy.Design.New(0)}}
	trainer := grounding.NewTrainer(model, []*automaton.Probabilistic{machine}, []grounding.NewLoss{losses.Likelihood}, s)
	trainer.UseDataset(d)
	return trainer, drawn
}

func learnToTheEnd(t *testing.T, trainer *grounding.Trainer) {
	t.Helper()
	for !trainer.Ended() {
		if err := trainer.Learn(t.Context()); err != nil {
			t.Fatal(err)
		}
	}
}

// A budget of 400 frames allows six steps of 64.
func TestADatasetIsDrawnEvenlyAndWithinItsBudget(t *testing.T) {
	for strata, want := range map[bool]string{false: "[4] 384", true: "[6 3] 384"} {
		s := grounding.DefaultSettings()
		s.Budget, s.Strata = 400, strata
		trainer, drawn := datasetTrainer(s)
		learnToTheEnd(t, trainer)
		if got := fmt.Sprint(slices.Compact(drawn), trainer.Frames()); got != want {
			t.Errorf("with strata %v, the counts and the frames are %s, want %s", strata, got, want)
		}
	}
}

// With no learning rate, every trial is stuck at its second review.
func TestTheSearchOnADatasetEnds(t *testing.T) {
	const trialFrames = 2 * 128 * grounding.ChunkFrames
	for _, c := range []struct {
		rate           float64
		budget, trials int
	}{{0.02, 0, 0}, {0, 0, 16}, {0, 5 * trialFrames, 3}} {
		s := grounding.DefaultSettings()
		s.LearningRate, s.Budget = c.rate, c.budget
		trainer, _ := datasetTrainer(s)
		learnToTheEnd(t, trainer)
		if trainer.Restarted() != c.trials {
			t.Errorf("%+v: %d trials were given up", c, trainer.Restarted())
		}
	}
}

func TestABudgetOfLabelsGoesRoundTheSymbols(t *testing.T) {
	for budget, want := range map[int]string{0: "ac", 1: "a", 3: "aca", 9: "acaa"} {
		left, got := []int{3, 0, 1}, ""
		labels := grounding.SpendBudget([]string{"a", "b", "c"}, budget, func(symbol int) []byte {
			left[symbol]--
			if left[symbol] < 0 {
				return nil
			}
			return []byte{0}
		})
		for _, label := range labels {
			got += label.Symbol
		}
		if got != want {
			t.Errorf("a budget of %d labels %s, want %s", budget, got, want)
		}
	}
}
