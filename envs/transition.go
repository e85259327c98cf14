package envs

import (
	"encoding/binary"
	"hash/maphash"

	"github.com/nrm/nrm/envs/spaces"
)

// Transitions lays out a step of an environment as one observation, which any network can read.
//
// Each pixel of its array has the channels of the frame before, and then those of the frame after. Its floats are
// the floats before, the floats after, and the action: one-hot for each discrete choice, or else the environment's own values.
type Transitions struct {
	// Frame describes the environment.
	Frame  Spec
	action *spaces.Action
	// flags holds the number of values of each discrete choice.
	flags []int
}

// NewTransitions returns the layout of an environment's steps.
func NewTransitions(frame Spec) *Transitions {
	t := &Transitions{Frame: frame, action: frame.ActionSpace(), flags: frame.Choices}
	if frame.Actions > 0 {
		t.flags = []int{frame.Actions}
	}
	return t
}

// Spec describes a transition as an observation.
func (t *Transitions) Spec() Spec {
	s := t.Frame
	s.Channels, s.Floats, s.Conversion = 2*s.Channels, 2*s.Floats+s.Controls, nil
	for _, values := range t.flags {
		s.Floats += values
	}
	return s
}

// Action returns a move's action as the environment takes it.
func (t *Transitions) Action(move Move) []float64 { return t.action.Values(move.Action, move.Control) }

// Write fills in a transition. The action is the environment's own, or nil for the reset, whose frame stands both before and after.
func (t *Transitions) Write(to, before []byte, action []float64, after []byte) {
	array, pixel := t.Frame.ArrayBytes(), t.pixelBytes()
	for at := 0; at < array; at += pixel {
		copy(to[2*at:], before[at:at+pixel])
		copy(to[2*at+pixel:], after[at:at+pixel])
	}
	rest := to[2*array:]
	rest = rest[copy(rest, before[array:]):]
	rest = rest[copy(rest, after[array:]):]
	clear(rest)
	for i, value := range action {
		if t.flags == nil {
			PutFloats(rest[i*floatBytes:], float32(value))
			continue
		}
		chosen := int(value - t.action.Low.At(i))
		PutFloats(rest[chosen*floatBytes:], 1)
		rest = rest[t.flags[i]*floatBytes:]
	}
}

// Frames returns the two frames of a transition.
func (t *Transitions) Frames(transition []byte) (before, after []byte) {
	array, pixel, floats := t.Frame.ArrayBytes(), t.pixelBytes(), t.Frame.Floats*floatBytes
	for at := 0; at < 2*array; at += 2 * pixel {
		before = append(before, transition[at:at+pixel]...)
		after = append(after, transition[at+pixel:at+2*pixel]...)
	}
	rest := transition[2*array:]
	return append(before, rest[:floats]...), append(after, rest[floats:2*floats]...)
}

func (t *Transitions) pixelBytes() int {
	return t.Frame.ArrayBytes() / max(t.Frame.Height*t.Frame.Width, 1)
}

// Sight identifies what a step showed: its frame, and its whole transition. Equal sights hold only within one process.
type Sight struct{ Frame, Transition uint64 }

// See returns the Sight of a move, given that of the step or the reset before it.
func See(before Sight, move Move) Sight {
	frame := maphash.Bytes(frameSeed, move.Obs)
	key := binary.LittleEndian.AppendUint64(nil, before.Frame)
	key = binary.LittleEndian.AppendUint64(key, frame)
	key = binary.LittleEndian.AppendUint64(key, uint64(move.Action))
	key, _ = binary.Append(key, binary.LittleEndian, move.Control) // Floats have a fixed size.
	return Sight{frame, maphash.Bytes(frameSeed, key)}
}
