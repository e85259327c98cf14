package aids

import (
	"fmt"
	"testing"

	"github.com/nrm/nrm/agents/belief"
	"github.com/nrm/nrm/automaton"
)

func TestAStallIsAValueThatStopsRising(t *testing.T) {
	var r Replanning
	r.Begin()
	for step := range 40 {
		if r.Note(-1 + 0.01*float32(min(step, 20))); r.Stalled() != (step >= 20+12) {
			t.Errorf("step %d: stalled is %v", step, r.Stalled())
		}
	}
}

func TestAStalledPolicyIsGivenEachSubgoalInTurn(t *testing.T) {
	// The goal succeeds, lava fails, and mud must be washed off first.
	m := &automaton.Machine{
		Table:    automaton.Table{Symbols: []string{"goal", "mud", "lava", "wash"}, Next: []int32{2, 1, 3, 0, 1, 1, 3, 0, 2, 2, 2, 2, 3, 3, 3, 3}},
		Rewards:  make([]float64, 16),
		Outcomes: []automaton.Outcome{automaton.Running, automaton.Running, automaton.Success, automaton.Failure},
	}
	// Each symbol to avoid costs a tenth.
	value := func(frames [][]float32, _ int32, harms []int32) []float64 {
		return []float64{0.9 - 0.1*float64(len(harms))}
	}
	p := NewPlan(m, NewProgress(belief.NewTask(m)), NewExemplars(4, 1, 1), value, 0.99)
	var r Replanning
	for i, want := range []string{"&{0 [0] [2]}", "&{0 [0] [1 2]}", "&{0 [1] [2]}", "<nil>", "&{0 [0] [2]}"} {
		if got := fmt.Sprint(p.Another(0, []float32{0}, &r)); got != want {
			t.Errorf("subgoal %d is %s, want %s", i, got, want)
		}
	}
}
