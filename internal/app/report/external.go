package report

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/nrm/nrm/internal/app/run"
	"github.com/nrm/nrm/internal/app/sweep"
	"github.com/nrm/nrm/internal/csvfile"
	"github.com/nrm/nrm/internal/spell"
	"github.com/nrm/nrm/internal/textfile"
)

// A file of another tool's results has a row for each evaluation of each run: see docs/experiments.md.

// externalFile is such a file, with one of the report's own runs for each case.
type externalFile struct {
	*csvfile.Table
	cases []*record
}

// externalRun is the rows of one agent, case and seed.
type externalRun struct {
	agent, seed string
	caseRun     *record
}

// readExternal returns the runs of other tools, each in one of the cases of the report's own runs. An agent
// gets a missing run for each case that it lacks, so that a row pooled over fewer cases says so.
func (r *Report) readExternal(own []*record) (all []*record, err error) {
	if len(r.External) == 0 {
		return nil, nil
	}
	var cases []*record
	for _, part := range partition(own, append([]string{caseLabel}, r.axes.varying...)) {
		cases = append(cases, part[0])
	}
	for _, path := range r.External {
		text, err := textfile.Read(path)
		if err != nil {
			return nil, err
		}
		table, err := csvfile.Parse(path, text, successKey)
		if err != nil {
			return nil, err
		}
		records, err := externalFile{table, cases}.records()
		if err != nil {
			return nil, err
		}
		for _, part := range partition(records, []string{"agent"}) {
			agent := part[0].Method
			if slices.ContainsFunc(slices.Concat(own, all), func(r *record) bool { return r.isNamed(agent) }) {
				return nil, fmt.Errorf("%s: the report already has an agent or method named %s: give this one another name", path, agent)
			}
			all = append(all, part...)
			for _, c := range cases {
				missing := externalRun{agent: agent, caseRun: c}.record(path)
				if !slices.ContainsFunc(part, func(other *record) bool { return slices.Equal(other.labels(r.axes.cases), c.labels(r.axes.cases)) }) {
					missing.state, missing.reason = sweep.Missing, "the file has no row for this case"
					all = append(all, missing)
				}
			}
		}
	}
	if !slices.Contains(r.axes.methods, methodLabel) && !slices.Contains(r.axes.methods, "agent") {
		r.axes.methods = append([]string{"agent"}, r.axes.methods...)
	}
	return all, nil
}

// record returns the run with no results yet.
func (e externalRun) record(path string) *record {
	keys := run.Keys{}
	for _, key := range CaseKeys() {
		keys[key] = e.caseRun.Keys[key]
	}
	keys["agent"], _ = json.Marshal(e.agent) // Text always encodes.
	keys["seed"], _ = json.Marshal(e.seed)
	return &record{
		Run:      sweep.Run{Name: filepath.Base(path), Case: e.caseRun.Case, Method: e.agent, Keys: keys},
		external: true, curves: map[string]curve{},
	}
}

// text returns a cell in the spelling that it shares with all that look the same.
func (f externalFile) text(row csvfile.Row, column string) string {
	if i := f.Column(column); i >= 0 {
		return textfile.PlainName(row.Cells[i])
	}
	return ""
}

// seed returns a row's seed. Where that is a whole number, 1, 01 and 1.0 are the same seed.
func (f externalFile) seed(row csvfile.Row) string {
	const exact = 1 << 53 // Larger numbers lose digits in a float.
	number, err := f.Number(row, f.Column("seed"))
	if err != nil || number != math.Trunc(number) || math.Abs(number) >= exact {
		return f.text(row, "seed")
	}
	return strconv.FormatFloat(number, 'f', 0, 64)
}

// isNamed reports whether a run's method or agent has a name, which is spelled as textfile.PlainName spells it.
func (r *record) isNamed(name string) bool {
	return textfile.PlainName(r.Method) == name || textfile.PlainName(r.label("agent")) == name
}

// evaluation is the numbers of one row, by measure.
type evaluation struct {
	row    csvfile.Row
	values map[string]float64
}

