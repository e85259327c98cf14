package agents

import (
	"math/big"
	"testing"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/envs"
)

func TestTransitionsAreNeededOnlyWhereFramesOftenFail(t *testing.T) {
	const unpaidSteps = 10_000
	empty, goal := big.NewInt(0b01), big.NewInt(0b10)
	for _, c := range []struct {
		name string
		// Of the paid steps, sameFrames repeat the frame of an unpaid step, and sameTransitions repeat its transition too.
		paidSteps, sameFrames, sameTransitions int
		want                                   bool
	}{
		{"a rare goal that no frame shows", 4, 4, 0, true},
		{"a goal that a tenth of its frames hide", 200, 20, 0, true},
		{"the edge of a region", 1000, 20, 0, false},
		{"too few steps to tell", 3, 3, 0, false},
		{"noisy rewards", 200, 20, 20, false},
	} {
		watch := newFrameWatch()
		for step := range uint64(unpaidSteps) {
			watch.addStep(envs.Sight{Frame: step, Transition: step}, automaton.Signal{}, empty)
		}
		for step := range c.paidSteps {
			unseen := uint64(unpaidSteps + step)
			sight := envs.Sight{Frame: unseen, Transition: unseen}
			if step < c.sameFrames {
				sight.Frame = uint64(step)
			}
			if step < c.sameTransitions {
				sight.Transition = uint64(step)
			}
			watch.addStep(sight, automaton.Signal{Reward: 100}, goal)
		}
		if got := watch.needsTransitions(); got != c.want {
			t.Errorf("%s: transitions are needed: %v, want %v", c.name, got, c.want)
		}
	}
}
