package exec

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/envs/spaces"
)

// ProtocolVersion is the latest version of the protocol. A Program may speak any from 1.
const ProtocolVersion = 3

// rawVersion is the version from which a program sends its own observations and takes its own actions, as its spaces describe them.
const rawVersion = 3

const protocolName = "nrm-env"

// greeting is a program's first line.
type greeting struct {
	Protocol string   `json:"protocol"`
	Version  int      `json:"version"`
	Shape    []int    `json:"shape"`
	Patch    int      `json:"patch"`
	Actions  int      `json:"actions"`
	Horizon  int      `json:"horizon"`
	Symbols  []string `json:"symbols"`
	greeting2
}

// greeting2 holds the fields that version 2 added.
type greeting2 struct {
	Dtype    string `json:"dtype"`
	Floats   int    `json:"floats"`
	Choices  []int  `json:"choices"`
	Controls int    `json:"controls"`
	Rewards  bool   `json:"rewards"`
	Spaces   string `json:"spaces"`
	// EnvRewards says that replies hold a reward beside the task's.
	EnvRewards bool `json:"env_rewards"`
	// Masks says that replies tell which discrete actions are allowed next.
	Masks bool `json:"masks"`
	// Renders says that it answers the request "render". It and the names are for people.
	Renders      bool     `json:"renders"`
	ActionNames  []string `json:"action_names"`
	FeatureNames []string `json:"feature_names"`
	// Copies says whether they may share a process. It is "" if the program does not say.
	Copies string `json:"copies"`
}

func readGreeting(c *child) (hello greeting, err error) {
	defer c.watch()()
	err = readMessage(c, "greeting", &hello)
	if hello.Version == 1 {
		hello.greeting2 = greeting2{}
	}
	switch {
	case err != nil:
		return hello, err
	case hello.Protocol != protocolName:
		return hello, fmt.Errorf(`its first line lacks "protocol": %q`, protocolName)
	case hello.Version < 1 || hello.Version > ProtocolVersion:
		return hello, fmt.Errorf("it speaks version %d of the protocol, and this nrm speaks versions 1 to %d", hello.Version, ProtocolVersion)
	case hello.Copies != "" && hello.Copies != together && hello.Copies != apart:
		return hello, fmt.Errorf("its copies are %q, and must be %q or %q", hello.Copies, together, apart)
	case hello.Version >= rawVersion:
		return hello, nil
	case len(hello.Shape) != 1 && len(hello.Shape) != 3 && (len(hello.Shape) != 0 || hello.Floats == 0):
		return hello, fmt.Errorf("its shape is %v, and must be [height, width, channels] or [length]", hello.Shape)
	case hello.Dtype != "" && hello.Dtype != "uint8" && hello.Dtype != "float32":
		return hello, fmt.Errorf(`its dtype is %q, and must be "uint8" or "float32"`, hello.Dtype)
	}
	return hello, nil
}

// spec describes the program to a learner. The warnings are about its spaces.
func (g *greeting) spec() (spec envs.Spec, warnings []string, err error) {
	spec = g.statedSpec()
	conversion, warnings, err := spaces.Parse(g.Spaces)
	if g.Version < rawVersion {
		// The program converts for itself. Its spaces, which may be any text, tell how if the adapter wrote them.
		if err == nil && conversion.Layout() == spec.Layout() {
			spec.Conversion = conversion
		}
		return spec, nil, nil
	}
	if err != nil {
		return spec, nil, err
	}
	spec = spec.WithConversion(conversion)
	spec.Actions, spec.Choices, spec.Controls = conversion.Action.Sizes()
	return spec, warnings, nil
}

func (g *greeting) statedSpec() envs.Spec {
	spec := envs.Spec{
		Patch: g.Patch, Actions: g.Actions, Horizon: g.Horizon, FloatArray: g.Dtype == "float32", Floats: g.Floats,
		Choices: g.Choices, Controls: g.Controls, Masked: g.Masks, OwnRewards: g.Rewards || len(g.Symbols) == 0,
	}
	switch len(g.Shape) {
	case 1:
		spec.Height, spec.Width, spec.Channels = 1, 1, g.Shape[0]
	case 3:
		spec.Height, spec.Width, spec.Channels = g.Shape[0], g.Shape[1], g.Shape[2]
	}
	return spec
}

// request is a line to a program. Its lists have an entry for each slot.
type request struct {
	Op       string      `json:"op"`
	Slots    []int       `json:"slots"`
	Tasks    []int       `json:"tasks,omitempty"`
	Seeds    []uint32    `json:"seeds,omitempty"`
	Actions  []int       `json:"actions,omitempty"`
	Controls [][]float32 `json:"controls,omitempty"`
	// Values holds the elements of each action. From version 3 it stands in place of Actions and Controls.
	Values [][]float64 `json:"values,omitempty"`
	// Strides is for a reset in version 3, and is the same in each. For each part, it gives the stride to take along each axis.
	Strides [][]int `json:"strides,omitempty"`

	// masks holds the place for each slot's mask.
	masks [][]bool
}

