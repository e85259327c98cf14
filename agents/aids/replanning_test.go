package aids

import (
	"fmt"
	"testing"

	"github.com/nrm/nrm/agents/belief"
	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/ltlf"
)

func TestAStalledPolicyIsGivenEachOtherSubgoalInTurn(t *testing.T) {
	// Either a or b does the task. Mud is a setback, and lava a failure.
	formula, err := ltlf.Parse("(!lava & (mud -> F(a & X F a))) U (a | b)", ltlf.Default)
	if err != nil {
		t.Fatal(err)
	}
	machine, err := ltlf.Machine(formula, []string{"a", "b", "mud", "lava", "empty"}, automaton.Sparse)
	if err != nil {
		t.Fatal(err)
	}
	e := &Episode{Task: belief.NewTask(machine), Belief: make([]float64, machine.States())}
	e.Task.Start(e.Belief)
	player := replanningAid.New(&Agent{Aids: &Set{}}).NewPlayer(1, nil)
	play := func(steps int, gain float32) string {
		for range steps {
			if err := player.Observe(e); err != nil {
				t.Fatal(err)
			}
			e.Steps++
			player.BeforeDraw(e, &Draw{Value: gain * float32(e.Steps)})
		}
		return fmt.Sprint(e.Subgoal)
	}
	if got := play(50, 0.01); got != "<nil>" {
		t.Errorf("a policy whose value rises was given %s", got)
	}
	for _, want := range []string{"&{0 [0 1] [3]}", "&{0 [0] [2 3]}", "&{0 [1] [2 3]}", "<nil>"} {
		if got := play(leastStall+1, 0); got != want {
			t.Errorf("a stalled policy was given %s, want %s", got, want)
		}
	}
}
