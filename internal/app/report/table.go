package report

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode"

	"github.com/nrm/nrm/internal/app/run"
	"github.com/nrm/nrm/internal/app/sweep"
)

// table is a table for people to read.
type table struct {
	Header []string
	// Labels is the number of columns that name a row.
	Labels int
	Rows   []row
}

type row struct {
	Cells []cell
	// Opens marks the first row of each panel but the first.
	Opens bool
}

// cell is a value and what qualifies it.
type cell struct{ Text, Aside string }

func (c cell) String() string { return strings.TrimSpace(c.Text + " " + c.Aside) }

func (b breakdown) table(columns []string) table {
	t := table{Labels: len(b.keys())}
	for _, key := range b.keys() {
		if key == stepsKey {
			key = "step cap"
		}
		t.Header = append(t.Header, heading(key))
	}
	t.Header = append(t.Header, "Runs")
	fills := make([]func(*group) cell, len(columns))
	for i, key := range columns {
		var title string
		title, fills[i] = b.column(key)
		t.Header = append(t.Header, title)
	}
	for p, panel := range b.panels {
		for i, g := range panel {
			r := row{Opens: p > 0 && i == 0 && len(panel) > 1}
			for _, label := range g.all[0].labels(b.keys()) {
				r.Cells = append(r.Cells, cell{Text: oneLine(label)})
			}
			runs := cell{Text: strconv.Itoa(g.finished())}
			if g.finished() < len(g.all) {
				runs.Text += " of " + strconv.Itoa(len(g.all))
			}
			stopped := len(stoppedNames(g.all))
			if stopped > 0 {
				runs.Text += fmt.Sprintf(" (%d stopped)", stopped)
			}
			r.Cells = append(r.Cells, runs)
			for _, fill := range fills {
				r.Cells = append(r.Cells, fill(g))
			}
			t.Rows = append(t.Rows, r)
		}
	}
	return t
}

func oneLine(text string) string {
	return strings.Join(strings.FieldsFunc(text, func(c rune) bool { return unicode.IsSpace(c) || unicode.IsControl(c) }), " ")
}

// lines returns the header and then each row, with every cell written in some format and joined by a separator.
func (t table) lines(write func(cell) string, separator string) []string {
	header := row{}
	for _, title := range t.Header {
		header.Cells = append(header.Cells, cell{Text: title})
	}
	var lines []string
	for _, r := range append([]row{header}, t.Rows...) {
		cells := make([]string, len(r.Cells))
		for i, c := range r.Cells {
			cells[i] = write(c)
		}
		lines = append(lines, strings.Join(cells, separator))
	}
	return lines
}

// plain leaves out the intervals, to fit a terminal.
func (t table) plain() string {
	var text strings.Builder
	aligned := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintln(aligned, strings.Join(t.lines(func(c cell) string { return c.Text }, "\t"), "\n"))
	_ = aligned.Flush() // A Builder takes every write.
	return text.String()
}

func (t table) markdown() []byte {
	// An underscore within a word is no markup.
	markup := regexp.MustCompile("[\\\\|*`<>\\[\\]&~$]|\\b_|_\\b")
	lines := t.lines(func(c cell) string { return cell{markup.ReplaceAllString(c.Text, `\$0`), c.Aside}.String() }, " | ")
	rule := strings.Repeat("--- | ", t.Labels) + strings.Repeat("--: | ", len(t.Header)-t.Labels-1) + "--:"
	return []byte("| " + strings.Join(slices.Insert(lines, 1, rule), " |\n| ") + " |\n")
}

func (t table) latex() []byte {
	escape := strings.NewReplacer(
		`\`, `\textbackslash{}`, "&", `\&`, "%", `\%`, "$", `\$`, "#", `\#`, "_", `\_`, "{", `\{`, "}", `\}`,
		"~", `\textasciitilde{}`, "^", `\textasciicircum{}`, "|", `\textbar{}`, "<", `\textless{}`, ">", `\textgreater{}`,
		"`", `\textasciigrave{}`, `"`, `\texttt{"}`, "[", "{[}", "*", "{*}", "-", "{-}", "≥", `$\geq$`, none, "--",
		"¬", `$\neg$`, "∧", `$\wedge$`, "∨", `$\vee$`, "→", `$\rightarrow$`, "↔", `$\leftrightarrow$`)
	lines := t.lines(func(c cell) string {
		if c.Aside == "" {
			return escape.Replace(c.Text)
		}
		return escape.Replace(c.Text) + ` {\scriptsize ` + c.Aside + "}"
	}, " & ")
	text := fmt.Appendf(nil, "%% Needs \\usepackage{booktabs}.\n\\begin{tabular}{%s%s}\n\\toprule\n%s \\\\\n",
		strings.Repeat("l", t.Labels), strings.Repeat("r", len(t.Header)-t.Labels), lines[0])
	for i, r := range t.Rows {
		if i == 0 || r.Opens {
			text = append(text, "\\midrule\n"...)
		}
		text = append(text, lines[i+1]+" \\\\\n"...)
	}
	return append(text, "\\bottomrule\n\\end{tabular}\n"...)
}

