package envs

import (
	"image"
	"slices"

	"github.com/nrm/nrm/automaton"
)

// Icon draws one cell with the symbol on it, in its first look. It is nil for a symbol that the world lacks.
func (w *World) Icon(symbol string) *image.RGBA {
	k := slices.Index(w.symbols, symbol)
	if k < 0 {
		return nil
	}
	return Spec{Height: w.Cell(), Width: w.Cell(), Channels: rgb}.Image(w.def.Sprites[k][0].over(w.floor()))
}

// Preview draws the start of the episode with this seed: the whole map, and the frame that the agent gets.
func (w *World) Preview(seed uint64) (whole, frame *image.RGBA, err error) {
	g, err := NewGame(w, []*automaton.Machine{automaton.Blank(w.symbols)}, Pixels)
	if err != nil {
		return nil, nil, err
	}
	episode, obs := g.Start(0, seed), make([]byte, g.spec.Size())
	episode.Observe(obs)
	return episode.Picture(), g.spec.Image(obs), nil
}

// Image returns an observation as a picture: in colour if it has three channels
// or four, and otherwise in the grey of its first. One that is no picture becomes a grey strip.
func (s Spec) Image(obs []byte) *image.RGBA {
	if s.Height == 1 && s.Width == 1 {
		s.Width, s.Channels = s.Channels, 1
	}
	picture := image.NewRGBA(image.Rect(0, 0, s.Width, s.Height))
	for i := range s.Width * s.Height {
		from, to := obs[i*s.Channels:], picture.Pix[i*rgba:]
		to[0], to[1], to[2], to[3] = from[0], from[0], from[0], 255
		if s.Channels == rgb || s.Channels == rgba {
			to[1], to[2] = from[1], from[2]
		}
	}
	return picture
}
