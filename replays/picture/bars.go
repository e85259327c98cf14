package picture

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/internal/canvas"
	"github.com/nrm/nrm/replays"
)

// chart is a list of names, each with a bar for its probability.
type chart struct {
	names []string
	// values is empty on a step that has none. The bars' tracks are still drawn if other steps have.
	values []float64
	tracks bool
	// outlined is the row that really happened, and flagged one that is wrongly likeliest. Either may be -1.
	outlined, flagged int
	icons             bool
	// control, if not nil, paints a row's track in place of a probability, and returns its number.
	control func(track rect, row int) string
}

// noneOutlined is for a chart of which every row happened.
const noneOutlined = -2

// rows returns the rows to show in a room for so many: the outlined one, then the likeliest, in their own order.
func (c chart) rows(room int) []int {
	rows := make([]int, len(c.names))
	for i := range rows {
		rows[i] = i
	}
	if len(rows) <= room {
		return rows
	}
	weight := func(i int) float64 {
		if i == c.outlined {
			return 2
		} else if len(c.values) == 0 {
			return 0
		}
		return c.values[i]
	}
	slices.SortStableFunc(rows, func(a, b int) int { return cmp.Compare(weight(b), weight(a)) })
	slices.Sort(rows[:room])
	return rows[:room]
}

// chart paints as many rows as fit, in one column or more, and says beside the heading what the outline means.
func (p *Painter) chart(r, beside rect, c chart, legend string) {
	const leastHeight, mostHeight, leastWidth = 15, 28, 160
	perColumn := int(r.H / leastHeight)
	rows := c.rows(perColumn * max(1, int(r.W/leastWidth)))
	columns := (len(rows) + perColumn - 1) / perColumn
	perColumn = (len(rows) + columns - 1) / columns
	width, height := (r.W+gap/2)/float64(columns), min(r.H/float64(perColumn), mostHeight)
	nameWidth := 0.0
	for _, i := range rows {
		nameWidth = max(nameWidth, p.c.Width(c.names[i], bodyText))
	}
	for n, i := range rows {
		row := rect{X: r.X + width*float64(n/perColumn), Y: r.Y + height*float64(n%perColumn), W: width - gap/2, H: height}
		p.bar(row, c, i, nameWidth)
	}
	p.remark(beside, when(len(rows) < len(c.names), fmt.Sprintf("%d of %d", len(rows), len(c.names))), when(c.outlined >= 0 || c.outlined == noneOutlined, legend))
}

func (p *Painter) bar(row rect, c chart, i int, nameWidth float64) {
	const numberWidth = 37
	y, text, ink := row.Centre().Y, bodyText.In(muted), blue
	if c.outlined == noneOutlined {
		text = bodyText
	}
	switch i {
	case c.outlined:
		p.c.Frame(row, 5, 1.2, white, card)
		text = bodyText
	case c.flagged:
		p.c.Box(row.Inset(0, 0.5), 5, tint(orange, 0.16))
		text, ink = bodyText.In(orange), orange
	}
	row = row.Inset(5, 0)
	if c.icons {
		var icon rect
		icon, row = row.CutLeft(16, 6)
		p.icon(canvas.Square(icon.Centre(), min(16, row.H-4)), c.names[i])
	}
	if !c.tracks && len(c.values) == 0 {
		p.fitted(row.X, y, c.names[i], text, row.W)
		return
	}
	name, track := row.CutLeft(min(nameWidth, 0.45*row.W), 8)
	p.fitted(name.X, y, c.names[i], text, name.W)
	track = rect{X: track.X, Y: y - 4, W: track.W - numberWidth, H: 8}
	p.c.Box(track, 4, well)
	if text.Size = smallText.Size; c.control != nil {
		p.squeezed(row.Right(), y, c.control(track, i), text.To(canvas.Right), numberWidth-2)
	}
	if len(c.values) == 0 {
		return
	}
	p.c.Text(row.Right(), y, fmt.Sprintf("%.0f%%", 100*c.values[i]), text.To(canvas.Right))
	track.W *= c.values[i]
	p.c.Box(track, 4, ink)
}

// symbols paints the grounder's probabilities beside the true symbol.
func (p *Painter) symbols(r rect) {
	c := chart{names: p.task.Believed().Symbols, values: p.step.Grounding, outlined: -1, flagged: -1}
	if p.task.Learned == nil {
		c.outlined, c.icons = p.step.Symbol, p.setting.Map != nil
	}
	if p.setting.Mismatch(p.view.Episode, p.view.Step) {
		c.flagged = replays.Likeliest(c.values)
	}
	heading := "Symbols"
	if steps := p.view.Episode.Steps; len(steps[len(steps)-1].Grounding) > 0 {
		heading, c.tracks = "Grounder", true
	}
	inside, beside := p.card(r, heading)
	list, verdict := inside.CutTop(inside.H-22, 6)
	p.chart(list, beside, c, "outline: true symbol")
	p.verdict(verdict.X, verdict.Bottom()-6, verdict.W, c)
}

// verdict says in words what the agent stepped on and what it took that for.
func (p *Painter) verdict(x, y, room float64, c chart) {
	seen, badge := replays.Likeliest(c.values), point{X: x + 13, Y: y}
	words, style := "", bodyText
	if p.step.Symbol != envs.Unknown {
		words = "On " + p.setting.Symbols()[p.step.Symbol]
	}
	switch {
	case p.view.Step == 0:
		words, style = "Nothing is read before the first move", style.In(muted)
	case words == "" && seen == envs.Unknown:
		words, style = "The environment tells no symbols", style.In(muted)
	case words == "":
		words = "Read as " + c.names[seen] + "; the true symbol is not told"
	case c.flagged >= 0:
		words, style = words+", but read as "+c.names[seen]+when(p.unchecked[p.view.Step], " · no reward checks that"), strongText.In(orange)
		p.warning(badge, 8)
		p.c.Fill(orange)
		p.c.Stroke(1.6, offset(badge, 1, 0, -2.4), offset(badge, 1, 0, 1))
		p.c.Disc(offset(badge, 1, 0, 4), 1)
		p.c.Fill(ground)
	case seen != envs.Unknown:
		words += ", read as " + c.names[seen]
	}
	indent := 5.0
	if agree := seen >= 0 && seen == c.outlined; agree || c.flagged >= 0 {
		if indent = 27; agree {
			p.tick(badge, 7)
		}
	}
	p.squeezed(x+indent, y, words, style, room-indent)
}
