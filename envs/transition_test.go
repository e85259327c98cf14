package envs_test

import (
	"bytes"
	"slices"
	"testing"

	"github.com/nrm/nrm/envs"
)

func TestLayoutOfATransition(t *testing.T) {
	layout := envs.NewTransitions(envs.Spec{Height: 1, Width: 2, Channels: 2, Floats: 1, Choices: []int{2, 3}})
	before, after := []byte{1, 2, 3, 4, 0, 0, 0, 0}, []byte{5, 6, 7, 8, 0, 0, 0, 0}
	envs.PutFloats(before[4:], 0.5)
	envs.PutFloats(after[4:], -2)
	transition := bytes.Repeat([]byte{9}, layout.Spec().Size())
	layout.Write(transition, before, layout.Action(envs.Move{Control: []float32{1, 2}}), after)

	want := append([]byte{1, 2, 5, 6, 3, 4, 7, 8}, make([]byte, 7*4)...)
	envs.PutFloats(want[8:], 0.5, -2, 0, 1, 0, 0, 1)
	if !slices.Equal(transition, want) {
		t.Errorf("got %v, want %v", transition, want)
	}
	first, second := layout.Frames(transition)
	if !slices.Equal(first, before) || !slices.Equal(second, after) {
		t.Errorf("its frames are %v and %v", first, second)
	}
}
