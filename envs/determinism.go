package envs

import (
	"context"
)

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
