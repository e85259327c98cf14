package report

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/nrm/nrm/internal/app/run"
	"github.com/nrm/nrm/internal/app/sweep"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t testing.TB, path, text string) {
	t.Helper()
	check(t, errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(text), 0o666)))
}

// fakeSweep returns a sweep in which run i ended with the fields that result gives, or never began if it gives none.
func fakeSweep(t testing.TB, grid string, rounds int, result func(i int) string) *sweep.Sweep {
	path := filepath.Join(t.TempDir(), "grid.toml")
	write(t, path, grid)
	s, err := sweep.Expand(path)
	check(t, err)
	check(t, s.UseFolder(t.Context(), t.TempDir(), false))
	for i, r := range s.Runs {
		if fields := result(i); fields != "" {
			metrics := fmt.Appendf(nil, "%s,%s,%s,%s,%s,%s\n", run.StepsMetric, run.SuccessMetric, run.ReturnMetric,
				run.EvalSuccessMetric, run.AccuracyMetric, run.TaskAccuracyMetric)
			for round := range rounds + i%3 {
				metrics = fmt.Appendf(metrics, "%d,%g,%d,%s\n", 1000*(round+1), float64(round)/float64(rounds+2), round, []string{"0.25,0.5,0.75", ",,"}[round%2])
			}
			write(t, filepath.Join(s.Path(r), run.MetricsFile), string(metrics))
			write(t, filepath.Join(s.Path(r), run.ResultFile), `{"episodes": 1000, `+fields+"}")
		}
	}
	return s
}

func filesOf(t testing.TB, dir string, o Options) (*Report, map[string][]byte) {
	r, err := New(dir, o)
	check(t, err)
	files, err := r.files()
	check(t, err)
	return r, files
}

var usual = Options{Pool: []string{"task"}, Statistic: IQM}

func TestTables(t *testing.T) {
	results := []string{
		`"solved": true, "steps": 1000, "success": 1, "mean_steps": 12, "optimal_steps": 8, "verdict": "shortcut", "novel": {"count": 7}, "labels": 3`,
		`"solved": false, "steps": 9000, "success": 0, "mean_steps": null, "verdict": "unlearned"`,
		`"solved": true, "steps": 2000, "success": 0.95`, "",
		`"solved": true, "steps": 3000, "success": 1, "mean_steps": 6, "optimal_steps": 6, "verdict": "shortcut"`, "", "", "",
	}
	s := fakeSweep(t, "task = ['paper1', 'paper2']\nagent = ['nrm', 'lstm']\nuntil = 0.9\nseeds = 2", 3, func(i int) string { return results[i] })
	write(t, filepath.Join(s.Dir, "failures", s.Runs[5].Name+".txt"), "out of memory\n")
	write(t, filepath.Join(s.Path(s.Runs[6]), run.ManifestFile), "{}")
	write(t, filepath.Join(s.Path(s.Runs[7]), run.ResultFile), `{"solved": tr`)

	o := usual
	o.Columns = []string{"solved", "success", "steps", "steps_over_fewest", "verdicts", "novel.count"}
	r, files := filesOf(t, s.Dir, o)
	const want = `| Agent | Runs | Solved (≥90%) | Success (%) | Steps trained (k) | Steps over fewest | Grounded / shortcut / unlearned | Novel.count |
| --- | --: | --: | --: | --: | --: | --: | --: |
| nrm | 3 of 4 | 2; 1 at 0.0% | 66.7 [33.3, 100.0] | ≥4.3 [1.7, 7.0] | 1.25 n=2 | 0 / 2 / 1 | 7 n=1 |
| lstm | 1 of 4 | 1 | 95.0 | 2.0 | – | – | – |
`
	if got := string(files["summary.md"]); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
	var left []string
	for _, l := range r.Data().LeftOut {
		if left = append(left, l.Labels+" "+string(l.State)); !bytes.Contains(files[PageFile], []byte(l.Run)) {
			t.Errorf("the page does not list %s", l.Run)
		}
	}
	if got, want := strings.Join(left, "; "), "paper1, lstm missing; paper2, nrm failed; paper2, lstm unfinished; paper2, lstm damaged"; got != want {
		t.Errorf("left out %s, want %s", got, want)
	}
	for name, rows := range map[string]int{"summary.csv": 3, "cases.csv": 5, "runs.csv": 9} {
		all, err := csv.NewReader(bytes.NewReader(files[name])).ReadAll()
		check(t, err)
		if distinct := slices.Compact(slices.Sorted(slices.Values(all[0]))); len(all) != rows || len(distinct) != len(all[0]) {
			t.Errorf("%s has %d rows, under %v", name, len(all), all[0])
		}
	}
}

