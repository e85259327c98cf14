package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/nrm/nrm/agents"
	"github.com/nrm/nrm/internal/app/run"
	"github.com/nrm/nrm/internal/app/sweep"
	"github.com/nrm/nrm/internal/npy"
	"github.com/nrm/nrm/internal/pytest"
	"github.com/nrm/nrm/replays"
)

var storeFormats = flag.Bool("store-formats", false, "store files of the current format versions, which must be new")

// answer holds the fields that this test reads of any command's JSON.
type answer struct {
	Success           float64
	MeanReturn        float64 `json:"mean_return"`
	MeanSteps         float64 `json:"mean_steps"`
	RewardAccuracy    float64 `json:"reward_accuracy"`
	Accuracy          float64
	Steps             int
	Verdict           string
	Finished, Skipped int
}

// ask runs a command, which is split at spaces, with further arguments that are not.
func ask(t *testing.T, dir, command string, more ...string) (a answer) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "nrm", slices.Concat(strings.Fields(command+" --json"), more)...)
	var complaints strings.Builder
	cmd.Dir, cmd.Stderr = dir, &complaints
	output, err := cmd.Output()
	if err = errors.Join(err, json.Unmarshal(output, &a)); err != nil {
		t.Fatalf("nrm %s: %v\n%s", command, err, &complaints)
	}
	return a
}

// onlyRun returns the folder of the one run of a stored sweep.
func onlyRun(t *testing.T, dir string) string {
	t.Helper()
	s, err := sweep.Open(filepath.Join(dir, "sweep"))
	if err != nil {
		t.Fatal(err)
	}
	return filepath.Join("sweep", s.Runs[0].Name)
}

// TestStoredFormats opens a sweep, a run and a replay that an earlier build wrote. If it fails, so
// would users' files: raise the format's version, and go on reading the old one. Then add the new files:
//
//	go test ./cmd/nrm -run StoredFormats -store-formats
func TestStoredFormats(t *testing.T) {
	t.Parallel()
	const root = "testdata/formats"
	current := filepath.Join(root, fmt.Sprintf("run%d-agent%d-replay%d-sweep%d", run.FormatVersion, agents.FormatVersion, replays.Version, sweep.FormatVersion))
	if *storeFormats {
		const grid = "task = \"paper7\"\nworld = \"paper\"\nhidden = 32\nsteps = 30_000\n"
		if err := os.Mkdir(current, 0o777); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(filepath.Join(current, "grid.toml"), []byte(grid), 0o666); err != nil {
			t.Fatal(err)
		}
		ask(t, current, "sweep grid.toml --out sweep")
		ask(t, current, "record --episodes 1 --out episode.replay "+onlyRun(t, current))
	}
	if _, err := os.Stat(current); err != nil {
		t.Fatalf("no files of the current versions are stored: %v", err)
	}
	all, _ := filepath.Glob(filepath.Join(root, "*"))
	for _, stored := range all {
		t.Run(filepath.Base(stored), func(t *testing.T) {
			if testing.Short() && stored != current {
				t.Skip("an older version runs the same goroutines")
			}
			dir := t.TempDir()
			if err := os.CopyFS(dir, os.DirFS(stored)); err != nil {
				t.Fatal(err)
			}
			folder := onlyRun(t, dir)
			result, err := run.ReadResult(filepath.Join(dir, folder))
			if err != nil {
				t.Fatal(err)
			}
			if got := ask(t, dir, "eval "+folder); got.Success < 0.95 {
				t.Errorf("the stored agent succeeds in %g of episodes, and did in %g", got.Success, result.Success)
			}
			if got := ask(t, dir, "diagnose "+folder); got.Verdict != result.Verdict {
				t.Errorf("the verdict is %s, and was %s", got.Verdict, result.Verdict)
			}
			recordings, _ := filepath.Glob(filepath.Join(dir, "*.replay"))
			for i, path := range recordings {
				ask(t, dir, fmt.Sprintf("record %s --out %d.png", filepath.Base(path), i))
			}
			if ask(t, dir, "sweep grid.toml --out sweep").Skipped != 1 || ask(t, dir, "report sweep").Finished != 1 {
				t.Error("the stored sweep's run does not count as finished")
			}
			if got := ask(t, dir, fmt.Sprint("train --resume ", folder, " --steps ", result.Steps+2000)); got.Steps <= result.Steps || got.Success < 0.9 {
				t.Errorf("training further gave %+v", got)
			}
		})
	}
}

// TestStoredRuns opens a run of each kind that a release wrote with scripts/store-runs. Most runs stopped
// far from their goal, so that their figures depend on every weight. Beside a run's own files are these:
//
//	flags.txt      the flags that give its world or its data, a word on each line
//	eval.json      what the release printed for `nrm eval RUN --episodes 200 --json`
//	predicted.npy  what the release predicted for frames.npz, or for the data that the run learned from
//	exported.txt   the names of the files that the release exported
func TestStoredRuns(t *testing.T) {
	t.Parallel()
	all, _ := filepath.Glob("testdata/formats/*/runs/*")
	if len(all) == 0 {
		t.Fatal("no runs are stored")
	}
	for _, stored := range all {
		versions, kind := filepath.Dir(filepath.Dir(stored)), filepath.Base(stored)
		t.Run(filepath.Base(versions)+"/"+kind, func(t *testing.T) {
			if testing.Short() && !slices.Contains([]string{"nrm", "flnrm", "lstm", "qrm", "bears", "ground-episodes"}, kind) {
				t.Skip("another kind runs the same goroutines")
			}
			t.Parallel()
			r := copyRun(t, stored, filepath.Join(versions, "inputs"))
			if !r.fromData() {
				r.checkEvaluation(t)
			}
			r.checkDiagnosis(t)
			if r.has("predicted.npy") {
				r.checkPrediction(t)
			}
			if r.has("exported.txt") {
				r.checkExport(t)
			}
			r.checkResume(t)
		})
	}
}

