// Package report sums up finished runs in tables, figures and one page.
package report

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/nrm/nrm/internal/app/sweep"
	"github.com/nrm/nrm/internal/parallel"
	"github.com/nrm/nrm/internal/safefile"
	"github.com/nrm/nrm/internal/spell"
)

// FormatVersion is the version of report.json.
const FormatVersion = 1

// PageFile is the report's page, and dataFile marks a folder as a report's.
const PageFile, dataFile = "index.html", "report.json"

// Options shapes a report.
type Options struct {
	// Pool lists those of [CaseKeys] whose values the summary takes together.
	Pool []string
	// Columns lists the columns of the tables; nil means the usual ones.
	Columns   []string
	Statistic Statistic
	// External lists CSV files that hold the results of other tools.
	External []string
}

// Report is the runs of a folder, grouped and measured.
type Report struct {
	Options
	title   string
	records []*record
	axes    axes
	// measures lists all that some run has.
	measures []string
	// summary pools cases, and cases keeps them apart. They are the same if there is nothing to pool.
	summary, cases breakdown
}

// New reads the runs of a sweep's folder, or those below any other.
func New(dir string, o Options) (*Report, error) {
	if o.Statistic != IQM && o.Statistic != Mean {
		return nil, spell.Unknown("statistic", string(o.Statistic), []string{string(IQM), string(Mean)})
	}
	if err := checkNames("key to pool", o.Pool, CaseKeys()); err != nil {
		return nil, err
	}
	title, records, err := load(dir)
	if err != nil {
		return nil, err
	}
	described := slices.DeleteFunc(slices.Clone(records), func(r *record) bool { return r.Keys == nil || r.state == repeated })
	r := &Report{Options: o, title: title, records: records, axes: findAxes(described)}
	external, err := r.readExternal(described)
	if err != nil {
		return nil, err
	}
	r.records, described = append(r.records, external...), append(described, external...)
	r.measures = measured(r.records)
	if o.Columns == nil {
		r.Columns = r.usualColumns()
	} else if err := checkNames("column", o.Columns, append(Columns(), r.measures...)); err != nil {
		return nil, err
	}
	r.cases = newBreakdown(described, r.axes, r.axes.cases, o.Statistic)
	r.summary = r.cases
	kept := slices.DeleteFunc(slices.Clone(r.axes.varying), func(key string) bool { return slices.Contains(o.Pool, key) })
	if len(partition(described, kept)) < len(partition(described, r.axes.varying)) {
		r.summary = newBreakdown(described, r.axes, kept, o.Statistic)
	}
	return r, nil
}

// Columns lists the columns that every report can have. Any other number in its runs' results is one too.
func Columns() []string {
	names := []string{solvedKey, taskGroundedKey, verdictsKey, aidsKey}
	for _, m := range &knownMeasures {
		names = append(names, m.key)
	}
	return names
}

func checkNames(kind string, names, known []string) error {
	for _, name := range names {
		if !slices.Contains(known, name) {
			return spell.Unknown(kind, name, known)
		}
	}
	return nil
}

func (r *Report) usualColumns() []string {
	done := finished(r.records)
	// The count of solved runs shows the failures that an interquartile mean drops.
	columns := []string{solvedKey, successKey, trainingMeanKey, overFewestKey, secondsKey}
	if slices.ContainsFunc(done, (*record).hasGoal) {
		columns = []string{solvedKey, successKey, stepsKey, overFewestKey, secondsKey}
	}
	if slices.Contains(r.measures, labelAccuracyKey) && !slices.Contains(r.measures, successKey) {
		columns = []string{solvedKey, labelAccuracyKey, accuracyKey, stepsKey, secondsKey}
	} else if slices.Contains(r.measures, labelAccuracyKey) {
		columns = slices.Insert(columns, 2, labelAccuracyKey)
	}
	if slices.Contains(r.measures, lapsKey) {
		columns = slices.Insert(columns, 2, lapsKey)
	}
	if slices.ContainsFunc(done, func(r *record) bool { return r.taskGrounded != nil }) {
		columns = append(columns, taskGroundedKey)
	}
	if slices.ContainsFunc(done, func(r *record) bool { return r.verdict != "" }) {
		columns = append(columns, verdictsKey)
	}
	return columns
}

func (r *Report) pools() bool { return !slices.Equal(r.summary.panelKeys, r.cases.panelKeys) }

// Table returns the summary as aligned text.
func (r *Report) Table() string { return r.summary.table(r.Columns).plain() }

