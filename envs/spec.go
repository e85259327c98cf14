package envs

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"

	"github.com/nrm/nrm/envs/internal/limit"
	"github.com/nrm/nrm/envs/spaces"
)

// Spec describes an environment to a learner.
//
// An observation is an array of Height × Width × Channels elements, row by row, and then Floats
// more values. Either part may be absent. Floats are little-endian float32, in the environment's own units.
//
// Either Actions is set, or one or both of Choices and Controls.
type Spec struct {
	// An array that is no picture has Height and Width 1. With no array, all three are 0.
	Height   int `json:"height"`
	Width    int `json:"width"`
	Channels int `json:"channels"`
	// Patch is the side of the squares that networks cut a picture into: one
	// cell of a grid world. It divides Height and Width.
	Patch int `json:"patch"`
	// Actions is the number of values that Move.Action can take.
	Actions int `json:"actions"`
	// Horizon is the step at which an episode is truncated.
	Horizon int `json:"horizon"`

	// FloatArray says that the array's elements are floats, and not bytes.
	FloatArray bool `json:"float_array,omitempty"`
	Floats     int  `json:"floats,omitempty"`
	// Choices is for several discrete actions at once: Move.Control[i] is a whole number below Choices[i].
	Choices []int `json:"choices,omitempty"`
	// Controls is for continuous actions: Move.Control holds that many values from −1 to 1, after any choices.
	Controls int `json:"controls,omitempty"`
	// Masked says that it forbids some discrete actions at some steps, and tells which in the Mask of a Start and a Move.
	Masked bool `json:"masked,omitempty"`
	// OwnRewards says that the environment pays, and not the machine. Its rewards
	// may be the machine's scaled, less a step cost, plus noise, or shrinking with time.
	OwnRewards bool `json:"own_rewards,omitempty"`
	// Conversion says how the environment's own observations and actions stand to these. It is nil if they are the same.
	Conversion *spaces.Conversion `json:"conversion,omitempty"`
	// Copies, if not 0, says that each slot is a process, and that training, an evaluation and random play may each keep this many open.
	// It depends on the machine, so it is not stored.
	Copies int `json:"-"`
}

// Slots returns as many as are wanted, or as Copies allows.
func (s Spec) Slots(wanted int) int { return min(wanted, cmp.Or(s.Copies, wanted)) }

const (
	floatBytes = 4
	// maxObservation is the most bytes in an observation: a 1,024×1,024 picture and
	// more. A learner keeps thousands of them, so larger ones would not fit in memory.
	maxObservation = 4 << 20
	// maxActions is far above the few hundred of the largest benchmarks; a policy has an output for each.
	maxActions = 1 << 16
)

// ArrayBytes returns the number of bytes in an observation's array, after which its Floats begin.
func (s Spec) ArrayBytes() int {
	if s.FloatArray {
		return s.Height * s.Width * s.Channels * floatBytes
	}
	return s.Height * s.Width * s.Channels
}

// Size returns the number of bytes in an observation.
func (s Spec) Size() int { return s.ArrayBytes() + s.Floats*floatBytes }

// FloatsAlone reports whether an observation is a vector of floats, with no picture and no bytes.
func (s Spec) FloatsAlone() bool { return s.ArrayBytes() == 0 || s.FloatArray && s.Height*s.Width == 1 }

// ControlSize returns the length of Move.Control, which is 0 for an environment with Actions.
func (s Spec) ControlSize() int { return len(s.Choices) + s.Controls }

// Equal reports whether two Specs agree in every field.
func (s Spec) Equal(t Spec) bool { return reflect.DeepEqual(s, t) }

// PutFloats writes values at the start of a part of an observation.
func PutFloats(part []byte, values ...float32) {
	for i, value := range values {
		binary.LittleEndian.PutUint32(part[i*floatBytes:], math.Float32bits(value))
	}
}

// Float returns the float numbered i in a part of an observation.
func Float(part []byte, i int) float32 {
	return math.Float32frombits(binary.LittleEndian.Uint32(part[i*floatBytes:]))
}

// DescribeObservations says in a few words what an observation is.
func (s Spec) DescribeObservations() string {
	var parts []string
	element := ""
	if s.FloatArray {
		element = " floats"
	}
	if pixels := s.Height * s.Width; pixels == 1 {
		parts = append(parts, fmt.Sprintf("a vector of length %d%s", s.Channels, element))
	} else if pixels > 1 {
		parts = append(parts, fmt.Sprintf("%d×%d×%d%s, in patches of %d", s.Height, s.Width, s.Channels, element, s.Patch))
	}
	if s.Floats > 0 {
		parts = append(parts, fmt.Sprintf("a float vector of length %d", s.Floats))
	}
	return strings.Join(parts, ", and ")
}

