package picture

import (
	"fmt"
	"image/color"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/internal/canvas"
	"github.com/nrm/nrm/internal/layout"
)

// automaton paints the machine, with the belief as fill and the true state outlined.
func (p *Painter) automaton(r rect) {
	heading := "Automaton"
	if p.task.Learned != nil {
		heading = "Learned automaton"
	}
	inside, beside := p.card(r, heading)
	inside = inside.Inset(-4, -4) // the drawing has a margin of its own
	g := p.graph(inside)
	believed, actual := p.marked(p.view.Step)
	states := p.task.Believed().States()
	p.remark(beside,
		p.longName(believed, actual),
		when(!g.whole && len(g.states) < states, fmt.Sprintf("%d of %d states", len(g.states), states)),
		when(p.task.Believed().End == automaton.EndHorizon, "judged at the horizon"),
		when(believed != envs.Unknown, "fill: belief"),
		when(actual != envs.Unknown, "outline: true state"))

	origin := offset(inside.Centre(), -g.zoom/2, g.W, g.H)
	place := func(at point) point { return offset(origin, g.zoom, at.X, at.Y) }
	wasBelieved, wasActual := p.marked(max(p.view.Step-1, 0))
	inkOf := func(e edge) color.RGBA {
		switch {
		case e.from != e.to && e.from == wasActual && e.to == actual:
			return white
		case e.from != e.to && e.from == wasBelieved && e.to == believed:
			return blue
		}
		return rule
	}
	if g.states[0] == 0 {
		p.arrow(g.Entry, 1.2*g.zoom, place)
	}
	for layer, ink := range []color.RGBA{rule, blue, white} {
		style, width := labelText, 1.2
		if style.Size *= g.zoom; layer > 0 {
			style.Ink, width = ink, 2
		}
		for i, e := range g.edges {
			if inkOf(e) != ink {
				continue
			}
			p.arrow(g.Edges[i], width*g.zoom, place)
			box := g.Edges[i].Label
			for n, line := range e.label {
				at := place(point{X: box.X, Y: box.Y - box.H/2 + labelLine*(float64(n)+0.45)})
				p.c.Text(at.X, at.Y, line, style)
			}
		}
		p.c.Fill(ink)
	}
	for i, q := range g.states {
		p.state(q, place(g.Nodes[i].Point), g.zoom, q == actual, g.hidden[i])
	}
}

// shortName returns what is written in a state: its own name if all of them fit, and otherwise its number.
func (p *Painter) shortName(q int) string {
	tooLong := func(name string) bool { return utf8.RuneCountInString(name) > 4 }
	if names := p.task.States; len(names) > 0 && p.task.Learned == nil && !slices.ContainsFunc(names, tooLong) {
		return names[q]
	}
	return strconv.Itoa(q)
}

// longName spells out the name of the true state, or else of the likeliest, if only its number is shown.
func (p *Painter) longName(believed, actual int) string {
	q := actual
	if q == envs.Unknown {
		q = believed
	}
	if q == envs.Unknown || len(p.task.States) == 0 || p.task.Learned != nil || p.shortName(q) == p.task.States[q] {
		return ""
	}
	return fmt.Sprintf("%d is %s", q, p.task.States[q])
}

// arrow adds an arrow to the shape.
func (p *Painter) arrow(a layout.Arrow, width float64, place func(point) point) {
	points := layout.Flatten(a.Path)
	for i := range points {
		points[i] = place(points[i])
	}
	p.c.Line(width, points...)
	p.c.Polygon(place(a.Head[0]), place(a.Head[1]), place(a.Head[2]))
}

// state paints a state as a disc that the belief fills, with a badge for how
// it ends an episode or for how many of its successors are not shown.
func (p *Painter) state(q int, at point, zoom float64, actual bool, hidden int) {
	radius := stateSide / 2 * zoom
	outline, inner := rule, radius-1.2*zoom
	if actual {
		outline, inner = white, radius-2.8*zoom
	}
	p.c.Dot(at, radius, outline)
	p.c.Dot(at, inner, well)
	if len(p.step.Belief) > 0 && p.step.Belief[q] > 0.005 {
		p.c.Segment(at, inner-1.2*zoom, p.step.Belief[q])
		p.c.Fill(deepBlue)
	}
	name, style := p.shortName(q), strongText.To(canvas.Centre)
	style.Size *= min(zoom, 1.4*radius/p.c.Width(name, style))
	p.c.Text(at.X, at.Y, name, style)

	badge := offset(at, radius, 0.75, -0.75)
	switch outcome := p.task.Believed().Outcomes[q]; {
	case outcome == automaton.Success:
		p.c.Dot(badge, 7.5*zoom, card)
		p.tick(badge, 6*zoom)
	case outcome == automaton.Failure:
		p.c.Dot(badge, 7.5*zoom, card)
		p.cross(badge, 6*zoom)
	case hidden > 0:
		badge = offset(at, radius, 0, 1.15) // clear of the edges, which a state that ends an episode has none of
		more, style := "+"+strconv.Itoa(hidden), canvas.Style{Font: canvas.Bold, Size: 10 * zoom, Ink: white, Align: canvas.Centre}
		half := p.c.Width(more, style)/2 + 4*zoom
		p.c.Box(rect{X: badge.X - half, Y: badge.Y - 6*zoom, W: 2 * half, H: 12 * zoom}, 6*zoom, rule)
		p.c.Text(badge.X, badge.Y, more, style)
	}
}
