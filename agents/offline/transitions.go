package offline

import (
	"fmt"
	"math"
	"strings"

	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/internal/npy"
)

const (
	actionsKey = "actions"
	// mostChoices bounds the values of a discrete action in a file, each of which is an input of the grounder.
	mostChoices = 1 << 12
)

// transitions holds what a file says of each step beside the frame after it.
type transitions struct {
	layout  *envs.Transitions
	before  frames
	actions *npy.Array
}

// input returns what a grounder reads of a step, in the memory of spare unless the file's own will do.
func (d *Data) input(frame int, spare []byte) []byte {
	t := d.transitions
	if t == nil {
		return d.frames.observation(frame, spare)
	}
	size := d.Spec.Size()
	frames := make([]byte, 2*size)
	t.layout.Write(spare, t.before.observation(frame, frames[:size]), t.action(frame), d.frames.observation(frame, frames[size:]))
	return spare
}

// inputSpec describes what input returns.
func (d *Data) inputSpec() envs.Spec {
	if d.transitions == nil {
		return d.Spec
	}
	return envs.NewTransitions(d.Spec).Spec()
}

func (t *transitions) action(row int) []float64 {
	values := make([]float64, t.actions.Len()/t.actions.Rows())
	for i := range values {
		values[i] = t.actions.Float(row*len(values) + i)
	}
	return values
}

// readTransitions reads the frame before each step, and its action. Unless a grounder has settled what an action is, the file does.
func (d *Data) readTransitions(f *npy.File, settled bool) (err error) {
	t := &transitions{before: d.frames}
	t.before.arrays = nil
	for _, after := range d.frames.arrays {
		name := strings.Replace(after.Name, framesKey, startFramesKey, 1)
		if !f.Has(name) || !f.Has(actionsKey) {
			return fmt.Errorf("a grounder that reads transitions needs the arrays %s and %s beside %s", name, actionsKey, after.Name)
		}
		before, err := f.Read(name)
		if err != nil {
			return err
		} else if !before.Like(after) {
			return fmt.Errorf("%s must have the shape and the dtype of %s", name, after.Name)
		}
		t.before.arrays = append(t.before.arrays, before)
	}
	if err := t.before.check(d.Spec); err != nil {
		return err
	}
	t.actions, err = f.Read(actionsKey)
	if err != nil {
		return err
	} else if t.actions.IsText() || t.actions.Len() == 0 {
		return fmt.Errorf("%s must hold numbers", actionsKey)
	}
	if err := checkRows(t.actions, d.frames.count(), "frames"); err != nil {
		return err
	}
	if !settled {
		t.describeActions(&d.Spec)
	}
	t.layout, d.transitions = envs.NewTransitions(d.Spec), t
	return t.checkActions(d.Spec)
}

// describeActions takes floats for controls, and whole numbers for choices from 0 to their greatest, unless a recording has noted its space.
func (t *transitions) describeActions(spec *envs.Spec) {
	width := t.actions.Len() / t.actions.Rows()
	if spec.Conversion != nil && spec.Conversion.Action != nil {
		spec.Actions, spec.Choices, spec.Controls = spec.Conversion.Action.Sizes()
		return
	} else if strings.HasPrefix(t.actions.DType(), "float") {
		spec.Controls = width
		return
	}
	choices := make([]int, width)
	for i := range t.actions.Len() {
		choices[i%width] = max(choices[i%width], int(min(max(t.actions.Float(i), 0), mostChoices-1))+1)
	}
	if len(t.actions.Shape) == 1 {
		spec.Actions = choices[0]
	} else {
		spec.Choices = choices
	}
}

func (t *transitions) checkActions(spec envs.Spec) error {
	space, width := spec.ActionSpace(), t.actions.Len()/t.actions.Rows()
	if width != space.Elements() {
		return fmt.Errorf("%s has the shape %s, and an action of the grounder's has %d elements", actionsKey, t.actions.Describe(), space.Elements())
	}
	for i := range t.actions.Len() {
		x, low, high := t.actions.Float(i), space.Low.At(i%width), space.High.At(i%width)
		if math.IsNaN(x) || math.Abs(x) > math.MaxFloat32 {
			return t.actions.Errorf(i/width, "it holds %v", x)
		} else if space.Discrete && (x < low || x > high || x != math.Trunc(x)) {
			return t.actions.Errorf(i/width, "%s is not a whole number from %g to %g", t.actions.Text(i), low, high)
		}
	}
	return nil
}
