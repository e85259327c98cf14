package envs

import (
	"context"
	"math/rand/v2"
)

// RandomEpisode is an episode of [RandomPlay].
type RandomEpisode struct {
	Task int
	Seed uint64
	// Actions is the generator that its actions are drawn from.
	Actions *rand.Rand
}

// RandomStep is an episode of [RandomPlay] after its reset or one of its steps.
type RandomStep struct {
	RandomEpisode
	// Step counts the steps taken; it is 0 after the reset.
	Step int
	// Move is the step that led here. After the reset only its Slot and Obs are set. Obs is reused.
	Move Move
}

// Ended reports whether this is the episode's last step.
func (s *RandomStep) Ended() bool { return s.Move.Terminated || s.Move.Truncated }

// RandomPlay takes random actions in the first slots of a batch. Begin gives a slot its next episode, or
// returns false to leave it idle. Play ends when all slots are idle, or when visit returns false.
func RandomPlay(ctx context.Context, batch Batch, spec Spec, slots int, begin func(slot int) (RandomEpisode, bool), visit func(*RandomStep) bool) error {
	steps := make([]RandomStep, slots)
	for slot := range steps {
		steps[slot].Move = Move{Slot: slot, Obs: make([]byte, spec.Size()), Truncated: true}
	}
	var starts []Start
	var moves []Move
	for ctx.Err() == nil {
		starts, moves = starts[:0], moves[:0]
		for slot := range steps {
			s := &steps[slot]
			if !s.Ended() {
				moves = append(moves, Move{Slot: slot, Action: s.Actions.IntN(spec.Actions), Obs: s.Move.Obs})
			} else if episode, ok := begin(slot); ok {
				*s = RandomStep{RandomEpisode: episode, Move: Move{Slot: slot, Obs: s.Move.Obs}}
				starts = append(starts, Start{Slot: slot, Task: s.Task, Seed: s.Seed, Obs: s.Move.Obs})
			}
		}
		if len(starts)+len(moves) == 0 {
			return nil
		}
		if err := batch.Reset(starts); err != nil {
			return err
		}
		if err := batch.Step(moves); err != nil {
			return err
		}
		for _, start := range starts {
			if !visit(&steps[start.Slot]) {
				return nil
			}
		}
		for _, move := range moves {
			s := &steps[move.Slot]
			s.Step, s.Move = s.Step+1, move
			if !visit(s) {
				return nil
			}
		}
	}
	return context.Cause(ctx)
}
