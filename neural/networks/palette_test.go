package networks

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/internal/vec"
	"github.com/nrm/nrm/neural"
)

func TestAPaletteKeepsSmallThingsAmongBackgroundsOfManyColours(t *testing.T) {
	const side, thingSide = 48, 8
	things := [][]byte{{210, 40, 40}, {40, 210, 40}, {40, 40, 210}}
	rng := rand.New(rand.NewPCG(1, 0))
	var frames [][]byte
	for i := range 90 {
		background := []byte{byte(80 + rng.IntN(175)), byte(80 + rng.IntN(175)), byte(80 + rng.IntN(175))}
		frame := bytes.Repeat(background, side*side)
		for y := range thingSide {
			copy(vec.Row(frame, y, 3*side), bytes.Repeat(things[i%3], thingSide))
		}
		frames = append(frames, frame)
	}
	var weights neural.Weights
	p := newPalette(&weights, newPlaces(picture{envs.Spec{Height: side, Width: side, Channels: 3}}))
	weights.Init(nil)
	p.fit(frames)

	found := 0
	for i, gain := range p.gains.Values() {
		colour := vec.Row(p.colours.Values(), i, 3)
		isThing := slices.ContainsFunc(things, func(thing []byte) bool {
			scaled := make([]float32, 3)
			scaleBytes(scaled, thing)
			return vec.SquaredDistance(colour, scaled) < 1e-6
		})
		// A thing fills 4 of the 144 places, which is under commonShare. A background fills the other 140.
		want := commonShare * 144 / 140
		if isThing {
			found++
			want = 1
		}
		if ratio := float64(gain) / want; ratio < 0.99 || ratio > 1.01 {
			t.Errorf("the colour %.2f has a gain of %.3f, want %.3f", colour, gain, want)
		}
	}
	if found != len(things) {
		t.Errorf("the palette has %d of the things' colours: %.2f", found, p.colours.Values())
	}
}