// csv has a row for each group, with every measure unrounded.
func (b breakdown) csv(s Statistic, measures []string) []byte {
	header := slices.Concat(keyColumns(b.keys(), measures), []string{"planned", "runs", solvedKey}, verdicts(), []string{"by_context", "with_unmet", aidsKey, taskGroundedKey, stoppedState})
	for _, key := range measures {
		header = append(header, key+"_"+string(s), key+"_low", key+"_high", key+"_runs")
	}
	rows := [][]string{header}
	for _, g := range b.groups() {
		cells := append(g.all[0].labels(b.keys()), strconv.Itoa(len(g.all)), strconv.Itoa(g.finished()), strconv.Itoa(g.solved()))
		for _, verdict := range verdicts() {
			cells = append(cells, strconv.Itoa(g.judged(verdict)))
		}
		cells = append(cells, strconv.Itoa(g.byContext()), strconv.Itoa(g.withUnmet()), aidsText(g.aids()))
		grounded, told := g.taskGrounded()
		cells = append(cells, number(float64(grounded), told > 0), strconv.Itoa(len(stoppedNames(g.all))))
		for _, key := range measures {
			e, ok := g.estimates[key]
			low, high := e.bounds()
			cells = append(cells, number(e.Value, ok), number(low, e.Interval != nil), number(high, e.Interval != nil), strconv.Itoa(e.Runs))
		}
		rows = append(rows, cells)
	}
	return encodeCSV(rows)
}

// runsCSV has a row for each run, finished or not.
func runsCSV(records []*record, measures []string) []byte {
	keys := run.KeyNames()
	rows := [][]string{slices.Concat([]string{"run", "state", caseLabel, methodLabel}, keyColumns(keys, measures), []string{solvedKey, "verdict", "kind", "unmet", aidsKey, taskGroundedKey}, measures)}
	for _, r := range records {
		cells := []string{r.Name, string(r.state), r.Case, r.Method}
		if r.stopped && r.state == sweep.Finished {
			cells[1] = stoppedState
		}
		for _, key := range keys {
			cells = append(cells, r.Keys.Text(key))
		}
		solved := ""
		if r.values != nil {
			solved = strconv.FormatBool(r.solved)
		}
		taskGrounded := ""
		if r.taskGrounded != nil {
			taskGrounded = strconv.FormatBool(*r.taskGrounded)
		}
		cells = append(cells, solved, r.verdict, r.kind, strings.Join(r.unmet, ", "), aidsText(r.aids), taskGrounded)
		for _, key := range measures {
			value, ok := r.values[key]
			cells = append(cells, number(value, ok))
		}
		rows = append(rows, cells)
	}
	return encodeCSV(rows)
}

// aidsText tells no aid apart from an unknown list, which is an empty cell.
func aidsText(on []string) string {
	if on != nil && len(on) == 0 {
		return "none"
	}
	return strings.Join(on, ", ")
}

// keyColumns names the columns of some keys apart from the measures: the key steps is a cap, and the measure is what was used.
func keyColumns(keys, measures []string) []string {
	names := slices.Clone(keys)
	for i, key := range keys {
		if key == stepsKey {
			names[i] = "step_cap"
		} else if slices.Contains(measures, key) {
			names[i] = key + "_setting"
		}
	}
	return names
}

func number(value float64, known bool) string {
	if !known {
		return ""
	}
	return strconv.FormatFloat(value, 'g', 10, 64)
}

func encodeCSV(rows [][]string) []byte {
	for _, cells := range rows {
		for i, text := range cells {
			// A spreadsheet would take such text for a formula.
			if _, err := strconv.ParseFloat(text, 64); strings.IndexAny(text, "=+-@\t\r") == 0 && err != nil {
				cells[i] = "'" + text
			}
		}
	}
	var text bytes.Buffer
	_ = csv.NewWriter(&text).WriteAll(rows) // A Buffer takes every write.
	return text.Bytes()
}
