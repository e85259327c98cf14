package networks

import (
	"iter"
	"math/rand/v2"

	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/neural"
)

// wholeEncoder gives the pixels of a picture that shows one thing.
type wholeEncoder struct {
	byteScaler
	picture picture
}

// whole is the network whose grounder learns from all the pixels of a picture.
type whole struct{ dense }

func newWhole(p picture) whole { return whole{dense{wholeEncoder{byteScaler(p.Size()), p}}} }

// Grounder is twice as wide as that of a window, since no policy shares its time.
func (n whole) Grounder(w *neural.Weights, symbols int) Classifier {
	return pictureReader(w, n.encoder.(wholeEncoder).picture, 2, symbols)
}

// JitterOf returns what changes a grounder's input a little and keeps its symbol, or nil if an encoder has nothing such.
func JitterOf(encoder Encoder) func(to, from []float32, rng *rand.Rand) {
	if c, ok := pictureEncoder(encoder).(*convolutional); ok {
		return c.jitter
	} else if cells := CellEncoderOf(encoder); cells != nil {
		return cells.window().jitter
	} else if q, ok := encoder.(*quantiser); ok {
		return JitterOf(q.Encoder)
	} else if e, ok := encoder.(wholeEncoder); ok && min(e.picture.Height, e.picture.Width) >= leastConvolved {
		return e.picture.jitter // A smaller picture is likelier a table of flags.
	}
	return nil
}

// FindPatch returns the side of the tiles that some pictures of bytes are made of, or 0 if they seem to be made of none.
func FindPatch(spec envs.Spec, frames iter.Seq[[]byte]) (patch int) {
	// A tile world has at least leastTiles to a side, and a tile at least leastSide pixels.
	const leastTiles, leastSide = 3, 4
	seen, fewest := arrayOf(spec).collect(frames), unlimited
	for spec.Patch = leastSide; len(seen) > 0 && leastTiles*spec.Patch <= min(spec.Height, spec.Width); spec.Patch++ {
		if spec.Height%spec.Patch != 0 || spec.Width%spec.Patch != 0 {
			continue
		}
		looks := newLookList(arrayOf(spec), seen[0])
		for _, frame := range seen {
			looks.add(frame)
		}
		// Half a tile has up to four times the looks, and two tiles far more.
		if n := len(looks.looks); !looks.varied() && looks.quiet >= min(quietLooks, len(seen)/2) && n <= fewest {
			patch, fewest = spec.Patch, n
		}
	}
	return patch
}
