package cli

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/nrm/nrm/agents/diagnose"
	"github.com/nrm/nrm/internal/app/run"
	"github.com/nrm/nrm/internal/heatmap"
	"github.com/nrm/nrm/internal/words"
	"github.com/nrm/nrm/rscheck"
)

func accuracies(d *run.Diagnosis) string {
	return fmt.Sprintf("accuracy %.1f%%, task accuracy %.1f%%", 100*d.Accuracy, 100*d.TaskAccuracy)
}

// unmetLines says what a verdict leaves out.
func unmetLines(unmet []string) []string {
	if len(unmet) == 0 {
		return nil
	}
	return []string{"Diagnosis never met " + words.List(unmet, "or") + ", so this holds for the other symbols only."}
}

// printTaskGrounded leads a verdict, since a mistake on an atom that the task ignores is not the news that one on an atom which it names is.
func printTaskGrounded(w io.Writer, r *run.Run, d run.ByAtom) {
	if d.TaskGrounded == nil {
		return
	}
	named := r.OfTasks(d.Atoms)
	var weak []string
	for _, atom := range named {
		if atom.BelowFloor() {
			weak = append(weak, atom.Name)
		}
	}
	switch {
	case *d.TaskGrounded:
		field(w, "Grounding", "The task's atoms are grounded.")
	case len(named) == 0:
		field(w, "Grounding", "Diagnosis met none of the task's atoms.")
	case weak != nil:
		field(w, "Grounding", "The task's atoms are not grounded: it misreads "+words.Some(weak, "and")+".")
	default:
		field(w, "Grounding", fmt.Sprintf("The task's atoms are not grounded: their recall and precision average under %.0f%%.", 100*rscheck.Threshold))
	}
}

func printAtoms(w io.Writer, atoms []rscheck.AtomScore) {
	if len(atoms) == 0 {
		return
	}
	rows := [][]string{{"", "recall", "precision"}}
	for _, atom := range atoms {
		cells := []string{atom.Name, fmt.Sprintf("%5.1f%%", 100*atom.Recall), fmt.Sprintf("%8.1f%%", 100*atom.Precision)}
		if atom.BelowFloor() {
			cells = append(cells, fmt.Sprintf("(under %.0f%%)", 100*rscheck.Floor))
		}
		rows = append(rows, cells)
	}
	field(w, "Atoms", aligned(rows, 0)...)
}

func printVerdict(w io.Writer, r *run.Run, d *run.Diagnosis) {
	symbols := r.Symbols()
	meaning := map[string]string{
		rscheck.Grounded:  "it reads the symbols as they are",
		rscheck.Shortcut:  "it misreads symbols in a way that the rewards cannot show",
		rscheck.Unlearned: "it misreads symbols that matter to the task",
	}[d.Verdict]
	if d.Kind == diagnose.Context {
		meaning = "by context: it earns the right rewards, and misreads steps that no reward checks"
	} else if d.Verdict == rscheck.Grounded && len(d.Unmet) > 0 {
		meaning = "it reads the symbols that were met as they are"
	} else if d.Verdict == rscheck.Unlearned && d.TaskGrounded != nil && *d.TaskGrounded {
		meaning = "it misreads other atoms, in a way that the rewards can show"
	}
	printTaskGrounded(w, r, d.ByAtom)
	field(w, "Verdict", append([]string{d.Verdict + ": " + meaning, accuracies(d)}, unmetLines(d.Unmet)...)...)
	if d.Cause != nil {
		field(w, "Cause", describeCause(d.Cause))
	}
	width := 0
	for _, symbol := range symbols {
		width = max(width, len(symbol))
	}
	var lines []string
	for _, symbol := range symbols {
		if learned, shown := d.Mapping[symbol]; shown && learned == symbol {
			lines = append(lines, fmt.Sprintf("%-*s as %s", width, symbol, learned))
		} else if shown {
			lines = append(lines, fmt.Sprintf("%-*s as %-*s  (wrong)", width, symbol, width, learned))
		}
	}
	field(w, "Reads", lines...)
	printAtoms(w, d.Atoms)
	if len(d.Regions) > 0 {
		field(w, "Regions", "It reads "+words.Some(d.Regions, "and")+" by a simple rule on the floats, which agrees with the rewards, and not by its network.")
	}
	if len(d.Unknown) > 0 {
		field(w, "Unknown", "No reward depends on "+words.Some(d.Unknown, "or")+", so the grounder knows nothing there.")
	}
	if d.Kind != diagnose.Map { // A map is the same in every state.
		printMisreadings(w, r, d.Misreadings)
	}
	if d.Samples != nil {
		printSamples(w, d.Samples)
	}
}

func describeCause(c *diagnose.Cause) string {
	atoms := words.Some(c.Atoms, "and")
	switch c.Name {
	case diagnose.Unreadable:
		return "not readable: the same observation comes both with and without " + atoms
	case diagnose.Unrewarded:
		return "never rewarded: no reward of these episodes depended on " + words.Some(c.Atoms, "or")
	case diagnose.Mismatch:
		return "another task: on some episodes the true symbols would not earn the rewards that were paid, so it has learned to misread " + atoms
	case diagnose.Unchecked:
		return "fitted: the rewards that it learns from leave it free to misread " + atoms
	}
	return "still learning: it does not yet fit the rewards, and misreads " + atoms
}

