package main

import (
	"archive/zip"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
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

	checkRegisteredAid(t, dir, func(args string) { command(dir, program, strings.Fields(args)...) })

	_, err = run.Open(filepath.Join(dir, "flags"))
	if err == nil || !strings.Contains(err.Error(), `only another program registers: unknown agent "argmax"`) {
		t.Errorf("a program without those parts says: %v", err)
	}
}

// checkRegisteredAid tries the example's aid in --without, in a sweep and across a resume.
func checkRegisteredAid(t *testing.T, dir string, extend func(args string)) {
	t.Helper()
	policy := func(folder string) string {
		t.Helper()
		checkpoint, err := zip.OpenReader(filepath.Join(dir, folder, run.CheckpointFile))
		if err != nil {
			t.Fatal(err)
		}
		defer func() { _ = checkpoint.Close() }()
		weights, err := fs.ReadFile(checkpoint, "policy.bin")
		if err != nil {
			t.Fatal(err)
		}
		return string(weights)
	}
	const train = "train F(key&F(door)) --world hall "
	extend(train + "--without teacher --steps 6000 --out with")
	extend(train + "--without teacher,warm-up --steps 6000 --out without")
	extend(train + "--without teacher --steps 2500 --out resumed")
	extend("train --resume resumed --steps 6000")
	if policy("with") == policy("without") {
		t.Error("the aid changes nothing")
	}
	if policy("resumed") != policy("with") {
		t.Error("a resumed run has another policy, so the aid's state was lost")
	}

	const grid = `task = "F(key & F door)"
world = "hall"
steps = 6000
seed = 0
without = [["teacher"], ["teacher", "warm-up"]]`
	if err := os.WriteFile(filepath.Join(dir, "aid.toml"), []byte(grid), 0o666); err != nil {
		t.Fatal(err)
	}
	extend("sweep aid.toml --out aid")
	s, err := sweep.Open(filepath.Join(dir, "aid"))
	if err != nil {
		t.Fatal(err)
	}
	var swept []string
	for _, r := range s.Runs {
		swept = append(swept, policy(filepath.Join("aid", r.Name)))
	}
	if !slices.Equal(swept, []string{policy("with"), policy("without")}) {
		t.Error("the sweep's runs are not those of the flags")
	}

	stored, err := run.Open(filepath.Join(dir, "with"))
	if err == nil {
		_, err = stored.Agent()
	}
	if err == nil || !strings.Contains(err.Error(), `unknown aid "warm-up"`) {
		t.Errorf("a program without the aid says: %v", err)
	}
}
