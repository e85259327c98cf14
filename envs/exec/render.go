package exec

import (
	"fmt"
	"image"
	"math"

	"github.com/nrm/nrm/envs"
)

// maxRenderedSide is that of an 8K screen.
const maxRenderedSide = 7680

// Render implements envs.Renderer.
func (c *connection) Render(slot int) (picture *image.RGBA, err error) {
	if c.broken == nil {
		picture, c.broken = c.render(slot)
	}
	return picture, c.broken
}

func (c *connection) render(slot int) (*image.RGBA, error) {
	const rgb, rgba = 3, 4
	defer c.child.watch()()
	answer, err := c.send(request{Op: "render", Slots: []int{slot}})
	if err != nil || answer.Bytes == 0 {
		return nil, err
	}
	height, width := answer.Height, answer.Width
	if min(height, width) < 1 || max(height, width) > maxRenderedSide || answer.Bytes != height*width*rgb {
		return nil, fmt.Errorf("it announced %d bytes for a picture of %d×%d pixels, which have 3 each and at most %d to a side", answer.Bytes, width, height, maxRenderedSide)
	}
	pixels := make([]byte, answer.Bytes)
	if err := c.child.readFull(pixels); err != nil {
		return nil, fmt.Errorf("awaiting the %d bytes of its picture: %w", answer.Bytes, err)
	}
	picture := image.NewRGBA(image.Rect(0, 0, width, height))
	for i := range height * width {
		copy(picture.Pix[rgba*i:], pixels[rgb*i:][:rgb])
		picture.Pix[rgba*i+rgb] = math.MaxUint8
	}
	return picture, nil
}

// triesRendering reports whether the program draws a picture. It asks a process of its own, since a simulator with no display may crash.
func (l *launcher) triesRendering() bool {
	child, err := l.start(l.ctx)
	if err != nil {
		return false
	}
	c := newConnection(child, l.own, 1, false)
	defer func() { _ = c.Close() }() // It never fails.
	if c.Reset([]envs.Start{{}}) != nil {
		return false // The recording will meet that error too.
	}
	picture, err := c.Render(0)
	if err != nil {
		l.warn(fmt.Sprintf("the environment's own picture is not shown: %v", err))
	}
	return picture != nil
}

// fittingNames returns some names from a greeting if there is the right number of them. They are only for show, so others are no error.
func (p Program) fittingNames(field string, names []string, want int) []string {
	if len(names) > 0 && len(names) != want {
		p.warn(fmt.Sprintf("its %s are not used, since it has %d and needs %d", field, len(names), want))
		return nil
	}
	return names
}

// name puts the greeting's names into a definition. The program lists those of an action's elements in its own order.
func (l *launcher) name(d *envs.Definition, hello greeting) {
	d.FeatureNames = l.fittingNames("feature_names", hello.FeatureNames, d.Spec.Numbers())
	names := l.fittingNames("action_names", hello.ActionNames, d.Spec.Actions+d.Spec.ControlSize())
	d.ActionNames = names
	if len(names) == 0 || d.Spec.Actions > 0 {
		return
	}
	d.ActionNames = make([]string, len(names))
	for element, place := range d.Spec.ActionSpace().Places() {
		d.ActionNames[place] = names[element]
	}
}