func printMisreadings(w io.Writer, r *run.Run, all []run.Misreading) {
	const shown = 6
	var lines []string
	for _, m := range all[:min(len(all), shown)] {
		line := fmt.Sprintf("%s as %s %s", m.Symbol, m.As, m.Where)
		if len(r.Machines) > 1 {
			line += fmt.Sprintf(" in task %d", m.Task+1)
		}
		line += fmt.Sprintf(" (q%d), on %s of %s steps", m.State, heatmap.Percent(float64(m.Steps)/float64(m.Of)), thousands(m.Of))
		if !m.Checked {
			line += ": no reward checks that"
		}
		lines = append(lines, line)
	}
	if len(all) > shown {
		lines = append(lines, fmt.Sprintf("and %d more, which --json lists", len(all)-shown))
	}
	if lines != nil {
		field(w, "Misreads", lines...)
	}
}

func printSamples(w io.Writer, s *diagnose.Samples) {
	const rare = 0.02
	lines := []string{fmt.Sprintf("%.1f%% of %s sampled sequences fit the rewards; they read", 100*s.Fit, thousands(s.Sequences))}
	for _, g := range s.Groundings {
		if reads := strings.Join(g.Misreads, ", "); g.Share >= rare && reads == "" {
			lines = append(lines, fmt.Sprintf("%5.1f%%  every symbol as it is", 100*g.Share))
		} else if g.Share >= rare {
			lines = append(lines, fmt.Sprintf("%5.1f%%  %s", 100*g.Share, reads))
		}
	}
	field(w, "Samples", lines...)
}

func printDiagnosis(w io.Writer, r *run.Run, d diagnoseOutput, picture, examples string) {
	printVerdict(w, r, d.Diagnosis)
	if d.Admitted {
		field(w, "Audit", "The tasks admit this map.")
	} else {
		field(w, "Audit", "The tasks do not admit this map: some episode's rewards tell it from the truth.")
	}
	switch d.Audit {
	case "task":
		field(w, "", taskAlone)
	case "play":
		field(w, "", "This audit is of the episodes just played: an upper bound on the maps.")
	}
	var fits []string
	for _, g := range d.Groups {
		fits = append(fits, fmt.Sprintf("%d of %d episodes of %s play that end in %s", g.Agreed, g.Episodes, g.Play, g.Outcome))
	}
	if fits != nil {
		field(w, "Fit", append([]string{"Its likeliest symbols reproduce the rewards of"}, fits...)...)
	}
	printConfusion(w, d.Diagnosis, d.Symbols, d.Confusion)
	if picture != "" {
		field(w, "Picture", picture)
	}
	if examples != "" {
		field(w, "Frames", examples)
	} else if d.Misreadings != nil {
		field(w, "Frames", "Add --examples FILE.png to see those that it misreads.")
	}
	field(w, "Next", d.Next...)
}

func printConfusion(w io.Writer, d *run.Diagnosis, symbols []string, confusion [][]float64) {
	rows := [][]string{slices.Concat([]string{"true \\ read"}, symbols, []string{"entropy"})}
	for s, symbol := range symbols {
		entropy, shown := d.Entropy[symbol]
		if !shown {
			continue
		}
		cells := []string{symbol}
		for _, share := range heatmap.Shares(confusion[s]) {
			if cells = append(cells, heatmap.Percent(share)); share == 0 {
				cells[len(cells)-1] = "."
			}
		}
		rows = append(rows, append(cells, fmt.Sprintf("%.2f", entropy)))
	}
	field(w, "Confusion", aligned(rows, tabwriter.AlignRight)...)
	field(w, "Measures",
		fmt.Sprintf("F1 %.3f, collapse %.2f, calibration error %.3f, labels used %d", d.F1, d.Collapse, d.CalibrationError, d.Labels),
		fmt.Sprintf("shortcut risk %.3f nats a step: %.3f on symbols, less %.3f on rewards", d.Shortcut, d.Concept, d.Reward))
}

func printComparison(w io.Writer, c compareOutput) {
	header := []string{"frames"}
	var runs []string
	for i, dir := range c.Runs {
		header, runs = append(header, "run "+strconv.Itoa(i+1)), append(runs, fmt.Sprintf("%d  %s", i+1, dir))
	}
	field(w, "Runs", runs...)
	rows, slips := [][]string{append(header, "entropy")}, 0
	for _, g := range c.Groups {
		cells := slices.Concat([]string{thousands(g.Frames)}, g.Reads, []string{fmt.Sprintf("%.2f", g.Entropy)})
		switch {
		case g.Disputed:
			rows = append(rows, append(cells, "(disputed)"))
		case slices.Min(g.Reads) == slices.Max(g.Reads):
			rows = append(rows, cells)
		default:
			slips += g.Frames
		}
	}
	lines := aligned(rows, 0)
	if slips > 0 {
		lines = append(lines, fmt.Sprintf("and odd slips on %s more", thousands(slips)))
	}
	field(w, "Reads", lines...)
	field(w, "Agree", fmt.Sprintf("on %.1f%% of %s frames, none of them labelled", 100*c.Agreement, thousands(c.Frames)))
	if len(c.Disputed) == 0 {
		field(w, "Disputed", "Nothing. The runs may still share one shortcut: `nrm audit` says if there is any.")
		return
	}
	field(w, "Disputed", words.List(c.Disputed, "and")+": some run misreads these, and only a label can say which")
	field(w, "Next", "nrm repair "+shellWord(c.Runs[0]))
}
