package neural

import (
	"slices"
	"strings"
	"testing"
)

// A GPU is sent a copy of each input. The CPU can be too, and must then give the same bits.
func TestCopiedInputsGiveTheSameBits(t *testing.T) {
	descend := func() []float32 {
		var w Weights
		w.Param(0, 3)
		w.Init(nil)
		adam := NewAdam(&w, 2, 1)
		for step := range 5 {
			copy(adam.Shards[step%2], []float32{1, float32(step), w.Vector()[0]})
			adam.Step(0.1)
		}
		return w.Vector()
	}
	want := descend()
	defer func(was func() bool) { sharesMemory = was }(sharesMemory)
	sharesMemory = func() bool { return false }
	if got := descend(); !slices.Equal(got, want) || got[2] == 0 {
		t.Errorf("weights %v, want %v", got, want)
	}
}

func TestMissingBackendsAreNamed(t *testing.T) {
	t.Setenv("CUDA_VISIBLE_DEVICES", "-1")
	for name, want := range map[string]string{"cudo": `did you mean "cuda"`, "cuda": "cuda backend", "xla:none": "backend"} {
		if _, err := newBackend(name); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: error %v, want one with %q", name, err, want)
		}
	}
}

func TestDeviceNumber(t *testing.T) {
	for name, want := range map[string]int{CPU: 0, "cuda": 0, "cuda:device=1": 1, "cuda:tf32=false; Device = 12": 12, "xla:cuda": 0} {
		if got := deviceNumber(name); int(got) != want {
			t.Errorf("%s runs on device %d, want %d", name, got, want)
		}
	}
}
