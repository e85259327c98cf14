package audit

import (
	"fmt"
	"io"
	"math/big"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/nrm/nrm/internal/words"
)

// shownFreedoms keeps a report on one screen.
const shownFreedoms = 6

// Lines returns a heading and then the first sentences, or nothing if no symbol is free in just some states.
func (c *Context) Lines() []string {
	heading := "If the frames show the state, as a carried key does, a grounder is free on steps that no reward checks:"
	switch {
	case len(c.Explanation) == 0:
		return nil
	case c.Frames == nil:
	case c.Frames.Reveal:
		heading = "The frames reveal the state: " + c.Frames.clearest + ".\nSo a grounder is free on steps that no reward checks:"
	default:
		heading = "Play found no sign that the frames reveal the state. If they do, a grounder is free on steps that no reward checks:"
	}
	lines := strings.Split(heading, "\n")
	for _, sentence := range c.Explanation[:min(len(c.Explanation), shownFreedoms)] {
		lines = append(lines, "  "+sentence)
	}
	if more := len(c.Explanation) - shownFreedoms; more > 0 {
		lines = append(lines, fmt.Sprintf("  There are %d more such, which `nrm audit --checked` lists.", more))
	}
	return lines
}

func (c *Context) write(w io.Writer) {
	if c == nil {
		return
	}
	if lines := c.Lines(); lines != nil {
		fmt.Fprintf(w, "\n%s\n", strings.Join(lines, "\n"))
	} else if c.Unchecked == 0 {
		fmt.Fprintln(w, "\nEvery symbol is checked in every state where it is met.")
	}
	if c.States == nil {
		return
	}
	fmt.Fprintln(w, "\nChecked steps. A symbol is checked against all but those that it can be read as.")
	if c.Relaxed {
		fmt.Fprintln(w, "The world has too many layouts to walk, so any free cell is taken to hold anything.")
	}
	table := tabwriter.NewWriter(w, 0, 0, 3, ' ', 0)
	for _, state := range c.States {
		fmt.Fprintf(table, "\n  %sq%d, %s\n    symbols\tcan be read as\ta witness, with the misread step in brackets\n", c.ofTask(state.Task), state.State, state.Where)
		for _, g := range state.Groups {
			fmt.Fprintf(table, "    %s\t%s\t%s\n", strings.Join(g.Symbols, ", "), g.others(), g.Witness.line())
		}
	}
	_ = table.Flush()
}

func (c *Context) ofTask(task int) string {
	if !c.several {
		return ""
	}
	return fmt.Sprintf("task %d, ", task+1)
}

func (g GroupChecks) others() string {
	others := slices.DeleteFunc(slices.Clone(g.ReadAs), func(name string) bool { return slices.Contains(g.Symbols, name) })
	if len(g.Symbols) > 1 {
		others = slices.Insert(others, 0, "each other")
	} else if len(others) == 0 {
		return "nothing else"
	}
	return strings.Join(others, ", ")
}

func (c *Context) writeTransfer(w io.Writer, target string) {
	if c == nil || c.Transfer == nil {
		return
	}
	t := c.Transfer
	switch {
	case t.Relied == 0:
		fmt.Fprintf(w, "\nTraining checks every step that %s relies on.\n", target)
		return
	case c.revealed():
		fmt.Fprintf(w, "\nTransfer is at risk by context: %s relies on steps that training does not check.\n", target)
	default:
		fmt.Fprintf(w, "\nIf the frames show the state, %s relies on steps that training does not check.\n", target)
	}
	fmt.Fprintf(w, "  It needs %s.\n", c.places(t.Readings, t.Relied))
	if first := t.Readings[0]; c.revealed() || c.States != nil {
		fmt.Fprintf(w, "  An agent that reads %s as %s %s misjudges this trace:\n", first.Symbol, first.As[0], first.Where)
		t.Witness.write(w)
	}
}

func (c *Context) revealed() bool { return c != nil && c.Frames != nil && c.Frames.Reveal }

// places names the first of a number of freedoms.
func (c *Context) places(first []Freedom, total int) string {
	var parts []string
	for _, f := range first[:min(len(first), shownFreedoms)] {
		if parts = append(parts, f.Symbol+" "+f.Where); c.several {
			parts[len(parts)-1] += fmt.Sprintf(" in task %d", f.Task+1)
		}
	}
	if more := total - len(parts); more > 0 {
		parts = append(parts, fmt.Sprint(more, " more"))
	}
	return words.List(parts, "and")
}

func (c *Context) writeRepair(w io.Writer) {
	if c == nil || c.Repair == nil || c.Repair.Frames == 0 {
		return
	}
	r, subject := c.Repair, "every step"
	if c.Transfer != nil {
		subject = "what the transfer relies on"
	}
	if c.revealed() {
		fmt.Fprintf(w, "\nTo check %s:\n", subject)
	} else {
		fmt.Fprintf(w, "\nTo check %s, if the frames show the state:\n", subject)
	}
	fmt.Fprintf(w, "  Label at least %s: %s.\n", words.Count(big.NewInt(int64(r.Frames)), "frame"), c.places(r.Labels, r.Frames))
	switch {
	case len(r.Tasks) == 0:
		fmt.Fprintln(w, "  No short extra task was found that checks any of these.")
	case r.Left == 0:
		fmt.Fprintln(w, "  Or, with no labels, add to training:")
	default:
		fmt.Fprintf(w, "  With no labels, all but %d of them are checked if you add to training:\n", r.Left)
	}
	for _, formula := range r.Tasks {
		fmt.Fprintf(w, "    %s\n", formula)
	}
}
