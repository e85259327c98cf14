package audit

import (
	"fmt"
	"io"
	"math/big"
	"strings"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/internal/words"
)

// Write prints the report in words. It fails if a list is cut short.
func (r *Report) Write(w io.Writer) error {
	listed := r.Tasks
	if r.Sample != nil {
		listed = listed[:r.Sample.Enough]
		r.Sample.write(w)
	}
	for _, task := range listed {
		field(w, "task", task.String())
	}
	field(w, "symbols", strings.Join(r.Symbols, ", "))
	field(w, "reward", r.Reward)
	if r.End != automaton.EndAccept {
		field(w, "end", string(r.End))
	}
	field(w, "support", r.Support)
	if len(r.Pinned) > 0 {
		field(w, "pinned", strings.Join(r.Pinned, ", "))
	}
	if r.Injective {
		field(w, "maps", "permutations only")
	}
	for _, note := range r.Notes {
		field(w, "note", note)
	}
	r.writeCount(w, r.Explanation)
	if r.Map != nil {
		r.Map.write(w)
	}
	// A question about maps is answered without it.
	if r.Context != nil && (r.Map == nil && r.List == nil && r.Sample == nil || r.Context.States != nil) {
		r.Context.write(w)
	}
	if r.Transfer != nil {
		r.Transfer.write(w, r.count, r.Context.revealed() && r.Context.Transfer != nil && r.Context.Transfer.Relied > 0)
		r.Context.writeTransfer(w, r.Transfer.target())
	}
	if r.Repair != nil {
		r.Repair.write(w)
		r.Context.writeRepair(w)
	}
	if err := r.List.write(w); err != nil {
		return err
	}
	if r.Gate != nil {
		fmt.Fprintf(w, "\nGate %s.\n", r.Gate)
	} else if r.Complete && r.Counts.Shortcuts != "0" && r.Map == nil && r.Transfer == nil && r.Repair == nil && r.List == nil && r.Name == "" {
		fmt.Fprintln(w, "\nA shortcut costs nothing on this task and can wreck the next. Add --transfer TASK\nto test one, or --repair for ways to remove them.")
	}
	return nil
}

func field(w io.Writer, name, value string) { fmt.Fprintf(w, "%-8s %s\n", name, value) }

// writeCount prints an explanation, whose first line gives the count, or else what is known of the count.
func (t *Counts) writeCount(w io.Writer, explanation []string) {
	fmt.Fprintln(w)
	switch {
	case t.MapsAtMost != "" && len(explanation) > 0:
		fmt.Fprintln(w, strings.Join(explanation, "\n  "))
		return
	case t.MapsAtMost != "":
		fmt.Fprintf(w, "Stopped early (%s): between %s and %s.\n", t.Stopped, words.Number(t.atLeast), words.Count(t.count, "map"))
		return
	case t.MapsAtLeast != "":
		fmt.Fprintf(w, "Stopped early (%s): at least %s. This is a lower bound, not the count.\n", t.Stopped, words.Count(t.count, "map"))
		return
	case len(explanation) == 0:
		fmt.Fprintf(w, "%s.\n", words.Count(t.count, "map"))
	default:
		fmt.Fprintln(w, strings.Join(explanation, "\n  "))
	}
	if !t.Complete {
		fmt.Fprintf(w, "\nStopped early (%s): the count is exact, but not all that was asked is answered.\n", t.Stopped)
	}
}

func (l *Listing) write(w io.Writer) error {
	if l == nil {
		return nil
	}
	if !l.maps.Exact() {
		fmt.Fprintf(w, "\n%d of the %s not ruled out, by what each changes:\n", l.length(), words.Count(l.maps.Count(), "map"))
	} else if n := big.NewInt(int64(l.length())); n.Cmp(l.maps.Count()) < 0 {
		fmt.Fprintf(w, "\nThe first %s of %s, by what each changes:\n", words.Number(n), words.Count(l.maps.Count(), "map"))
	} else {
		fmt.Fprintln(w, "\nEvery map, by what it changes:")
	}
	return l.each(func(c Changes) error {
		_, err := fmt.Fprintf(w, "  %s\n", c)
		return err
	})
}

func (t *MapTest) write(w io.Writer) {
	switch {
	case t.Admitted:
		fmt.Fprintf(w, "\nThe map %s is admitted: no supported trace tells it from the truth.\n", t.Map)
	case t.Witness == nil:
		fmt.Fprintf(w, "\nThe map %s is refused: %s.\n", t.Map, t.Reason)
	default:
		fmt.Fprintf(w, "\nThe map %s is refused. A shortest trace that tells it from the truth:\n", t.Map)
		t.Witness.write(w)
	}
}

