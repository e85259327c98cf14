package offline

import (
	"errors"
	"fmt"
	"iter"
	"math"
	"slices"

	"github.com/nrm/nrm/agents"
	"github.com/nrm/nrm/agents/internal/seeds"
	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/internal/npy"
	"github.com/nrm/nrm/neural/networks"
)

// frames keeps an array in its own type, and turns a frame into an observation when it is read.
type frames struct {
	array *npy.Array
	size  int // Elements in a frame.
	// scale turns an element into a byte. It is 0 where observations are floats.
	scale float64
}

const (
	// maxFrame bounds the elements of a frame, at a 512×512 picture in colour: a grounder reads 64 at a time.
	maxFrame = 3 << 18
	// mostChannels tells a picture's channels from a side that has been put last by mistake.
	mostChannels = 16
)

var errFurtherFloats = errors.New("a file of data holds one array for each frame, and these observations have further floats beside theirs")

// readFrames takes an array's axes after the first few for a frame. Pictures of floats from 0 to 1, or of whole numbers
// up to 255, are read as bytes, unless keepFloats says that they come from an environment of floats.
func (d *Data) readFrames(a *npy.Array, leading int, like *envs.Spec, keepFloats bool) error {
	if len(a.Shape) < leading || len(a.Shape) > leading+3 || a.Len() == 0 || a.IsText() {
		return fmt.Errorf("%s has the shape %s, and must hold numbers: vectors, or pictures as (height, width) or (height, width, channels)", a.Name, a.Describe())
	}
	shape := slices.Concat(a.Shape[leading:], []int{1, 1, 1})[:3]
	if len(a.Shape) <= leading+1 {
		shape = []int{1, 1, shape[0]}
	}
	d.Spec, d.frames = envs.Spec{Height: shape[0], Width: shape[1], Channels: shape[2], Patch: 1}, frames{array: a, size: shape[0] * shape[1] * shape[2]}
	isPicture := shape[0]*shape[1] > 1
	if d.frames.size > maxFrame {
		return fmt.Errorf("%s has frames of over %d numbers: %w", a.Name, maxFrame, automaton.ErrLimit)
	} else if isPicture && shape[2] > mostChannels && shape[0] <= 4 {
		return fmt.Errorf("%s has the shape %s, which seems to have its channels first: move them last, as numpy.moveaxis(x, -3, -1) does", a.Name, a.Describe())
	}
	scale, err := byteScale(a)
	if err != nil {
		return err
	}
	if like != nil && !like.FloatArray && like.Floats == 0 && !isPicture {
		// Only a picture's numbers from 0 to 1 stand for bytes. A vector's are the bytes themselves.
		scale = 1
		for i := range a.Len() {
			if x := a.Float(i); x < 0 || x > math.MaxUint8 || x != math.Trunc(x) {
				return a.Errorf(i/(a.Len()/a.Rows()), "it holds %s, and the grounder reads whole numbers from 0 to 255", a.Text(i))
			}
		}
	}
	d.Spec.FloatArray = !a.IsBytes() && (scale == 0 || !isPicture || keepFloats)
	if like != nil {
		if like.Floats > 0 && like.ArrayBytes() == 0 {
			like = &envs.Spec{Height: 1, Width: 1, Channels: like.Floats, Patch: 1, FloatArray: true} // Its observations have the same bytes.
		} else if like.Floats > 0 {
			return errFurtherFloats
		}
		if like.Height != shape[0] || like.Width != shape[1] || like.Channels != shape[2] {
			return fmt.Errorf("%s has the shape %s, and the grounder reads frames of %d×%d×%d", a.Name, a.Describe(), like.Height, like.Width, like.Channels)
		} else if scale == 0 && !like.FloatArray {
			return fmt.Errorf("the grounder reads bytes, and %s holds neither those nor numbers from 0 to 1", a.Name)
		}
		d.Spec = *like
	}
	if !d.Spec.FloatArray {
		d.frames.scale = scale
	}
	return nil
}

// byteScale returns what turns an array's elements into bytes, or 0 if nothing does. It refuses any that is no finite float32.
func byteScale(a *npy.Array) (float64, error) {
	if a.IsBytes() {
		return 1, nil
	}
	least, most := 0.0, 0.0
	for i := range a.Len() {
		x := a.Float(i)
		if x >= least && x <= most {
			continue
		} else if !(math.Abs(x) <= math.MaxFloat32) {
			return 0, a.Errorf(i/(a.Len()/a.Rows()), "it holds %v", x)
		}
		least, most = min(least, x), max(most, x)
	}
	// Below leastByte, the largest value is taken for one of standardised pixels.
	const leastByte = 32
	switch {
	case least < 0 || most > math.MaxUint8:
	case most <= 1:
		return math.MaxUint8, nil
	case most >= leastByte:
		return 1, nil
	}
	return 0, nil
}

// observation returns a frame as an encoder takes it, in the memory of spare unless the array's own will do.
func (f frames) observation(frame int, spare []byte) []byte {
	first := frame * f.size
	if f.array.IsBytes() && f.scale == 1 {
		return f.array.Data()[first:][:f.size]
	}
	for i := range f.size {
		if x := f.array.Float(first + i); f.scale == 0 {
			envs.PutFloats(spare[4*i:], float32(x))
		} else {
			spare[i] = byte(x*f.scale + 0.5)
		}
	}
	return spare
}

// shuffled yields the frames of the examples in a random order: of each, at most some number from its start.
func (d *Data) shuffled(seed uint64, most int) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		spare := make([]byte, d.Spec.Size())
		for _, example := range seeds.Survey.Rand(seed, 0).Perm(d.Examples()) {
			for step := range min(d.length(example), most) {
				if !yield(d.frames.observation(d.frame(example, step), spare)) {
					return
				}
			}
		}
	}
}

// Survey looks at the data's pictures. It notes any tiles that they are made of, and returns the settings with the encoder that suits them, unless they name one.
func (d *Data) Survey(s agents.Settings) agents.Settings {
	const surveyedSteps = 8
	if d.Spec.Height*d.Spec.Width == 1 || s.Encoder == networks.Whole || s.Network != agents.Networks()[0] {
		return s
	}
	if d.Spec.Patch == 1 && d.episodes != nil && !d.Spec.FloatArray {
		d.Spec.Patch = max(networks.FindPatch(d.Spec, d.shuffled(s.Seed, surveyedSteps)), 1)
	}
	if s.Encoder != "" {
		return s
	} else if d.Spec.Patch == 1 {
		s.Encoder = networks.Whole
	} else if found := networks.NewSurvey(d.Spec, d.shuffled(s.Seed, surveyedSteps)); found.Encoder != networks.Frozen {
		s.Encoder = found.Encoder
	}
	return s
}
