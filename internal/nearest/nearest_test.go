package nearest

import (
	"math/rand/v2"
	"testing"

	"github.com/nrm/nrm/envs"
)

func TestOnePixelSeparatesFramesAndChanceDoesNot(t *testing.T) {
	spec, rng := envs.Spec{Height: 40, Width: 40, Channels: 3}, rand.New(rand.NewPCG(1, 1))
	draw := func(lit byte, firstEpisode int) (samples []Sample) {
		for i := range 64 {
			obs := make([]byte, spec.Size())
			obs[100+rng.IntN(8)], obs[7] = 255, lit
			samples = append(samples, Sample{Sketch(spec, obs), firstEpisode + i})
		}
		return samples
	}
	if accuracy, separate := Separation(draw(0, 0), draw(255, 64)); accuracy != 1 || !separate {
		t.Errorf("with a lit pixel: %g, %v", accuracy, separate)
	}
	if accuracy, separate := Separation(draw(0, 0), draw(0, 64)); accuracy < 0.4 || accuracy > 0.6 || separate {
		t.Errorf("with none: %g, %v", accuracy, separate)
	}
	if _, separate := Separation(draw(0, 0)[:2], draw(255, 64)); separate {
		t.Error("two frames were enough")
	}
}