// Data is a report's numbers.
type Data struct {
	Format    int       `json:"format"`
	Title     string    `json:"title"`
	Statistic Statistic `json:"statistic"`
	Runs      int       `json:"runs"`
	Finished  int       `json:"finished"`
	// Stopped lists those of the Finished runs that were stopped early, and are counted as they then stood.
	Stopped []string `json:"stopped"`
	// LeftOut lists the runs that are in no table or figure.
	LeftOut []LeftOut `json:"left_out"`
	Summary []Group   `json:"summary"`
	Cases   []Group   `json:"cases"`
}

// LeftOut is a run that is missing, unfinished, failed, damaged or repeated.
type LeftOut struct {
	Run    string      `json:"run"`
	Labels string      `json:"labels"`
	State  sweep.State `json:"state"`
	Reason string      `json:"reason,omitempty"`
}

// Group is one row of a table.
type Group struct {
	Labels   map[string]string `json:"labels"`
	Planned  int               `json:"planned"`
	Runs     int               `json:"runs"`
	Stopped  int               `json:"stopped"`
	Solved   int               `json:"solved"`
	Verdicts map[string]int    `json:"verdicts"`
	// TaskGrounded counts the runs whose task's atoms are grounded. It is nil if no run tells.
	TaskGrounded *int `json:"task_grounded"`
	// ByContext counts the shortcuts of that kind, and WithUnmet the runs whose verdict leaves out some symbol.
	ByContext int `json:"by_context"`
	WithUnmet int `json:"with_unmet"`
	// Aids lists the training aids that were on. It is nil where that is unknown.
	Aids     []string            `json:"aids"`
	Measures map[string]Estimate `json:"measures"`
}

// Data returns the report's numbers.
func (r *Report) Data() Data {
	d := Data{FormatVersion, r.title, r.Statistic, len(r.records), len(finished(r.records)), stoppedNames(r.records), []LeftOut{}, r.summary.data(), r.cases.data()}
	for _, record := range r.records {
		if record.state == sweep.Finished {
			continue
		}
		left := LeftOut{Run: record.Name, State: record.state, Reason: record.reason}
		if record.Keys != nil {
			left.Labels = record.caption(r.cases.keys())
		}
		d.LeftOut = append(d.LeftOut, left)
	}
	return d
}

func (b breakdown) data() []Group {
	all := []Group{}
	for _, g := range b.groups() {
		d := Group{map[string]string{}, len(g.all), g.finished(), len(stoppedNames(g.all)), g.solved(), map[string]int{}, nil, g.byContext(), g.withUnmet(), g.aids(), g.estimates}
		if grounded, told := g.taskGrounded(); told > 0 {
			d.TaskGrounded = &grounded
		}
		for _, key := range b.keys() {
			d.Labels[key] = g.all[0].label(key)
		}
		for _, verdict := range verdicts() {
			d.Verdicts[verdict] = g.judged(verdict)
		}
		all = append(all, d)
	}
	return all
}

// files returns the contents of each of the report's files. A figure with nothing to show has none.
func (r *Report) files() (map[string][]byte, error) {
	files := map[string][]byte{"runs.csv": runsCSV(r.records, r.measures)}
	for name, b := range map[string]breakdown{"summary": r.summary, "cases": r.cases} {
		t := b.table(r.Columns)
		files[name+".md"], files[name+".tex"], files[name+".csv"] = t.markdown(), t.latex(), b.csv(r.Statistic, r.measures)
	}
	figures := r.figures()
	if err := parallel.Try(len(figures), func(i int) error { return figures[i].render() }); err != nil {
		return nil, err
	}
	for _, f := range figures {
		files[f.Name+".svg"], files[f.Name+".pdf"] = f.svg, f.pdf
	}
	page, err := r.page(figures)
	files[PageFile] = page
	return files, err
}

// Write writes the report in a folder. It replaces an earlier report there, and no other file.
func (r *Report) Write(dir string) error {
	files, err := r.files()
	if err != nil {
		return err
	}
	names := slices.Sorted(maps.Keys(files))
	if !isReport(dir) {
		for _, name := range append(names, dataFile) {
			if _, err := os.Lstat(filepath.Join(dir, name)); err == nil {
				return fmt.Errorf("%s has a file %s that no report wrote: choose another --out", dir, name)
			}
		}
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	if err := safefile.WriteJSON(filepath.Join(dir, dataFile), r.Data()); err != nil {
		return err
	}
	for _, name := range names {
		if path := filepath.Join(dir, name); files[name] == nil {
			err = removeStale(path)
		} else {
			err = safefile.Write(path, files[name])
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// removeStale removes a figure that an earlier report had and this one lacks.
func removeStale(path string) error {
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func isReport(dir string) bool {
	var d Data
	data, err := os.ReadFile(filepath.Join(dir, dataFile))
	return err == nil && json.Unmarshal(data, &d) == nil && d.Format > 0 && d.Statistic != ""
}
