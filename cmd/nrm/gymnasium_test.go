package main

import (
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/nrm/nrm/internal/pytest"
)

// TestGymnasium runs the scripts that need a real Python process.
func TestGymnasium(t *testing.T) {
	python := pytest.Python(t)
	root, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir:  "testdata/gymnasium",
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits},
		Setup: func(env *testscript.Env) error {
			env.Setenv("ADAPTER", `exec:"`+python+`" -B "`+filepath.Join(root, "python", "nrm_gym.py")+`"`)
			env.Setenv("PYTHON", python)
			env.Setenv("PYTHONPATH", filepath.Join(root, "examples", "gymnasium")+string(filepath.ListSeparator)+filepath.Join(root, "envs", "exec", "testdata"))
			return nil
		},
	})
}