func TestANearMissExplainsItself(t *testing.T) {
	success := []float64{1, 0.995, 0.99, 0.9896, 0.985, 0.982}
	s := fakeSweep(t, "task = 'paper1'\nseeds = 6", 0, func(i int) string { return fmt.Sprintf(`"solved": %t, "success": %g`, i < 3, success[i]) })
	r, err := New(s.Dir, usual)
	check(t, err)
	if table := r.Table(); !strings.Contains(table, "Solved (≥99%)") || !strings.Contains(table, "3; 3 at 98.2–98.9%  99.0") {
		t.Error(table)
	}
}

func TestAidsKindsAndLapsAreShown(t *testing.T) {
	results := []string{
		`"verdict": "shortcut", "kind": "context", "laps": 2.5, "env_steps": 4000`, `"verdict": "grounded", "unmet": ["lava"], "laps": 1`, `"laps": 3`, `"laps": 4`,
	}
	s := fakeSweep(t, "task = 'paper1'\nend = 'repeat'\nagent = ['nrm', 'oracle', 'lstm', 'qrm']", 0, func(i int) string { return results[i] })
	for i, manifest := range []string{
		`{"format": 2, "aids": [], "settings": {"steps": 0, "until": 0}}`,
		`{"format": 2, "aids": ["shaping", "teacher"], "settings": {"steps": 0, "until": 0}}`,
		`{"format": 1, "settings": {"steps": 0, "until": 0, "agent": "nrm", "loss": "fuzzy", "advice": 2}}`,
	} {
		write(t, filepath.Join(s.Path(s.Runs[i]), run.ManifestFile), manifest)
	}
	r, files := filesOf(t, s.Dir, usual)
	if !slices.Contains(r.Columns, lapsKey) || !bytes.Contains(files[PageFile], []byte("<td>running, correction, help-harm, shaping, failure-schedule, early-cuts, annealing, teacher, temperature, strata, empty-bias</td>")) || !bytes.Contains(files["runs.csv"], []byte(`,grounded,,lava,"shaping, teacher",`)) {
		t.Errorf("the usual columns %v, the page or runs.csv lack something:\n%s", r.Columns, files["runs.csv"])
	}
	const want = `| Agent | Runs | Laps | Environment steps (k) | Grounded / shortcut / unlearned | Aids |
| --- | --: | --: | --: | --: | --: |
| nrm | 1 | 2.50 | 4.0 | 0 / 1 / 0; 1 by context | none |
| oracle | 1 | 1.00 | – | 1 / 0 / 0; 1 with unmet symbols | shaping, teacher |
| lstm | 1 | 3.00 | – | – | running, correction, help-harm, shaping, failure-schedule, early-cuts, annealing, teacher, temperature, strata, empty-bias |
| qrm | 1 | 4.00 | – | – | – |
`
	if got := string(r.summary.table([]string{lapsKey, "env_steps", verdictsKey, aidsKey}).markdown()); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestFiguresByAtomAreShownBesideResultsThatLackThem(t *testing.T) {
	results := []string{
		`"verdict": "shortcut", "task_grounded": true, "atoms": [{"name": "key", "recall": 1, "precision": 0.5}, {"name": "gem", "recall": 0.25, "precision": 1}]`,
		`"verdict": "grounded"`,
		`"learned": {"verdict": "unlearned", "task_grounded": false, "atoms": [{"name": "key", "recall": 0.75, "precision": 1}]}`,
	}
	s := fakeSweep(t, "task = 'paper1'\nagent = ['nrm', 'oracle', 'flnrm']", 0, func(i int) string { return results[i] })
	r, files := filesOf(t, s.Dir, usual)
	if !slices.Contains(r.Columns, taskGroundedKey) || !bytes.Contains(files["runs.csv"], []byte("precision.key")) {
		t.Errorf("the usual columns %v or runs.csv lack something:\n%s", r.Columns, files["runs.csv"])
	}
	const want = `| Agent | Runs | Task grounded | Lowest recall (%) | Lowest precision (%) |
| --- | --: | --: | --: | --: |
| nrm | 1 | 1 | 25.0 | 50.0 |
| oracle | 1 | – | – | – |
| flnrm | 1 | 0 | 75.0 | 100.0 |
`
	if got := string(r.summary.table([]string{taskGroundedKey, lowestRecallKey, lowestPrecisionKey}).markdown()); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestEachEndIsACaseOfItsOwn(t *testing.T) {
	s := fakeSweep(t, "task = 'paper1'\nend = ['accept', 'repeat']", 0, func(int) string { return `"success": 1` })
	r, err := New(s.Dir, usual)
	check(t, err)
	if got := fmt.Sprint(r.axes.cases, r.axes.methods); got != "[end] [agent]" {
		t.Errorf("the cases and the methods differ in %s", got)
	}
}

func TestEvaluationCurves(t *testing.T) {
	s := fakeSweep(t, "task = 'paper1'\nagent = ['nrm', 'lstm']", 4, func(int) string { return `"steps": 6000, "success": 0.9` })
	write(t, filepath.Join(s.Path(s.Runs[1]), run.MetricsFile), "\ufeff"+run.StepsMetric+";"+run.SuccessMetric+"\r\n1000;0,5\r\n6000;1\r\n")
	r, files := filesOf(t, s.Dir, usual)
	if got := fmt.Sprint(r.records[0].curves[run.EvalSuccessMetric], r.records[1].curves[run.SuccessMetric]); got != "{[1000 3000 6000] [0.25 0.25 0.9]} {[1000 6000] [0.5 1]}" {
		t.Errorf("the curves are %s", got)
	}
	if svg := string(files["evaluation-success.svg"]); !strings.Contains(svg, ">nrm<") || !strings.Contains(svg, ">lstm (training)<") || files["accuracy.svg"] != nil {
		t.Error("the legend is wrong, or runs with no grounder have a curve of accuracy")
	}
}

func TestAnEarlySweepsCommandIsNotShared(t *testing.T) {
	const world = "exec:sim --key=hunter22"
	s := fakeSweep(t, "task = 'paper1'\nworld = ['paper', '"+world+"']\nseeds = 2", 3, func(i int) string { return strings.Repeat(`"success": 1`, min(3-i, 1)) })
	manifest, err := json.Marshal(s)
	check(t, err)
	write(t, filepath.Join(s.Dir, sweep.ManifestFile), string(manifest))
	write(t, filepath.Join(s.Dir, "failures", s.Runs[3].Name+".txt"), fmt.Sprintf("environment %q: hunter22 has expired", world))
	r, files := filesOf(t, s.Dir, usual)
	files[dataFile], err = json.Marshal(r.Data())
	check(t, err)
	for name, data := range files {
		if bytes.Contains(data, []byte("hunter22")) {
			t.Errorf("%s holds the secret", name)
		}
	}
	if !bytes.Contains(manifest, []byte("hunter22")) || !bytes.Contains(files[PageFile], []byte("*** has expired")) {
		t.Error("the secret was not stored, or the failure is not listed")
	}
}

func TestRowsAreLabelledByWhatDiffers(t *testing.T) {
	for _, c := range []struct{ grid, pool, want string }{
		{"task = 'paper1'", "task", "agent"},
		{"task = 'paper1'\nalgo = ['ppo', 'a2c']", "task", "algo"},
		{"task = ['paper1', 'office1']\nhidden = [8, 64]", "task", "task world hidden"},
		{"task = ['paper1', 'paper2', 'office1']\nhidden = [8, 64]", "task", "world hidden"},
		{"task = ['paper1', 'office1']\nhidden = [8, 64]", "task world", "hidden"},
		{"task = ['paper1', 'paper2']\nsteps = [5, 6]", "task", "steps agent"},
		{"task = ['paper1', 'paper2']", "", "task agent"},
		{"gamma = [0.1, 0.2]\n[[case]]\nname = 'a'\ntask = 'paper1'\n[[case]]\nname = 'b'\ntask = 'office1'\n" +
			"[[method]]\nname = 'x'\n[[method]]\nname = 'y'\nagent = 'lstm'", "task", "case method gamma"},
	} {
		r, _ := filesOf(t, fakeSweep(t, c.grid, 0, func(int) string { return "" }).Dir, Options{Pool: strings.Fields(c.pool), Statistic: IQM})
		if got := strings.Join(r.summary.keys(), " "); got != c.want {
			t.Errorf("%s\nis labelled by %s, want %s", c.grid, got, c.want)
		}
	}
}

func TestNamesStayText(t *testing.T) {
	const name = `=<script>a|b_ & 5% {\x} é ◇`
	s := fakeSweep(t, fmt.Sprintf("title = '%[1]s'\ntask = ['paper1', 'paper2']\nseeds = 2\n[[method]]\nname = '%[1]s'", name), 3,
		func(i int) string {
			return fmt.Sprintf(`"success": 0.%d, "accuracy": 1, "task_accuracy": 1, "verdict": "grounded"`, i)
		})
	_, files := filesOf(t, s.Dir, usual)
	for file, want := range map[string]string{
		"summary.md":  `| =\<script\>a\|b\_ \& 5% {\\x} é ◇ |`,
		"summary.tex": `=\textless{}script\textgreater{}a\textbar{}b\_ \& 5\% \{\textbackslash{}x\} é ◇ &`,
		"summary.csv": "\n'" + name + ",",
		PageFile:      "<h1>=&lt;script&gt;",
	} {
		if !bytes.Contains(files[file], []byte(want)) {
			t.Errorf("%s lacks %s:\n%.999s", file, want, files[file])
		}
	}
	for _, link := range regexp.MustCompile(`(?:src|href)="(.{0,5})|<script`).FindAllSubmatch(files[PageFile], -1) {
		if string(link[1]) != "data:" {
			t.Errorf("the page has %s", link[0])
		}
	}
	for _, f := range new(Report).figures() {
		var text strings.Builder
		for decoder := xml.NewDecoder(bytes.NewReader(files[f.Name+".svg"])); ; {
			token, err := decoder.Token()
			if errors.Is(err, io.EOF) {
				break
			}
			if check(t, err); token != nil {
				data, _ := token.(xml.CharData)
				text.Write(data)
			}
		}
		if !strings.Contains(text.String(), name) || !bytes.HasPrefix(files[f.Name+".pdf"], []byte("%PDF")) || bytes.Contains(files[f.Name+".svg"], []byte("NaN")) {
			t.Errorf("%s is not drawn with its method's name: %q", f.Name, text.String())
		}
	}
}

func TestWriteReplacesOnlyAReport(t *testing.T) {
	result := `"success": 1, "verdict": "grounded"`
	judged, _ := filesOf(t, fakeSweep(t, "task = 'paper1'", 1, func(int) string { return result }).Dir, usual)
	result = `"success": 1`
	plain, _ := filesOf(t, fakeSweep(t, "task = 'paper1'", 1, func(int) string { return result }).Dir, usual)
	dir := t.TempDir()
	write(t, filepath.Join(dir, PageFile), "mine")
	if err := judged.Write(dir); err == nil {
		t.Fatal("someone's page was replaced")
	}
	check(t, os.Rename(filepath.Join(dir, PageFile), filepath.Join(dir, "mine.html")))
	for _, r := range []*Report{judged, plain} {
		check(t, r.Write(dir))
		_, noFigure := os.Stat(filepath.Join(dir, "verdicts.svg"))
		if _, lost := os.Stat(filepath.Join(dir, "mine.html")); lost != nil || (noFigure == nil) != (r == judged) {
			t.Errorf("own file: %v; figure: %v", lost, noFigure)
		}
	}
}

func BenchmarkReport(b *testing.B) {
	for _, seeds := range []int{5, 50} {
		s := fakeSweep(b, fmt.Sprint("task = ['paper1', 'paper2', 'paper3', 'paper4', 'paper5']\nobs = ['pixels', 'coords']\nagent = ['nrm', 'lstm']\nseeds = ", seeds), 300,
			func(i int) string {
				return fmt.Sprintf(`"success": 0.%d, "steps": %[1]d, "seconds": %[1]d, "verdict": "grounded"`, i)
			})
		b.Run(fmt.Sprint(len(s.Runs), " runs"), func(b *testing.B) {
			for b.Loop() {
				filesOf(b, s.Dir, usual)
			}
		})
	}
}
