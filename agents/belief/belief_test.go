package belief_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/nrm/nrm/agents/belief"
	"github.com/nrm/nrm/agents/internal/toy"
	"github.com/nrm/nrm/automaton"
)

const key, door, lava, empty = 0, 1, 2, 3

// A frame is half taken for a key. The reward for a key settles it.
func Example() {
	task, next := belief.NewTask(toy.Machine), make([]float64, 4)
	step := belief.Step{Task: task, Belief: []float64{1, 0, 0, 0}, Symbols: []float64{key: 0.5, empty: 0.5}}
	belief.Grounded{}.Advance(next, step)
	fmt.Println(next)

	step.Fits = make([]float64, len(task.Probabilistic.Signals))
	task.Probabilistic.Fits(step.Fits, automaton.Signal{Reward: 1}, 0)
	belief.Grounded{}.Advance(next, step)
	fmt.Println(next)
	// Output:
	// [0.5 0.5 0 0]
	// [0 1 0 0]
}

// Running the machine on the mean reading would take one thing, seen twice, for the key and then the door.
func TestEachHypothesisKeepsItsOwnBelief(t *testing.T) {
	f := belief.NewHypothesisFilter(belief.NewTask(toy.Machine), (&belief.Ensemble{Members: 2}).Hypotheses(rand.New(rand.NewPCG(1, 1))))
	for range 2 {
		f.Advance([][]float64{{key: 1, empty: 0}, {door: 1, empty: 0}})
	}
	if !slices.Equal(f.Symbols, []float64{key: 0.5, door: 0.5, lava: 0, empty: 0}) || !slices.Equal(f.Belief, []float64{0.5, 0.5, 0, 0}) {
		t.Errorf("symbols %v, belief %v", f.Symbols, f.Belief)
	}
}
