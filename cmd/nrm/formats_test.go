package main

import (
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

func ask(t *testing.T, dir, command string) (a answer) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "nrm", strings.Fields(command+" --json")...)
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

// TestStoredRuns opens a run of each kind that a release wrote. Beside each is eval.json, which is
// what that release printed for `nrm eval RUN --episodes 200 --json`. Most runs stopped far from
// their goal, so that their figures depend on every weight.
func TestStoredRuns(t *testing.T) {
	t.Parallel()
	all, _ := filepath.Glob("testdata/formats/*/runs/*")
	if len(all) == 0 {
		t.Fatal("no runs are stored")
	}
	for _, stored := range all {
		t.Run(filepath.Base(stored), func(t *testing.T) {
			if testing.Short() && !slices.Contains([]string{"nrm", "flnrm", "lstm", "qrm", "bears"}, filepath.Base(stored)) {
				t.Skip("another kind runs the same goroutines")
			}
			t.Parallel()
			dir := t.TempDir()
			var want answer
			data, err := os.ReadFile(filepath.Join(stored, "eval.json"))
			if err = errors.Join(err, json.Unmarshal(data, &want), os.CopyFS(dir, os.DirFS(stored))); err != nil {
				t.Fatal(err)
			}
			// Another CPU rounds differently, which may change an episode or two.
			got := ask(t, dir, "eval . --episodes 200")
			if math.Abs(got.Success-want.Success) > 0.011 || math.Abs(got.MeanReturn-want.MeanReturn) > 2 ||
				math.Abs(got.MeanSteps-want.MeanSteps) > 0.3 || math.Abs(got.RewardAccuracy-want.RewardAccuracy) > 0.011 {
				t.Errorf("it evaluates to %+v, and did to %+v", got, want)
			}
			if result, err := run.ReadResult(dir); err == nil && result.Diagnosis != nil {
				if got := ask(t, dir, "diagnose ."); math.Abs(got.Accuracy-result.Accuracy) > 0.011 {
					t.Errorf("the grounder's accuracy is %g, and was %g", got.Accuracy, result.Accuracy)
				}
			}
			before := storedSteps(t, dir)
			last := int(before[len(before)-1])
			if got := ask(t, dir, fmt.Sprint("train --resume . --steps ", last+1500)); got.Steps <= last {
				t.Errorf("training on from step %d gave %+v", last, got)
			}
			if after := storedSteps(t, dir); len(after) <= len(before) || !slices.Equal(after[:len(before)], before) {
				t.Errorf("the metrics had the steps %v, and now have %v", before, after)
			}
		})
	}
}

func storedSteps(t *testing.T, dir string) []float64 {
	t.Helper()
	metrics, err := run.ReadMetrics(dir)
	if err != nil {
		t.Fatal(err)
	}
	return metrics.Column(run.StepsMetric)
}
