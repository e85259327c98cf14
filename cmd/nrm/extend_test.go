package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/nrm/nrm/internal/app/run"
	"github.com/nrm/nrm/internal/app/sweep"
)

// The example's go.work makes nrm a main module there too, so its packages come from the build cache.
func TestAnotherModuleAddsItsOwnParts(t *testing.T) {
	if testing.Short() {
		t.Skip("builds a program")
	}
	t.Parallel()
	const example = "../../examples/extend"
	dir := t.TempDir()
	program := filepath.Join(dir, "extend.exe")
	// Reading the example makes the test cache notice a change to it.
	if err := os.CopyFS(dir, os.DirFS(example)); err != nil {
		t.Fatal(err)
	}
	command := func(dir, name string, args ...string) string {
		t.Helper()
		cmd := exec.CommandContext(t.Context(), name, args...)
		cmd.Dir = dir
		output, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%s: %v\n%s", cmd, err, output)
		}
		return string(output)
	}
	// result returns that of a run which has learned, and which the callback has ended.
	result := func(folder string) run.Result {
		t.Helper()
		r, err := run.ReadResult(filepath.Join(dir, folder))
		if err != nil || r.Success < 0.95 || r.Steps > 900_000 || r.Verdict != "grounded" {
			t.Fatalf("%s: %+v, %+v (%v)", folder, r, r.Diagnosis, err)
		}
		r.Seconds, r.EnvSteps = 0, 0
		return r
	}
	command(example, "go", "build", "-trimpath", "-o", program)

	command(dir, program, strings.Fields("train F(key&F(door)) --world hall --agent argmax --network linear --loss sharpened --callback fitted --steps 1000000 --out flags")...)
	command(dir, program, "train", "--config", "settings.toml", "--out", "config")
	want := result("flags")
	if !reflect.DeepEqual(result("config"), want) {
		t.Error("the settings file gives another run than the flags")
	}
	command(dir, program, "eval", "flags")

	command(dir, program, "sweep", "sweep.toml", "--out", "sweep")
	s, err := sweep.Open(filepath.Join(dir, "sweep"))
	if err != nil {
		t.Fatal(err)
	}
	// The network and the loss each change what the grounder learns, so neither was passed over for a default.
	risks := map[string]float64{}
	for _, r := range s.Runs {
		risks[r.Keys.Text("agent")+" "+r.Keys.Text("network")+" "+r.Keys.Text("loss")] = result(filepath.Join("sweep", r.Name)).Concept
	}
	if risk := want.Concept; risks["argmax linear sharpened"] != risk || risks["argmax patches sharpened"] == risk || risks["argmax linear likelihood"] == risk {
		t.Errorf("the sweep's grounders have the risks %v, and that of the flags %v", risks, risk)
	}
	// So does the agent, where the rewards do not settle its belief.
	for _, agent := range []string{"nrm", "argmax"} {
		command(dir, program, "train", "--config", "settings.toml", "--agent", agent, "--without", "correction", "--steps", "4000", "--out", agent)
		r, err := run.ReadResult(filepath.Join(dir, agent))
		if err != nil {
			t.Fatal(err)
		}
		risks[agent] = r.Concept
	}
	if risks["nrm"] == risks["argmax"] {
		t.Error("the agent trains as the default one does")
	}
	if table := command(dir, program, "report", "sweep"); !strings.Contains(table, "sharpened") {
		t.Errorf("the report lacks the loss:\n%s", table)
	}

	_, err = run.Open(filepath.Join(dir, "flags"))
	if err == nil || !strings.Contains(err.Error(), `only another program registers: unknown agent "argmax"`) {
		t.Errorf("a program without those parts says: %v", err)
	}
}
