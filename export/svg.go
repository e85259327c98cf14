package export

import (
	"bufio"
	"fmt"
	"html"
	"io"
	"strings"

	"github.com/charmbracelet/lipgloss"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/internal/layout"
)

// MaxDrawnEdges bounds an SVG. Nobody can read more, and laying them out takes seconds.
const MaxDrawnEdges = 20_000

// MaxDrawnSpan bounds the columns that an SVG's edges cross, which in a long chain with a sink grow as its square. It is about 40 MB.
const MaxDrawnSpan = 250_000

// The text is monospaced, so that its width is known without the reader's fonts.
const (
	fontSize   = 12
	cellWidth  = 0.61 * fontSize
	lineHeight = 14
	lineCells  = 28 // a longer label is wrapped
	nodeSize   = 34
	margin     = 8
)

// SVG draws the automaton. It needs no Graphviz.
func SVG(w io.Writer, g *automaton.Graph) error {
	var plan layout.Graph
	var labels [][]string
	for q, state := range g.States {
		plan.Nodes = append(plan.Nodes, layout.Size{W: max(nodeSize, textSize(oneLine(state.Name)).W+nodeSize*2/3), H: nodeSize})
		for _, e := range state.Edges {
			if len(labels) == MaxDrawnEdges {
				return fmt.Errorf("an SVG holds at most %d edges: %w", MaxDrawnEdges, automaton.ErrLimit)
			}
			lines := wrap(label(g, e))
			labels = append(labels, lines)
			plan.Edges = append(plan.Edges, layout.Edge{From: q, To: e.To, Label: textSize(lines...)})
		}
	}
	if layout.Span(plan) > MaxDrawnSpan {
		return fmt.Errorf("an SVG's edges cross at most %d columns in all: %w", MaxDrawnSpan, automaton.ErrLimit)
	}
	d := layout.Layered(plan)
	b := bufio.NewWriter(w)
	fmt.Fprintf(b, `<svg xmlns="http://www.w3.org/2000/svg" width="%.0[1]f" height="%.0[2]f" viewBox="0 0 %.0[1]f %.0[2]f">`+"\n", d.W+2*margin, d.H+2*margin)
	fmt.Fprintln(b, `<rect width="100%" height="100%" fill="#fff"/>`)
	fmt.Fprintf(b, `<g transform="translate(%[1]d %[1]d)" font-family="DejaVu Sans Mono, Menlo, Consolas, monospace" font-size="%d" text-anchor="middle">`+"\n", margin, fontSize)
	drawArrow(b, d.Entry)
	for i, arrow := range d.Edges {
		drawArrow(b, arrow)
		drawText(b, arrow.Label.Point, labels[i]...)
	}
	for q, box := range d.Nodes {
		drawState(b, box, g.States[q])
	}
	fmt.Fprint(b, "</g>\n</svg>\n")
	return b.Flush()
}

// wrap breaks a label into lines, before its operators.
func wrap(text string) []string {
	var lines []string
	line := ""
	for word := range strings.SplitSeq(oneLine(text), " ") {
		if len(line) >= lineCells*3/4 && (word == "|" || word == "/") || len(line) >= lineCells && word == "&" {
			lines, line = append(lines, line), ""
		}
		if line != "" {
			line += " "
		}
		line += word
	}
	return append(lines, line)
}

func textSize(lines ...string) layout.Size {
	return layout.Size{W: cellWidth * float64(lipgloss.Width(strings.Join(lines, "\n"))), H: lineHeight * float64(len(lines))}
}

func drawText(w io.Writer, centre layout.Point, lines ...string) {
	const baseline = 0.35 * fontSize // below the middle of a line
	for i, line := range lines {
		y := centre.Y + lineHeight*(float64(i)-float64(len(lines)-1)/2) + baseline
		fmt.Fprintf(w, `<text x="%.1f" y="%.1f">%s</text>`+"\n", centre.X, y, html.EscapeString(line))
	}
}

func points(ps []layout.Point) string {
	words := make([]string, len(ps))
	for i, p := range ps {
		words[i] = fmt.Sprintf("%.1f,%.1f", p.X, p.Y)
	}
	return strings.Join(words, " ")
}

func drawArrow(w io.Writer, a layout.Arrow) {
	fmt.Fprintf(w, `<path d="M%s C%s" fill="none" stroke="#555"/>`, points(a.Path[:1]), points(a.Path[1:]))
	fmt.Fprintf(w, `<polygon points="%s" fill="#555"/>`+"\n", points(a.Head[:]))
}

func drawState(w io.Writer, box layout.Box, state automaton.State) {
	ring := func(inset float64) {
		fill := [...]string{automaton.Running: "#fff", automaton.Success: acceptingFill, automaton.Failure: deadFill}[state.Outcome]
		fmt.Fprintf(w, `<ellipse cx="%.1f" cy="%.1f" rx="%.1f" ry="%.1f" fill="%s" stroke="#222"/>`, box.X, box.Y, box.W/2-inset, box.H/2-inset, fill)
	}
	ring(0)
	if state.Outcome == automaton.Success {
		ring(3)
	}
	drawText(w, box.Point, oneLine(state.Name))
}
