package picture

import (
	"fmt"
	"image"
	"slices"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/internal/canvas"
	"github.com/nrm/nrm/internal/layout"
	"github.com/nrm/nrm/replays"
)

const (
	stateSide = 32.0
	labelLine = 13.0
	// leastZoom keeps labels readable: a graph that would have to shrink more is shown in part.
	leastZoom, mostZoom = 0.76, 1.35
	// mostStates is more than fit at leastZoom, and bounds the work of trying.
	mostStates = 48
)

var labelText = canvas.Style{Font: canvas.Regular, Size: 12, Ink: muted, Align: canvas.Centre}

// graph is some states of a machine, laid out.
type graph struct {
	layout.Drawing
	// states holds the machine's state for each node, in rising order.
	states []int
	// hidden counts each node's successors that are not shown.
	hidden []int
	edges  []edge
	zoom   float64
	// whole says that it has every state that a step can enter.
	whole bool
}

// edge stands for every symbol that leads from one state to another.
type edge struct {
	from, to int
	label    []string
}

// graph returns the whole automaton if it fits the room, and otherwise as much as fits around the belief.
func (p *Painter) graph(room rect) *graph {
	m := p.task.Believed()
	laidOut := func(states []int) *graph {
		states = slices.Sorted(slices.Values(states))
		key := fmt.Sprint(p.view.Episode.Task, states)
		if p.graphs[key] == nil {
			const mostKept = 512 // a window may stay open for days
			if len(p.graphs) == mostKept {
				clear(p.graphs)
			}
			p.graphs[key] = p.layOut(m, states, room)
		}
		return p.graphs[key]
	}
	if m.States() <= mostStates {
		var all []int
		for q := range m.States() {
			// Where acceptance restarts the machine, no step enters an accepting state.
			if q == 0 || m.Laps == nil || !m.Accepting(q) {
				all = append(all, q)
			}
		}
		if whole := laidOut(all); whole.zoom >= leastZoom {
			whole.whole = true
			return whole
		}
	}
	near := p.neighbourhood(m)
	// A part can be as small as it needs to be, so it keeps larger labels, most of all in a small picture.
	best, readable := laidOut(near[:1]), max(0.85, 0.72*p.c.Units(image.Pt(1, 0)).X)
	for n := 2; n <= len(near); n++ {
		more := laidOut(near[:n])
		if more.zoom < readable && n > 2 {
			break
		}
		best = more
	}
	return best
}

// marked returns the likeliest state and the true one at a step. Either may be envs.Unknown.
func (p *Painter) marked(t int) (believed, actual int) {
	step := &p.view.Episode.Steps[t]
	if p.task.Learned != nil {
		return replays.Likeliest(step.Belief), envs.Unknown
	}
	return replays.Likeliest(step.Belief), step.State
}

// neighbourhood lists states, those that most need to be seen first: where the agent
// thinks it is, where it is, where it was, where else it may be, and where it can go.
func (p *Painter) neighbourhood(m *automaton.Machine) []int {
	const notable = 0.1 // of the belief
	var near []int
	add := func(states ...int) {
		for _, q := range states {
			if q != envs.Unknown && len(near) < mostStates && !slices.Contains(near, q) {
				near = append(near, q)
			}
		}
	}
	add(p.marked(p.view.Step))
	here := len(near)
	for t := p.view.Step - 1; t >= 0 && len(near) == here; t-- {
		add(p.marked(t))
	}
	behind := len(near)
	for q, belief := range p.step.Belief {
		if belief >= notable {
			add(q)
		}
	}
	if len(near) == 0 {
		add(0)
	}
	onward := func(q int) {
		for _, next := range m.Row(q) {
			if !m.Terminal(q) {
				add(int(next))
			}
		}
	}
	for i := 0; i < len(near); i++ {
		if i < here || i >= behind { // the other successors of the previous state matter least
			onward(near[i])
		}
	}
	return near
}

func (p *Painter) layOut(m *automaton.Machine, states []int, room rect) *graph {
	g := &graph{states: states, hidden: make([]int, len(states))}
	var plan layout.Graph
	for from, q := range states {
		plan.Nodes = append(plan.Nodes, layout.Size{W: stateSide, H: stateSide})
		if m.Terminal(q) {
			continue
		}
		for _, next := range slices.Compact(slices.Sorted(slices.Values(m.Row(q)))) {
			to, shown := slices.BinarySearch(states, int(next))
			if !shown {
				g.hidden[from]++
				continue
			}
			if label := p.wrap(labelItems(m, q, int(next))); len(label) > 0 {
				size := layout.Size{H: labelLine * float64(len(label))}
				for _, line := range label {
					size.W = max(size.W, p.c.Width(line, labelText))
				}
				plan.Edges = append(plan.Edges, layout.Edge{From: from, To: to, Label: size})
				g.edges = append(g.edges, edge{q, int(next), label})
			}
		}
	}
	g.Drawing = layout.Layered(plan)
	g.zoom = min(room.W/g.W, room.H/g.H, mostZoom)
	return g
}

// wrap sets a list in a few short lines.
func (p *Painter) wrap(items []string) []string {
	const mostLines, shortLine, longestLine = 3, 64, 170
	var lines []string
	for i, item := range items {
		last := len(lines) - 1
		switch {
		case last >= 0 && p.c.Width(lines[last]+", "+item, labelText) <= shortLine:
			lines[last] += ", " + item
		case len(lines) == mostLines-1 && i < len(items)-1:
			return append(lines, fmt.Sprintf("and %d more", len(items)-i))
		default:
			if last >= 0 {
				lines[last] += ","
			}
			lines = append(lines, p.c.Shorten(item, labelText, longestLine))
		}
	}
	return lines
}
