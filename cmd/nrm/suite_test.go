package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"
)

// TestSuiteTable trains briefly in one environment of the suite, beside one whose package cannot be imported.
func TestSuiteTable(t *testing.T) {
	python, root := pythonAndRoot(t)
	t.Parallel()
	binary, err := exec.LookPath("nrm")
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "minigrid.py"), []byte("import a_package_that_is_missing\n"), 0o666); err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command(python, "-B", filepath.Join(root, "bench", "suite", "table.py"), "--quick", "--nrm", binary, "--steps", "2000",
		"Crossing", "unlock", "--", "--encoder", "frozen", "--eval-every", "-1")
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "PYTHONPATH="+dir)
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	for _, want := range []string{
		`\| Crossing \| .nrm --encoder frozen --eval-every -1. \| 0.95, 150k \| 0 of 1 \| 0\.\d+ \| [12] \| \d+ \| \d+ \| 1 \w+ \|`,
		`Skipped unlock .*a_package_that_is_missing`,
	} {
		if !regexp.MustCompile(want).Match(output) {
			t.Errorf("nothing matches %s in\n%s", want, output)
		}
	}
}