// storedRun is a copy of a stored run. Commands run in its folder, which also holds the release's inputs.
type storedRun struct {
	dir   string
	flags []string
}

func copyRun(t *testing.T, stored, inputs string) storedRun {
	t.Helper()
	r := storedRun{dir: t.TempDir()}
	if err := os.CopyFS(r.dir, os.DirFS(stored)); err != nil {
		t.Fatal(err)
	}
	if !r.has("flags.txt") {
		return r
	}
	if err := os.CopyFS(filepath.Join(r.dir, "inputs"), os.DirFS(inputs)); err != nil {
		t.Fatal(err)
	}
	r.flags = r.lines(t, "flags.txt")
	for i, flag := range r.flags {
		environment, usesAdapter := strings.CutPrefix(flag, "exec:python3 -m nrm_gym ")
		if !usesAdapter {
			continue
		}
		adapter, err := filepath.Abs("../../python/nrm_gym.py")
		if err != nil {
			t.Fatal(err)
		}
		r.flags[i] = fmt.Sprintf(`exec:"%s" -B "%s" %s`, pytest.Python(t), adapter, environment)
	}
	return r
}

func (r storedRun) has(name string) bool {
	_, err := os.Stat(filepath.Join(r.dir, name))
	return err == nil
}

func (r storedRun) read(t *testing.T, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(r.dir, name))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func (r storedRun) lines(t *testing.T, name string) []string {
	t.Helper()
	return strings.Split(strings.TrimSpace(string(r.read(t, name))), "\n")
}

func (r storedRun) array(t *testing.T, name string) *npy.Array {
	t.Helper()
	data := r.read(t, name)
	array, err := npy.Read(bytes.NewReader(data), uint64(len(data)))
	if err != nil {
		t.Fatal(err)
	}
	return array
}

func (r storedRun) result(t *testing.T) run.Result {
	t.Helper()
	result, err := run.ReadResult(r.dir)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// fromData reports whether the run is one of ground, which has no policy to evaluate.
func (r storedRun) fromData() bool { return !r.has("eval.json") }

func (r storedRun) checkEvaluation(t *testing.T) {
	var want answer
	if err := json.Unmarshal(r.read(t, "eval.json"), &want); err != nil {
		t.Fatal(err)
	}
	// Another CPU rounds differently, which may change an episode or two.
	got := ask(t, r.dir, "eval . --episodes 200", r.flags...)
	if math.Abs(got.Success-want.Success) > 0.011 || math.Abs(got.MeanReturn-want.MeanReturn) > min(2, 0.1*math.Abs(want.MeanReturn)+0.1) ||
		math.Abs(got.MeanSteps-want.MeanSteps) > max(0.3, 0.03*want.MeanSteps) || math.Abs(got.RewardAccuracy-want.RewardAccuracy) > 0.011 {
		t.Errorf("it evaluates to %+v, and did to %+v", got, want)
	}
}

func (r storedRun) checkDiagnosis(t *testing.T) {
	if !r.has("result.json") {
		return
	}
	result := r.result(t)
	if result.Diagnosis == nil {
		return
	}
	got := ask(t, r.dir, "diagnose .", r.flags...)
	if math.Abs(got.Accuracy-result.Accuracy) > 0.011 {
		t.Errorf("the grounder's accuracy is %g, and was %g", got.Accuracy, result.Accuracy)
	}
}

func (r storedRun) checkPrediction(t *testing.T) {
	data := []string{"--data", "frames.npz"}
	if r.fromData() {
		data = r.flags
	}
	ask(t, r.dir, "predict . --out now.npy", data...)
	got, want := r.array(t, "now.npy"), r.array(t, "predicted.npy")
	if !slices.Equal(got.Shape, want.Shape) {
		t.Fatalf("it predicts an array of shape %v, and did one of %v", got.Shape, want.Shape)
	}
	for i := range want.Len() {
		agrees := math.Abs(got.Float(i)-want.Float(i)) < 1e-3
		if !agrees {
			t.Errorf("probability %d is %g, and was %g", i, got.Float(i), want.Float(i))
			return
		}
	}
}

func (r storedRun) checkExport(t *testing.T) {
	ask(t, r.dir, "export . --out exported")
	for _, name := range r.lines(t, "exported.txt") {
		if len(r.read(t, filepath.Join("exported", name))) == 0 {
			t.Errorf("the export's %s is empty", name)
		}
	}
}

func (r storedRun) checkResume(t *testing.T) {
	command := "train"
	if r.fromData() {
		command = "ground"
	}
	before := r.steps(t)
	last := 0
	if len(before) > 0 {
		last = int(before[len(before)-1])
	} else { // A repair that trains a new grounder writes no metrics.
		last = r.result(t).Steps
	}
	got := ask(t, r.dir, fmt.Sprint(command, " --resume . --steps ", last+1500), r.flags...)
	if got.Steps <= last {
		t.Errorf("training on from step %d gave %+v", last, got)
	}
	after := r.steps(t)
	if len(after) <= len(before) || !slices.Equal(after[:len(before)], before) {
		t.Errorf("the metrics had the steps %v, and now have %v", before, after)
	}
}

func (r storedRun) steps(t *testing.T) []float64 {
	t.Helper()
	metrics, err := run.ReadMetrics(r.dir)
	if err != nil {
		t.Fatal(err)
	}
	return metrics.Column(run.StepsMetric)
}
