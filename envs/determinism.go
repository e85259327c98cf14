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
	frame                          uint64 // the observation's hash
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
		t.moments = append(t.moments, moment{maphash.Bytes(frameSeed, m.Obs), m.Reward, m.Terminated, m.Stopped, m.Truncated, truth})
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
			case a.frame != b.frame:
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

// Deterministic's test takes 800 steps at most. Episodes of full length would show
// something that goes otherwise on 1 step in 100 more than 999 times in 1,000.
const (
	determinismSlots    = 4
	determinismEpisodes = 8
	determinismSteps    = 50
	// determinismLeast is the fewest steps played, where episodes are short.
	determinismLeast = 200
)

// Deterministic reports whether a seed and the actions decide an episode. Built-in worlds answer at once. Any other
// plays the beginnings of a few episodes twice, so true is strong evidence and no proof; [Check] plays many more.
func Deterministic(ctx context.Context, source Source) (bool, error) {
	if known, ok := source.(interface{ promisesDeterminism() bool }); ok && known.promisesDeterminism() {
		return true, nil
	}
	short, begun := shortSource{source}, 0
	first, err := playTrials(ctx, short, determinismSlots, func(steps int) *trial {
		if begun++; begun > determinismEpisodes && steps >= determinismLeast {
			return nil
		}
		return &trial{seed: uint64(begun)}
	})
	if err != nil {
		return false, err
	}
	difference, err := replay(ctx, short, determinismSlots, first)
	return err == nil && difference == "", err
}

// shortSource truncates episodes after determinismSteps.
type shortSource struct{ Source }

func (s shortSource) Open(slots int) (Batch, Inspector, error) {
	batch, inspector, err := s.Source.Open(slots)
	return shortBatch{batch, make([]int, slots)}, inspector, err
}

type shortBatch struct {
	Batch
	steps []int
}

func (b shortBatch) Reset(starts []Start) error {
	for _, start := range starts {
		b.steps[start.Slot] = 0
	}
	return b.Batch.Reset(starts)
}

func (b shortBatch) Step(moves []Move) error {
	err := b.Batch.Step(moves)
	for i := range moves {
		move := &moves[i]
		b.steps[move.Slot]++
		move.Truncated = move.Truncated || !move.Terminated && b.steps[move.Slot] >= determinismSteps
	}
	return err
}
