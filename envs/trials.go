package envs

import (
	"context"
	"fmt"
	"hash/maphash"
	"math/rand/v2"
	"slices"
)

// moment is all that can be seen of an episode after a reset or a step.
type moment struct {
	sight                          Sight
	reward                         float64
	terminated, stopped, truncated bool
	truth                          Truth
}

// trial is one episode of random play, whose actions follow from its seed.
type trial struct {
	task    int
	seed    uint64
	moments []moment
}

var frameSeed = maphash.MakeSeed()

// playTrials plays trials in a new batch, until next has no more. It is told the number of steps so far.
func playTrials(ctx context.Context, source Source, slots int, next func(steps int) *trial) (trials []*trial, err error) {
	running, steps := make([]*trial, slots), 0
	begin := func(slot int) (RandomEpisode, bool) {
		t := next(steps)
		if t == nil {
			return RandomEpisode{}, false
		}
		running[slot], trials = t, append(trials, t)
		return RandomEpisode{Task: t.task, Seed: t.seed, Actions: rand.New(rand.NewPCG(t.seed, 0))}, true
	}
	err = PlayAtRandom(ctx, source, slots, begin, func(s *RandomStep, truth Truth) bool {
		t, m := running[s.Move.Slot], &s.Move
		var before Sight
		if s.Step > 0 {
			before = t.moments[s.Step-1].sight
		}
		t.moments = append(t.moments, moment{See(before, *m), m.Reward, m.Terminated, m.Stopped, m.Truncated, truth})
		steps += min(s.Step, 1)
		return true
	})
	return trials, err
}

// replay plays trials again in a new batch, in other slots and in the opposite order.
// It describes the first thing that came out otherwise, or returns "".
func replay(ctx context.Context, source Source, slots int, first []*trial) (difference string, err error) {
	left := len(first)
	second, err := playTrials(ctx, source, slots, func(int) *trial {
		if left == 0 {
			return nil
		}
		left--
		return &trial{task: first[left].task, seed: first[left].seed}
	})
	if err != nil {
		return "", err
	}
	slices.Reverse(second)
	for i, original := range first {
		// An episode that ends sooner differs at its last step, so neither list runs out.
		for step, a := range original.moments[:min(len(original.moments), len(second[i].moments))] {
			b, what := second[i].moments[step], "ending"
			switch {
			case a == b:
				continue
			case a.sight.Frame != b.sight.Frame:
				what = "observation"
			case a.truth.Symbol != b.truth.Symbol:
				what = "symbol"
			case a.reward != b.reward:
				what = "reward"
			}
			if step == 0 {
				return fmt.Sprintf("the same seed gave another %s at reset", what), nil
			}
			return fmt.Sprintf("the same seed and actions gave another %s at step %d", what, step), nil
		}
	}
	return "", nil
}
