package envs

import (
	"context"
	"errors"
	"math"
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
	// Move is the step that led here. After the reset only its Slot and Obs are set. Obs and Control are reused.
	Move Move

	hold int // the further steps for which Move.Control is kept
}

// Ended reports whether this is the episode's last step.
func (s *RandomStep) Ended() bool { return s.Move.Terminated || s.Move.Truncated }

// nextMove draws the episode's next action. Fresh continuous actions would cancel out and go nowhere, so each is held for a time.
func (s *RandomStep) nextMove(spec *Spec) Move {
	move := Move{Slot: s.Move.Slot, Obs: s.Move.Obs, Control: s.Move.Control, Mask: s.Move.Mask}
	if spec.Actions > 0 {
		move.Action = s.Actions.IntN(spec.Actions)
		return move
	}
	if s.hold > 0 {
		s.hold--
		return move
	}
	move.Control = move.Control[:0]
	for _, values := range spec.Choices {
		move.Control = append(move.Control, float32(s.Actions.IntN(values)))
	}
	for range spec.Controls {
		// A third of the values are at the bounds, which is where many tasks need them.
		move.Control = append(move.Control, min(max(3*s.Actions.Float32()-1.5, -1), 1))
	}
	if spec.Controls > 0 {
		// Each time scale is as likely as another, since we know nothing of the dynamics.
		s.hold = int(math.Pow(float64(min(longestHold, spec.Horizon/2+1)), s.Actions.Float64())) - 1
	}
	return move
}

// longestHold is a little over one swing of MountainCar, the slowest of the classic control tasks.
const longestHold = 64

// RandomPlay takes random actions in the first slots of a batch. Begin gives a slot its next episode, or
// returns false to leave it idle. Play ends when all slots are idle, or when visit returns false.
func RandomPlay(ctx context.Context, batch Batch, spec Spec, slots int, begin func(slot int) (RandomEpisode, bool), visit func(*RandomStep) bool) error {
	steps := make([]RandomStep, slots)
	for slot := range steps {
		steps[slot].Move = Move{Slot: slot, Obs: make([]byte, spec.Size()), Mask: spec.NewMask(), Truncated: true}
	}
	var starts []Start
	var moves []Move
	for ctx.Err() == nil {
		starts, moves = starts[:0], moves[:0]
		for slot := range steps {
			s := &steps[slot]
			if !s.Ended() {
				move := s.nextMove(&spec)
				spec.RedrawForbidden(&move, s.Actions)
				moves = append(moves, move)
			} else if episode, ok := begin(slot); ok {
				*s = RandomStep{RandomEpisode: episode, Move: Move{Slot: slot, Obs: s.Move.Obs, Mask: s.Move.Mask}}
				starts = append(starts, Start{Slot: slot, Task: s.Task, Seed: s.Seed, Obs: s.Move.Obs, Mask: s.Move.Mask})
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

// PlayAtRandom is RandomPlay in a batch of its own, with the truth of each step. A user's environment is stepped on two cores.
func PlayAtRandom(ctx context.Context, source Source, slots int, begin func(slot int) (RandomEpisode, bool), visit func(*RandomStep, Truth) bool) error {
	if s, ok := source.(*sampler); ok {
		spread := *s.product
		spread.world, source = s.world.spread(), &spread
	}
	slots = source.Spec().Slots(slots)
	batch, inspector, err := source.Open(slots)
	if err != nil {
		return err
	}
	err = RandomPlay(ctx, batch, source.Spec(), slots, begin, func(s *RandomStep) bool { return visit(s, inspector.Truth(s.Move.Slot)) })
	return errors.Join(err, batch.Close())
}
