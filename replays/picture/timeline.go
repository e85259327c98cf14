package picture

import (
	"fmt"
	"image"
	"math"
	"slices"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/internal/canvas"
	"github.com/nrm/nrm/replays"
)

// timelineParts returns where the button, the words and the track go.
func (p *Painter) timelineParts() (button, words, track rect) {
	inside := p.places.timeline.Inset(padding, 8)
	button, inside = inside.CutLeft(32, gap)
	words, track = inside.CutLeft(104, gap)
	return canvas.Square(button.Centre(), button.W), words, track
}

// cellWidth shares the track out among steps. A person's walk grows, and is given room to.
func (p *Painter) cellWidth(track rect, steps int) float64 {
	if p.setting.Agent == "" {
		steps = max(steps, 20)
	}
	return track.W / float64(steps)
}

// OnButton reports whether a pixel is on the button that plays and pauses.
func (p *Painter) OnButton(pixel image.Point) bool {
	button, _, _ := p.timelineParts()
	return button.Contains(p.c.Units(pixel))
}

// StepAt returns which of so many steps the timeline shows nearest to a pixel, and whether the pixel is on it.
func (p *Painter) StepAt(pixel image.Point, steps int) (step int, on bool) {
	_, _, track := p.timelineParts()
	at := p.c.Units(pixel)
	step = int((at.X - track.X) / p.cellWidth(track, steps))
	return min(max(step, 0), steps-1), track.Inset(-gap, -8).Contains(at)
}

// timeline paints a cell for each step, with its symbol in it, its reward under it and a mismatch marked above.
func (p *Painter) timeline(r rect) {
	episode, controls := p.view.Episode, p.view.Controls
	p.c.Box(r, 8, card)
	button, words, track := p.timelineParts()
	if controls == nil {
		words = rect{X: button.X, Y: words.Y, W: words.Right() - button.X, H: words.H}
		p.legend(point{X: words.X + 5, Y: words.Centre().Y + 10})
	} else {
		p.button(button, controls.Playing)
		p.fitted(words.X, words.Centre().Y+10, controls.Hint, smallText, words.W)
	}
	p.squeezed(words.X, words.Centre().Y-8, fmt.Sprintf("Step %d of %d", p.view.Step, episode.Last()), strongText, words.W)

	width := p.cellWidth(track, len(episode.Steps))
	cell := func(t int) rect { return rect{X: track.X + width*float64(t), Y: track.Y + 12, W: width, H: 26} }
	p.track(cell)
	if controls != nil && controls.Status != "" {
		p.toast(controls.Status, r)
	}
}

// legend explains the mark of the step shown or, if that has none, of the episode's first mismatch.
func (p *Painter) legend(at point) {
	t := p.view.Step
	for first := 0; t < len(p.unchecked) && !p.setting.Mismatch(p.view.Episode, t); first++ {
		t = first
	}
	if t == len(p.unchecked) {
		return
	}
	text := "misread symbol"
	if p.unchecked[t] {
		text = "misread, unchecked"
	}
	p.mismatchMark(at, 5, p.unchecked[t])
	p.c.Fill(orange)
	p.c.Text(at.X+10, at.Y, text, smallText)
}

// mismatchMark adds a triangle to the shape, or a disc where no reward checks the step.
func (p *Painter) mismatchMark(at point, radius float64, unchecked bool) {
	if unchecked {
		p.c.Disc(at, 0.75*radius)
	} else {
		p.warning(at, radius)
	}
}