func (f externalFile) records() (records []*record, err error) {
	if f.Column("seed") < 0 || len(f.Rows) == 0 {
		return nil, fmt.Errorf("%s needs the columns seed and success, and a row for each run", f.Path)
	}
	var runs []externalRun
	evaluations := map[externalRun][]evaluation{}
	spellings := map[string]string{}
	for _, row := range f.Rows {
		e := externalRun{agent: textfile.PlainName(sweep.Stem(f.Path)), seed: f.seed(row)}
		if f.Column("agent") >= 0 {
			e.agent = f.text(row, "agent")
		}
		if e.agent == "" || e.seed == "" {
			return nil, f.Errorf(row, "the agent or the seed is empty")
		}
		if strings.ContainsFunc(e.agent, unicode.IsControl) {
			return nil, f.Errorf(row, "the agent %q has a control character, such as a terminal's colour code: remove it", e.agent)
		}
		other, seen := spellings[strings.ToLower(e.agent)]
		if seen && other != e.agent {
			return nil, f.Errorf(row, "the agents %q and %q differ only in case: spell them alike, or rename one", other, e.agent)
		}
		spellings[strings.ToLower(e.agent)] = e.agent
		if e.caseRun, err = f.findCase(row); err != nil {
			return nil, err
		}
		values, err := f.numbers(row)
		if err != nil {
			return nil, err
		}
		if evaluations[e] == nil {
			runs = append(runs, e)
		}
		evaluations[e] = append(evaluations[e], evaluation{row, values})
	}
	for _, e := range runs {
		r := e.record(f.Path)
		if err := f.fill(r, evaluations[e]); err != nil {
			return nil, err
		}
		records = append(records, r)
	}
	return records, nil
}

// findCase returns a run of the one case that agrees with each of a row's cells that describe a case.
func (f externalFile) findCase(row csvfile.Row) (*record, error) {
	keys := append([]string{caseLabel}, CaseKeys()...)
	columns, matches := keyColumns(keys, nil), f.cases
	for i, key := range keys {
		text := f.text(row, columns[i])
		if text == "" {
			continue
		}
		if key == "until" || key == stepsKey {
			number, err := f.Number(row, f.Column(columns[i]))
			if err != nil {
				return nil, err
			}
			text = strconv.FormatFloat(number, 'f', -1, 64)
		}
		var known []string
		var kept []*record
		for _, c := range matches {
			known = append(known, c.label(key))
			if textfile.PlainName(c.label(key)) == text || textfile.PlainName(c.Keys.Text(key)) == text {
				kept = append(kept, c)
			}
		}
		if matches = kept; len(kept) == 0 {
			return nil, f.Errorf(row, "no run of the report is in this case: %w", spell.Unknown(columns[i], text, slices.Compact(slices.Sorted(slices.Values(known)))))
		}
	}
	var needed []string
	for i, key := range keys {
		if len(partition(matches, []string{key})) > 1 {
			needed = append(needed, columns[i])
		}
	}
	if len(needed) > 0 {
		return nil, f.Errorf(row, "the row fits %d cases of the report, which differ in: %s; add such a column", len(matches), strings.Join(needed, ", "))
	}
	return matches[0], nil
}

// numbers returns a row's value for each measure that it has.
func (f externalFile) numbers(row csvfile.Row) (map[string]float64, error) {
	values := map[string]float64{}
	for _, m := range &knownMeasures {
		column := f.Column(m.key)
		if column < 0 || row.Cells[column] == "" {
			continue
		}
		value, err := f.Number(row, column)
		switch {
		case err != nil:
			return nil, err
		case math.IsNaN(value):
			continue
		case math.IsInf(value, 0):
			return nil, f.Errorf(row, "%s must be finite", m.key)
		case m.scale == 100 && (value < 0 || value > 1):
			return nil, f.Errorf(row, "%s is %s, and must be from 0 to 1, or have a %% sign", m.key, row.Cells[column])
		case m.key == stepsKey && (value < 0 || value != math.Trunc(value)):
			return nil, f.Errorf(row, "steps is %s, and must be a whole number from 0 up", row.Cells[column])
		}
		values[m.key] = value
	}
	return values, nil
}

// fill gives a run its curves, and the results of its last evaluation.
func (f externalFile) fill(r *record, all []evaluation) error {
	slices.SortStableFunc(all, func(a, b evaluation) int { return cmp.Compare(a.values[stepsKey], b.values[stepsKey]) })
	steps := make([]float64, len(all))
	for i, e := range all {
		var placed bool
		if steps[i], placed = e.values[stepsKey]; len(all) > 1 && !placed || i > 0 && steps[i] == steps[i-1] {
			return f.Errorf(e.row, "another row has this agent, case and seed, so each needs its own steps")
		}
	}
	last := all[len(all)-1]
	if _, ok := last.values[successKey]; !ok {
		return f.Errorf(last.row, "this is a run's last row, and it has no success")
	}
	r.Name += ":" + strconv.Itoa(last.row.Line)
	r.state, r.values, r.solved = sweep.Finished, last.values, last.values[successKey] >= r.goal()
	r.addRatios()
	for key, metric := range evaluationMetrics {
		values := slices.Repeat([]float64{math.NaN()}, len(all))
		for i, e := range all {
			if value, ok := e.values[key]; ok {
				values[i] = value
			}
		}
		r.addCurve(metric, steps, values)
	}
	return nil
}