func (t *Transfer) target() string {
	var names []string
	for _, task := range t.Tasks {
		names = append(names, task.Name)
	}
	return words.List(names, "or")
}

// write calls no transfer safe that is at risk by context.
func (t *Transfer) write(w io.Writer, maps *big.Int, atRisk bool) {
	target := t.target()
	switch t.Breaking {
	case "0":
		if atRisk {
			fmt.Fprintf(w, "\nNo admitted map breaks %s.\n", target)
		} else {
			fmt.Fprintf(w, "\nTransfer is safe: no admitted map breaks %s.\n", target)
		}
	case "1":
		fmt.Fprintf(w, "\nTransfer is at risk: 1 of the %s breaks %s.\n", words.Count(maps, "map"), target)
	case "":
		fmt.Fprintf(w, "\nTransfer is not shown to be safe: between %s and %s break %s.\n", words.Number(t.atLeast), words.Count(t.breaking, "map"), target)
	default:
		fmt.Fprintf(w, "\nTransfer is at risk: %s of the %s break %s.\n", words.Number(t.breaking), words.Count(maps, "map"), target)
	}
	if t.Witness == nil {
		return
	}
	fmt.Fprintf(w, "  An agent that reads %s misjudges this trace:\n", words.List(phrases(t.Example), "and"))
	t.Witness.write(w)
}

func (r *Repair) write(w io.Writer) {
	if len(r.Labels) == 0 {
		fmt.Fprintln(w, "\nNothing needs repair among the maps.")
		return
	}
	fmt.Fprintln(w, "\nRepairs, each checked by auditing again:")
	proof := "no smaller set will do"
	if !r.Smallest {
		proof = "not proven smallest"
	}
	fmt.Fprintf(w, "  Label %s: that leaves only the truth (%s).\n", words.List(r.Labels, "and"), proof)
	switch {
	case r.left == nil:
		fmt.Fprintln(w, "  The search for an extra task was stopped.")
	case len(r.Tasks) == 0:
		fmt.Fprintln(w, "  No short extra task was found that rules out a shortcut here.")
	case r.MapsWithTasks == "1":
		fmt.Fprintln(w, "  Or, with no labels, train on this as well:")
	default:
		fmt.Fprintf(w, "  With no labels, training on this as well leaves %s, and no short task was found that leaves fewer:\n", words.Count(r.left, "map"))
	}
	for _, formula := range r.Tasks {
		fmt.Fprintf(w, "    %s\n", formula)
	}
}

// String returns the verdict and its reason.
func (g *Gate) String() string {
	if g.Passed && g.Allowed > 0 {
		return fmt.Sprintf("passed (--fail-on %s), with %s allowed", g.FailOn, words.Count(big.NewInt(int64(g.Allowed)), "misreading"))
	}
	if g.Passed {
		return fmt.Sprintf("passed (--fail-on %s)", g.FailOn)
	}
	if len(g.Unchecked) > 0 {
		var parts []string
		for _, f := range g.Unchecked {
			parts = append(parts, f.Symbol+" "+f.Where)
		}
		return fmt.Sprintf("FAILED (--fail-on %s): nothing checks %s", g.FailOn, words.Some(parts, "or"))
	}
	if len(g.Misreadings) == 0 && g.Open {
		return fmt.Sprintf("NOT PASSED (--fail-on %s): some checks need a future that no real layout may have", g.FailOn)
	}
	if len(g.Misreadings) == 0 {
		return fmt.Sprintf("FAILED (--fail-on %s)", g.FailOn)
	}
	const shown = 4
	parts := phrases(g.Misreadings[:min(shown, len(g.Misreadings))])
	if more := len(g.Misreadings) - shown; more > 0 {
		parts = append(parts, fmt.Sprint(more, " more"))
	}
	if g.Open {
		return fmt.Sprintf("NOT PASSED (--fail-on %s): it is not ruled out that shortcuts read %s", g.FailOn, words.List(parts, "and"))
	}
	return fmt.Sprintf("FAILED (--fail-on %s): shortcuts read %s", g.FailOn, words.List(parts, "and"))
}

func phrases(changes []Change) (parts []string) {
	for _, c := range changes {
		parts = append(parts, c.Symbol+" as "+c.As)
	}
	return parts
}
