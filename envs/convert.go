package envs

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/nrm/nrm/envs/spaces"
)

// Layout returns the shape of an observation, as package spaces has it.
func (s Spec) Layout() spaces.Layout {
	return spaces.Layout{Height: s.Height, Width: s.Width, Channels: s.Channels, FloatArray: s.FloatArray, Floats: s.Floats}
}

// WithConversion returns the Spec with the observations that a conversion gives.
func (s Spec) WithConversion(c *spaces.Conversion) Spec {
	l := c.Layout()
	s.Height, s.Width, s.Channels, s.FloatArray, s.Floats, s.Conversion = l.Height, l.Width, l.Channels, l.FloatArray, l.Floats, c
	return s
}

// OwnConversion returns the Spec's Conversion or, if it has none, the one that changes nothing.
func (s Spec) OwnConversion() *spaces.Conversion {
	if s.Conversion == nil {
		return spaces.Identity(s.Layout())
	}
	return s.Conversion
}

// ActionSpace returns the environment's own actions or, where those are not known, the ones that a learner gives.
func (s Spec) ActionSpace() *spaces.Action {
	switch {
	case s.Conversion != nil && s.Conversion.Action != nil:
		return s.Conversion.Action
	case s.Controls > 0 && len(s.Choices) > 0:
		choices, controls := Spec{Choices: s.Choices}.ActionSpace(), Spec{Controls: s.Controls}.ActionSpace()
		choices.Keys, controls.Keys = []any{"choices"}, []any{"controls"}
		return &spaces.Action{Parts: []spaces.Action{*choices, *controls}}
	case s.Controls > 0:
		return &spaces.Action{Shape: []int{s.Controls}, DType: "float32", Low: spaces.Repeated{-1}, High: spaces.Repeated{1}}
	case s.Actions > 0:
		return &spaces.Action{DType: "int64", Low: spaces.Repeated{0}, High: spaces.Repeated{float64(s.Actions - 1)}, Discrete: true}
	}
	choices := &spaces.Action{Shape: []int{len(s.Choices)}, DType: "int64", Low: spaces.Repeated{0}, Discrete: true}
	for _, values := range s.Choices {
		choices.High = append(choices.High, float64(values-1))
	}
	return choices
}

// ConvertedFor returns the environment as a learner must see it that was trained through a conversion, in patches of some side.
// A patch of 0 keeps the environment's own. If it cannot give such observations, it is returned as it is.
func (c *Custom) ConvertedFor(trained *spaces.Conversion, patch int) *Custom {
	native := cmp.Or(c.native, &c.definition)
	own := native.Spec.OwnConversion()
	adopted, ok := trained.For(own)
	if !ok {
		return c
	}
	with := *c
	with.native = native
	if !adopted.Same(c.Spec().OwnConversion()) {
		with.definition, ok = native.converted(adopted)
		with.recording = nil // Its frames were converted otherwise.
	}
	spec := &with.definition.Spec
	spec.Patch = cmp.Or(patch, spec.Patch)
	if spec.Height*spec.Width <= 1 {
		spec.Patch = 0
	}
	if !ok || spec.complete() != nil {
		return c
	}
	return &with
}

// converted returns a world whose observations go through another conversion than its own, and false if they cannot.
func (d Definition) converted(c *spaces.Conversion) (Definition, bool) {
	own, wanted, sent := d.Spec.OwnConversion().Converter(), c.Converter(), d.Spec.Size()
	open, openWith, probe := d.Open, d.OpenWith, d.Probe
	d.Spec, d.Picture = d.Spec.WithConversion(c), nil
	if openWith != nil {
		d.Open = func(slots int) (Simulator, error) { return openWith(slots, wanted) }
		return d, true
	}
	size := d.Spec.Size()
	d.Open = func(slots int) (Simulator, error) {
		simulator, err := open(slots)
		frames := slices.Collect(slices.Chunk(make([]byte, slots*size), size))
		return &reconverter{simulator, own, wanted, make([]byte, sent), frames}, err
	}
	if probe != nil {
		d.Probe = func(symbol string, seed uint64, obs []byte) bool {
			probed := make([]byte, sent)
			return probe(symbol, seed, probed) && wanted.Convert(obs, own.Undo(probed)...) == nil
		}
	}
	return d, own.Reversible()
}

// reconverter is a Simulator whose observations are taken back through one conversion, and forward through another.
type reconverter struct {
	Simulator
	own, wanted *spaces.Converter
	sent        []byte
	frames      [][]byte
}

func (r *reconverter) Reset(starts []Start) error {
	err := r.Simulator.Reset(starts)
	for i := 0; err == nil && i < len(starts); i++ {
		err = r.convert(starts[i].Slot)
	}
	return err
}

func (r *reconverter) Step(moves []Move, results []Result) error {
	err := r.Simulator.Step(moves, results)
	for i := 0; err == nil && i < len(moves); i++ {
		err = r.convert(moves[i].Slot)
	}
	return err
}

func (r *reconverter) convert(slot int) error {
	r.Simulator.Observe(slot, r.sent)
	if err := r.wanted.Convert(r.frames[slot], r.own.Undo(r.sent)...); err != nil {
		return fmt.Errorf("the learner was trained on other observations: %w", err)
	}
	return nil
}

func (r *reconverter) Observe(slot int, obs []byte) { copy(obs, r.frames[slot]) }
