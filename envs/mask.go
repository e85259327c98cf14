package envs

import (
	"math/rand/v2"
	"slices"
)

// Discrete returns the number of values of each discrete part of an action: the Choices, or else the one of Actions.
func (s Spec) Discrete() []int {
	if s.Actions > 0 {
		return []int{s.Actions}
	}
	return s.Choices
}

// MaskSize returns the length of a mask, which has an entry for each value of each of Discrete, end to end. It is 0 unless the Spec is Masked.
func (s Spec) MaskSize() (size int) {
	if !s.Masked {
		return 0
	}
	for _, values := range s.Discrete() {
		size += values
	}
	return size
}

// NewMask returns a mask that allows everything, or nil unless the Spec is Masked.
func (s Spec) NewMask() []bool {
	if s.MaskSize() == 0 {
		return nil
	}
	return slices.Repeat([]bool{true}, s.MaskSize())
}

// CompleteMask allows every value of each choice that a mask leaves with none, as masks often do at an episode's end.
func (s Spec) CompleteMask(mask []bool) {
	if len(mask) == 0 {
		return
	}
	for _, values := range s.Discrete() {
		if !slices.Contains(mask[:values], true) {
			for i := range values {
				mask[i] = true
			}
		}
		mask = mask[values:]
	}
}

// RedrawForbidden replaces each discrete part of a move's action that its Mask forbids by an allowed one, drawn uniformly.
func (s Spec) RedrawForbidden(move *Move, rng *rand.Rand) {
	mask := move.Mask
	if mask == nil {
		return
	}
	s.CompleteMask(mask)
	for s.Actions > 0 && !mask[move.Action] {
		move.Action = rng.IntN(s.Actions)
	}
	for i, values := range s.Choices {
		for !mask[int(move.Control[i])] {
			move.Control[i] = float32(rng.IntN(values))
		}
		mask = mask[values:]
	}
}