// reply is the line that answers a request. The observations follow it, as Bytes raw bytes.
type reply struct {
	Bytes      int                  `json:"bytes"`
	Symbols    []told               `json:"symbols"`
	Rewards    []*float64           `json:"rewards"` // some languages write NaN as null
	EnvRewards []*float64           `json:"env_rewards"`
	Terminated []bool               `json:"terminated"`
	Truncated  []bool               `json:"truncated"`
	Failed     []bool               `json:"failed"`
	Detected   []map[string]float64 `json:"detected"`
	Success    []*bool              `json:"success"`
	Masks      [][]bool             `json:"masks"` // null allows everything
	// These give the size of a rendered picture.
	Height int `json:"height"`
	Width  int `json:"width"`
}

// told is what holds at a step: null, a symbol, or a list of atoms.
type told struct {
	symbol string
	atoms  []string
}

func (t *told) UnmarshalJSON(data []byte) error {
	if data[0] == '[' {
		return json.Unmarshal(data, &t.atoms)
	}
	return json.Unmarshal(data, &t.symbol)
}

func (r *reply) unpack(results []envs.Result, tellsSymbols, pays, paysBeside bool) error {
	check := func(field string, entries int, needed bool) error {
		if entries == len(results) || entries == 0 && !needed {
			return nil
		}
		return fmt.Errorf("its reply to a step has %d entries in %q for %d slots", entries, field, len(results))
	}
	err := cmp.Or(check("symbols", len(r.Symbols), tellsSymbols), check("rewards", len(r.Rewards), pays),
		check("env_rewards", len(r.EnvRewards), paysBeside),
		check("terminated", len(r.Terminated), false), check("truncated", len(r.Truncated), false),
		check("detected", len(r.Detected), false), check("failed", len(r.Failed), false), check("success", len(r.Success), false))
	if err != nil {
		return err
	}
	for i := range results {
		result := envs.Result{
			Symbol: entry(r.Symbols, i).symbol, Atoms: entry(r.Symbols, i).atoms,
			Terminated: entry(r.Terminated, i), Truncated: entry(r.Truncated, i), Failed: entry(r.Failed, i), Detected: entry(r.Detected, i),
		}
		if pays {
			if r.Rewards[i] == nil {
				return errors.New("it sent a reward of null, as some languages write NaN")
			}
			result.Reward = *r.Rewards[i]
		} else if paysBeside {
			result.Reward = *cmp.Or(r.EnvRewards[i], new(math.NaN())) // Only a run that uses it is refused.
		}
		if success := entry(r.Success, i); success != nil && *success {
			result.Outcome = automaton.Success
		} else if success != nil {
			result.Outcome = automaton.Failure
		}
		results[i] = result
	}
	return nil
}

// unpackMasks fills those of the slots' masks that are not nil.
func (r *reply) unpackMasks(masks [][]bool, spec *envs.Spec) error {
	if len(r.Masks) != len(masks) {
		return fmt.Errorf(`its reply has %d entries in "masks" for %d slots`, len(r.Masks), len(masks))
	}
	for i, sent := range r.Masks {
		if sent != nil && len(sent) != spec.MaskSize() {
			return fmt.Errorf("its action mask has %d entries, and its discrete actions have %d values", len(sent), spec.MaskSize())
		}
		clear(masks[i])
		copy(masks[i], sent)
		spec.CompleteMask(masks[i])
	}
	return nil
}

// entry returns an element of a list that may have been left out.
func entry[T any](list []T, i int) (value T) {
	if len(list) > 0 {
		value = list[i]
	}
	return value
}

// readMessage decodes the child's next line, or returns the error that the line reports.
func readMessage[T greeting | reply](c *child, what string, into *T) error {
	most := maxLine
	if _, greets := any(into).(*greeting); greets {
		most = maxGreeting
	}
	line, err := c.readLine(most)
	if err != nil {
		return fmt.Errorf("awaiting its %s: %w", what, err)
	}
	var failure struct {
		Error string `json:"error"`
	}
	if bytes.Contains(line, []byte(`"error"`)) && json.Unmarshal(line, &failure) == nil && failure.Error != "" {
		return errors.New(failure.Error)
	}
	err = json.Unmarshal(line, into)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && wrong.Field != "" {
		return fmt.Errorf("its %s has a JSON %s in %q, where a %s belongs", what, wrong.Value, wrong.Field, wrong.Type)
	}
	switch line = bytes.TrimSpace(line); {
	case err == nil:
		return nil
	case bytes.HasPrefix(line, []byte("{")) && (bytes.Contains(line, []byte("NaN")) || bytes.Contains(line, []byte("Infinity"))):
		return fmt.Errorf("its %s holds a NaN or an infinity: %.200q", what, line)
	}
	return fmt.Errorf("its %s is not a line of JSON: %.80q; print to standard error only, and send no more bytes than announced", what, line)
}