// DescribeActions says in a few words what an action is.
func (s Spec) DescribeActions() string {
	choices := strings.ReplaceAll(strings.Trim(fmt.Sprint(s.Choices), "[]"), " ", "×")
	switch {
	case s.Controls > 0 && choices != "":
		return fmt.Sprintf("%s discrete and %d continuous", choices, s.Controls)
	case s.Controls > 0:
		return fmt.Sprintf("%d continuous", s.Controls)
	case choices != "":
		return choices
	}
	return fmt.Sprint(s.Actions)
}

// complete checks a Spec from a user, and chooses a Patch if it has none.
func (s *Spec) complete() error {
	if err := cmp.Or(s.checkObservations(), s.checkActions(), limit.Count("the horizon", s.Horizon, limit.Horizon)); err != nil {
		return err
	}
	if s.Choices = slices.Clone(s.Choices); len(s.Choices) == 0 {
		s.Choices = nil
	}
	if s.ArrayBytes() == 0 {
		s.Patch, s.FloatArray = 0, false
		return nil
	}
	fits := func(side int) bool { return side > 0 && s.Height%side == 0 && s.Width%side == 0 }
	if s.Patch == 0 {
		nearEight := []int{8, 7, 6, 10, 9, 5, 12, 4, 11, 14, 16, 13, 15, 3, 2, 1}
		s.Patch = nearEight[slices.IndexFunc(nearEight, fits)]
	}
	if !fits(s.Patch) {
		return fmt.Errorf("patch %d does not divide the observation's height %d and width %d", s.Patch, s.Height, s.Width)
	}
	return nil
}

func (s Spec) checkObservations() (err error) {
	if s.Floats != 0 {
		err = limit.Count("the observation's number of floats", s.Floats, maxObservation)
	}
	if s.Floats == 0 || s.Height != 0 || s.Width != 0 || s.Channels != 0 {
		err = cmp.Or(err,
			limit.Count("the observation's height", s.Height, maxObservation),
			limit.Count("the observation's width", s.Width, maxObservation),
			limit.Count("the observation's number of channels", s.Channels, maxObservation),
			limit.Count("the observation's number of pixels", s.Height*s.Width, maxObservation))
	}
	return cmp.Or(err, limit.Count("the observation's size in bytes", s.Size(), maxObservation))
}

func (s Spec) checkActions() error {
	if s.Actions != 0 && (s.Controls != 0 || len(s.Choices) > 0) {
		return errors.New("it has more than one of actions and choices, or of actions and controls")
	}
	if s.Controls != 0 {
		err := limit.Count("the number of controls", s.Controls, maxActions)
		if err != nil || len(s.Choices) == 0 {
			return err
		}
	}
	total := s.Actions
	for _, values := range s.Choices {
		if err := limit.Count("the number of values of a choice", values, maxActions); err != nil {
			return err
		}
		total += values
	}
	return limit.Count("the number of actions", total, maxActions)
}

// checkControl returns an error unless a Move's Control is an action of this Spec.
func (s *Spec) checkControl(control []float32) error {
	if len(control) != s.ControlSize() {
		return fmt.Errorf("a control of %d values, and an action has %d", len(control), s.ControlSize())
	}
	for i, value := range control {
		if i >= len(s.Choices) && !(value >= -1 && value <= 1) {
			return fmt.Errorf("control %d is %v, and must be from -1 to 1", i, value)
		}
		if i < len(s.Choices) && !(value >= 0 && value < float32(s.Choices[i]) && value == float32(int(value))) {
			return fmt.Errorf("choice %d is %v, and must be a whole number below %d", i, value, s.Choices[i])
		}
	}
	return nil
}

// CheckFinite returns an error if an observation holds a float that no network can take.
func (s *Spec) CheckFinite(obs []byte) error {
	if !s.FloatArray {
		obs = obs[len(obs)-s.Floats*floatBytes:]
	}
	for i := range len(obs) / floatBytes {
		if value := Float(obs, i); value-value != 0 {
			return fmt.Errorf("an observation holds the value %v", value)
		}
	}
	return nil
}