func (p *Painter) track(cell func(t int) rect) {
	const roomy = 10 // the least width of a cell that is drawn as one
	steps, now := p.view.Episode.Steps, cell(p.view.Step)
	past := tint(blue, 0.22)
	usual, least := stepCost(p.task.Machine, steps)
	if now.W < roomy {
		whole := cell(0)
		whole.W = cell(len(steps)-1).Right() - whole.X
		p.c.Box(whole, 4, well)
		whole.W = now.Centre().X - whole.X
		p.c.Box(whole, 4, past)
	}
	for t := range steps {
		at, step := cell(t), &steps[t]
		if at.W >= roomy {
			at = at.Inset(1, 0)
			switch {
			case t == p.view.Step:
				p.c.Frame(at, 4, 1.6, white, past)
			case t < p.view.Step:
				p.c.Box(at, 4, past)
			default:
				p.c.Box(at, 4, well)
			}
			if step.Symbol != envs.Unknown && p.setting.Symbols()[step.Symbol] != automaton.Empty {
				p.symbolMark(at, p.setting.Symbols()[step.Symbol])
			}
		}
		if t > 0 && math.Abs(step.Reward-usual) > least {
			p.rewardMark(at, step.Reward-usual)
		}
	}
	for t := range steps {
		if at := cell(t); p.setting.Mismatch(p.view.Episode, t) {
			p.mismatchMark(point{X: at.Centre().X, Y: at.Y - 7}, min(max(at.W/2, 3), 5), p.unchecked[t])
		}
	}
	p.c.Fill(orange)
	if now.W < roomy {
		p.c.Box(rect{X: now.Centre().X - 1.5, Y: now.Y - 2, W: 3, H: now.H + 4}, 1.5, white)
	}
}

// stepCost returns what a step usually pays, and how far from that a reward must be to stand out from any noise.
// Both are 0 unless no step pays what the machine does, as with a step cost or noise.
func stepCost(m *automaton.Machine, steps []replays.Step) (usual, least float64) {
	// Five median deviations are over three standard ones. A few steps have no median to trust.
	const deviations, fewest = 5, 5
	var rewards []float64
	for t := range steps[1:] {
		rewards = append(rewards, steps[t+1].Reward)
	}
	if len(rewards) < fewest || slices.ContainsFunc(rewards, func(reward float64) bool { return reward == 0 || slices.Contains(m.Rewards, reward) }) {
		return 0, 0
	}
	median := func() float64 { slices.Sort(rewards); return rewards[len(rewards)/2] }
	usual = median()
	for i := range rewards {
		rewards[i] = math.Abs(rewards[i] - usual)
	}
	return usual, deviations * median()
}

// symbolMark paints a step's symbol in its cell: by name where there is no map to take an icon from.
func (p *Painter) symbolMark(cell rect, symbol string) {
	if p.setting.Map == nil {
		p.fitted(cell.Centre().X, cell.Centre().Y, symbol, smallText.In(white).To(canvas.Centre), cell.W-4)
		return
	}
	p.icon(canvas.Square(cell.Centre(), min(16, cell.W-4)), symbol)
}

// rewardMark paints a plus or a minus under a step.
func (p *Painter) rewardMark(cell rect, reward float64) {
	const reach, thickness = 4.0, 2.0
	at := point{X: cell.Centre().X, Y: cell.Bottom() + 7}
	ink := rewardInk(reward)
	p.c.Box(rect{X: at.X - reach, Y: at.Y - thickness/2, W: 2 * reach, H: thickness}, 0, ink)
	if reward > 0 {
		p.c.Box(rect{X: at.X - thickness/2, Y: at.Y - reach, W: thickness, H: 2 * reach}, 0, ink)
	}
}

// button paints what a click on it would do: pause, or play.
func (p *Painter) button(r rect, playing bool) {
	at := r.Centre()
	p.c.Dot(at, r.W/2, deepBlue)
	if playing {
		p.c.Line(3.5, offset(at, 1, -3.5, -6), offset(at, 1, -3.5, 6))
		p.c.Line(3.5, offset(at, 1, 3.5, -6), offset(at, 1, 3.5, 6))
	} else {
		p.c.Polygon(offset(at, 1, -4, -7), offset(at, 1, 8, 0), offset(at, 1, -4, 7))
	}
	p.c.Fill(white)
}

// toast paints a passing message just above the timeline.
func (p *Painter) toast(message string, timeline rect) {
	message = p.c.Shorten(message, bodyText, timeline.W-4*padding)
	half, x := p.c.Width(message, bodyText)/2+16, timeline.Centre().X
	pill := rect{X: x - half, Y: timeline.Y - 22, W: 2 * half, H: 26}
	p.c.Box(pill, 13, white)
	p.c.Text(x, pill.Centre().Y, message, bodyText.In(ground).To(canvas.Centre))
}
