package aids_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/nrm/nrm/agents/aids"
	"github.com/nrm/nrm/agents/belief"
	"github.com/nrm/nrm/agents/internal/toy"
	"github.com/nrm/nrm/automaton"
)

// With the key half believed in, the key and the door may each help, and lava harms.
func Example() {
	helps, harms := make([]float32, 4), make([]float32, 4)
	aids.NewProgress(belief.NewTask(toy.Machine)).HelpHarm(helps, harms, []float64{0.5, 0.5, 0, 0})
	fmt.Println(toy.Machine.Symbols, helps, harms)
	// Output: [key door lava empty] [0.5 0.5 0 0] [0 0 1 0]
}

func TestALapHelpsAlthoughItLeadsBackToTheStart(t *testing.T) {
	m, err := toy.Machine.WithEnd(automaton.EndRepeat)
	if err != nil {
		t.Fatal(err)
	}
	helps, harms := make([]float32, 4), make([]float32, 4)
	if aids.NewProgress(belief.NewTask(m)).HelpHarm(helps, harms, []float64{0, 1, 0, 0}); fmt.Sprint(helps, harms) != "[0 1 0 0] [0 0 1 0]" {
		t.Errorf("helps %v, harms %v", helps, harms)
	}
}

// From the start, action 0 succeeds at once and action 1 a step later.
func TestTeacherTriesEverythingAndThenTakesTheShortestWay(t *testing.T) {
	start, detour, r := aids.State{Frame: 1}, aids.State{Frame: 2}, aids.NewRMax(2)
	long := []aids.Transition{{From: start, To: detour, Action: 1}, {From: detour, Reward: aids.SuccessValue, Last: true}, {From: detour, To: detour, Action: 1}}
	for _, learned := range [][]aids.Transition{long, {{From: start, Reward: aids.SuccessValue, Last: true}}} {
		r.Learn(slices.Repeat(learned, 10))
		// The wasted step gets e^−2 of the share, and each action 0.003 more.
		if got, want := r.Target(start, 1), (math.Exp(-2)+0.003)/(1.006+math.Exp(-2)); math.Abs(float64(got[1])-want) > 1e-3 {
			t.Errorf("target %v, want %g on the detour", got, want)
		}
	}
}
