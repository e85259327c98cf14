package aids

import (
	"slices"
	"testing"

	"github.com/nrm/nrm/agents/belief"
	"github.com/nrm/nrm/agents/internal/toy"
	"github.com/nrm/nrm/automaton"
)

func TestCautionLeavesASubgoalOnlyWhenSure(t *testing.T) {
	laps, err := toy.Machine.WithEnd(automaton.EndRepeat)
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		task         *belief.Task
		belief, want []float64
	}{
		{toyTasks[0], []float64{0.1, 0.9, 0, 0}, []float64{1, 0, 0, 0}},
		{toyTasks[0], []float64{0.01, 0.99, 0, 0}, []float64{0, 1, 0, 0}},
		// A doubt whether the lap is over must not send the agent back to its first goal.
		{belief.NewTask(laps), []float64{0.1, 0.9, 0, 0}, []float64{0, 1, 0, 0}},
	} {
		shown := slices.Clone(c.belief)
		assumeLeastAdvanced(c.task, shown)
		if !slices.Equal(shown, c.want) {
			t.Errorf("%v is shown as %v, want %v", c.belief, shown, c.want)
		}
	}
}
