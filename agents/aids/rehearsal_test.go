package aids

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestRehearsalImitatesASuccessWithoutItsLoops(t *testing.T) {
	agent := &Agent{}
	agent.Envs, agent.Shards, agent.Spec.Actions = 1, 1, 3
	hooks, rng := rehearsalAid.New(agent), rand.New(rand.NewPCG(0, 0))
	// play takes an action in each frame, and returns the seed of the episode and what was imitated on each step.
	play := func(seed uint64, frames string, actions []int, succeeds bool) (uint64, [][]float32) {
		start := Start{Seed: seed, Rand: rng}
		hooks.BeginEpisode(&start)
		var imitated [][]float32
		for i, action := range actions {
			step := Step{Episode: &Episode{Observation: []byte{frames[i]}}, Round: &Round{}, Action: action, Succeeded: succeeds && i == len(actions)-1}
			hooks.BeforeAction(step.Episode)
			hooks.AfterStep(&step)
			imitated = append(imitated, step.Imitation)
		}
		return start.Seed, imitated
	}
	play(7, "abac", []int{0, 1, 2, 0}, true)
	play(8, "ad", []int{1, 1}, false)
	for _, c := range []struct {
		round  Round
		active bool
	}{{Round{Steps: rehearsalSteps - 1}, false}, {Round{Steps: rehearsalSteps, Success: 0.02}, true}, {Round{Steps: rehearsalSteps, Success: 0.6}, false}} {
		hooks.Learn(&c.round)
		want, repeats := make([][]float32, 3), 0
		if c.active {
			want = [][]float32{{0, 0, rehearsalWeight}, {rehearsalWeight, 0, 0}, nil}
		}
		for range 100 {
			seed, imitated := play(9, "acd", []int{0, 0, 0}, false)
			if !slices.EqualFunc(imitated, want, slices.Equal) {
				t.Fatalf("in %+v it imitates %v, want %v", c.round, imitated, want)
			}
			if seed == 7 {
				repeats++
			}
		}
		if (repeats > 0) != c.active || repeats > 50 {
			t.Errorf("in %+v, %d episodes of 100 repeat the success's seed", c.round, repeats)
		}
	}
}
