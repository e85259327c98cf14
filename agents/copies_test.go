package agents

import (
	"testing"

	"github.com/nrm/nrm/envs"
)

func TestTrainingKeepsToTheCopiesThatFit(t *testing.T) {
	// Each case gives the envs that are asked for and the copies that fit, and then envs, rollout and the copies of an evaluation.
	for _, c := range [][5]int{{64, 0, 64, 16, 32}, {64, 256, 16, 64, 16}, {128, 256, 128, 16, 32}, {128, 32, 32, 64, 32}, {64, 4, 4, 256, 4}, {64, 1, 1, 1024, 1}} {
		s, spec := DefaultSettings("", ""), envs.Spec{Copies: c[1]}
		s.Envs = c[0]
		s = withinCopies(s, spec)
		count, slots := evaluationBatches(s, spec, 2)
		if got := [5]int{c[0], c[1], s.Envs, s.Rollout, count * slots}; got != c || s.Check() != nil {
			t.Errorf("got %v, want %v: %v", got, c, s.Check())
		}
	}
}
