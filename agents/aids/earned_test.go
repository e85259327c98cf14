package aids

import (
	"math"
	"testing"

	"github.com/nrm/nrm/agents/belief"
	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/ltlf"
)

func TestShapingIsPaidAsFarAsTheBeliefHasForeseenSuccess(t *testing.T) {
	formula, _ := ltlf.Parse("F(key & F door)", ltlf.Default)
	machine, err := ltlf.Machine(formula, []string{"key", "door", "door+key", "empty"}, automaton.Sparse)
	if err != nil {
		t.Fatal(err)
	}
	task, agent := belief.NewTask(machine), &Agent{}
	agent.Shards = 1
	earned, shaping := earnedAid.New(agent), shapingAid.New(agent)
	withKey := func(mass float64) []float64 {
		b := make([]float64, machine.States())
		b[0], b[machine.Step(0, 0)] = 1-mass, mass
		return b
	}
	// The key is half of the way to success.
	for _, c := range []struct{ foreseen, pays float64 }{{0, 0}, {1, 0.5 * 0.1}, {0.5, 0.5 * (0.1*0.9 + 0.1*0.5)}} {
		round := &Round{ShapingScale: 1}
		earned.AfterStep(&Step{Episode: &Episode{Task: task}, Before: withKey(c.foreseen), Succeeded: true})
		earned.Learn(round)
		earned.Schedule(round)
		pickUp := Step{Episode: &Episode{Task: task, Belief: withKey(1)}, Round: round, Before: withKey(0)}
		shaping.Pay(&pickUp)
		if math.Abs(pickUp.Reward-c.pays) > 1e-12 {
			t.Errorf("after a success with a belief of %v in the key, it pays %v, want %v", c.foreseen, pickUp.Reward, c.pays)
		}
	}
}
