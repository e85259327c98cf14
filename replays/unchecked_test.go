package replays

import (
	"slices"
	"testing"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/ltlf"
	"github.com/nrm/nrm/tasks"
)

func TestOnlyMismatchesThatNoRewardShowsAreUnchecked(t *testing.T) {
	task, _ := tasks.Parse("F(key & F door)", ltlf.Default)
	m, err := task.Machine([]string{"key", "door", "empty"}, automaton.Distance)
	if err != nil {
		t.Fatal(err)
	}
	s, e := Setting{Tasks: []Task{{Machine: m}}}, &Episode{Steps: make([]Step, 1)}
	for _, step := range [][2]int{{0, 2}, {0, 0}, {0, 2}, {0, 1}, {1, 1}} { // true, and read
		grounding := make([]float64, 3)
		grounding[step[1]] = 1
		e.Steps = append(e.Steps, Step{Symbol: step[0], Grounding: grounding})
	}
	if got := s.Unchecked(e); !slices.Equal(got, []bool{false, false, false, true, false, false}) {
		t.Errorf("got %v", got)
	}
}
