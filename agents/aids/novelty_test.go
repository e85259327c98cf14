package aids

import (
	"math"
	"testing"

	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/neural/networks"
	"github.com/nrm/nrm/rl"
)

func TestNoveltyPaysForWhatIsRareWhileNothingSucceeds(t *testing.T) {
	encoder := networks.Plain(envs.Spec{Height: 1, Width: 1, Channels: 3, Patch: 1})
	hooks := noveltyAid.New(&Agent{Settings: rl.Settings{Shards: 1}, World: World{Encoder: encoder, Tasks: toyTasks}})
	pay := func(round Round, stage int, features ...float32) float64 {
		step := Step{Episode: &Episode{Features: features, Stage: stage}, Round: &round}
		hooks.AfterStep(&step)
		return step.Reward
	}
	stuck := Round{Steps: stuckSteps}
	hooks.Learn(&stuck)
	for range 99 {
		pay(stuck, 0, 1, 0, 0)
	}
	for range 3 {
		pay(stuck, 0, 0, 1, 0)
	}
	hooks.Learn(&stuck)
	// The counts give 1/10 and 1/2, and 1 in a stage that has not been seen.
	usual := (99*0.1 + 3*0.5) / 102
	for novelty, got := range map[float64]float64{0.1: pay(stuck, 0, 1, 0, 0), 0.5: pay(stuck, 0, 0, 1, 0), 1: pay(stuck, 1, 1, 0, 0)} {
		if want := noveltyBonus * (novelty - usual); math.Abs(got-want) > 1e-12 {
			t.Errorf("a novelty of %v pays %v, want %v", novelty, got, want)
		}
	}
	if pay(Round{FollowsPlan: true}, 2, 1, 0, 0) != 0 {
		t.Error("it pays while the policy follows a plan")
	}
	for when, round := range map[string]Round{"while episodes succeed": {Steps: stuckSteps, Success: 0.02}, "at the start": {Steps: stuckSteps - 1}} {
		hooks.Learn(&round)
		if pay(round, 2, 1, 0, 0) != 0 {
			t.Errorf("it pays %s", when)
		}
	}
}
