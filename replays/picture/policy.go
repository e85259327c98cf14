package picture

import (
	"fmt"
	"image/color"
	"slices"
	"strconv"
	"strings"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/internal/canvas"
)

// policy paints the actions' probabilities, the value and the reward.
func (p *Painter) policy(r rect) {
	const figuresWidth = 92
	c := chart{names: p.setting.Actions, values: p.step.Policy, outlined: p.step.Action, flagged: -1}
	heading := "Actions"
	if len(p.view.Episode.Steps[0].Policy) > 0 {
		heading, c.tracks = "Policy", true
	}
	inside, beside := p.card(r, heading)
	list, figures := inside.CutLeft(inside.W-figuresWidth-gap, gap)
	legend := "outline: next move"
	switch {
	case p.setting.Continuous:
		c = p.choices(c)
		chosen := c.values
		c.values, c.tracks, legend = nil, true, "line: next move"
		c.control = func(track rect, row int) string {
			if row >= len(p.setting.Choices) {
				return p.control(track, row)
			} else if chosen == nil {
				return ""
			}
			track.W *= chosen[row]
			p.c.Box(track, 4, blue)
			return fmt.Sprintf("%.0f%%", 100*chosen[row])
		}
	case len(p.setting.Choices) > 0:
		c, legend = p.choices(c), "next move"
	case p.setting.Agent == "" && p.view.Step > 0: // a person's next move is not known
		c.outlined, legend = p.view.Episode.Steps[p.view.Step-1].Action, "outline: last move"
	}
	p.chart(list, beside, c, legend)

	y := figures.Y + figures.H/8
	figure := func(name, text string, ink color.RGBA) {
		used := p.c.Text(figures.X, y, name, smallText)
		p.squeezed(figures.Right(), y, text, strongText.In(ink).To(canvas.Right), figures.W-used-3)
		y += figures.H / 4
	}
	figure("reward", signed(p.step.Reward), rewardInk(p.step.Reward))
	figure("return", number(p.view.Episode.Return(p.view.Step)), white)
	if p.task.Machine.End == automaton.EndRepeat {
		figure("laps", strconv.Itoa(p.step.Laps), white)
	}
	if p.step.Value != nil {
		figure("value", number(*p.step.Value), blue)
	}
}

// choices returns a row for each choice, with the value that it took and that value's probability.
func (p *Painter) choices(c chart) chart {
	c.names, c.values, c.outlined = slices.Clone(c.names), nil, noneOutlined
	policy := p.step.Policy
	for i, value := range p.step.Control[:min(len(p.step.Control), len(p.setting.Choices))] {
		c.names[i] = fmt.Sprintf("%s = %.0f", c.names[i], value)
		if len(policy) > 0 {
			c.values, policy = append(c.values, policy[int(value)]), policy[p.setting.Choices[i]:]
		}
	}
	return c
}

// control paints a continuous action on a track from −1 to 1: the policy's mean and deviation, and the value taken.
func (p *Painter) control(track rect, i int) string {
	const least = 2
	span := func(from, to float64) rect {
		at := func(value float64) float64 { return track.X + track.W*(min(max(value, -1), 1)+1)/2 }
		return rect{X: at(from) - least/2, Y: track.Y, W: max(at(to)-at(from), 0) + least, H: track.H}
	}
	p.c.Box(span(0, 0), 0, rule)
	if policy := p.step.Policy; len(policy) > 0 {
		// The policy ends with the means, and then the deviations.
		after, controls := len(p.setting.Actions)-i, len(p.setting.Actions)-len(p.setting.Choices)
		mean, deviation := policy[len(policy)-controls-after], policy[len(policy)-after]
		p.c.Box(span(mean-deviation, mean+deviation), 1, blue)
	}
	if len(p.step.Control) == 0 {
		return ""
	}
	value := float64(p.step.Control[i])
	p.c.Box(span(value, value).Inset(0, -3), 1, white)
	return strings.Replace(fmt.Sprintf("%.2f", value), "-", "−", 1)
}
