package main

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/nrm/nrm/internal/pytest"
)

// pythonAndRoot also reads the package's files, so that Go's test cache notices a change to one.
func pythonAndRoot(t *testing.T) (python, root string) {
	python = pytest.Python(t)
	root, err := filepath.Abs("../..")
	if err == nil {
		err = filepath.WalkDir(filepath.Join(root, "python"), func(_ string, _ fs.DirEntry, err error) error { return err })
	}
	if err != nil {
		t.Fatal(err)
	}
	return python, root
}

func TestPythonPackage(t *testing.T) {
	python, root := pythonAndRoot(t)
	t.Parallel()
	binary, err := exec.LookPath("nrm")
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command(python, "-m", "unittest", "discover", filepath.Join(root, "python", "tests"))
	cmd.Dir, cmd.Env = t.TempDir(), append(os.Environ(), "NRM_BINARY="+binary, "PYTHONDONTWRITEBYTECODE=1")
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
}

// installs holds the ways to install, as the argument of pip. Git gets the files as they are now, committed or not.
var installs = map[string]string{
	"wheel": `"$PYTHON" -B "$ROOT/python/build_wheel.py" dist; source=$(echo dist/*.whl)`,
	"git": `git init -q repository
		git() { command git -C repository --work-tree="$ROOT" -c user.name=test -c user.email=test@example.com -c commit.gpgsign=false "$@"; }
		git add -A; git commit -q --no-verify -m test; source=git+file://$PWD/repository`,
}

// The environment borrows Gymnasium and pip from the Python at hand, so that nothing is downloaded.
const installAndRun = `
"$PYTHON" -m venv --without-pip env
"$PYTHON" -c 'import site; print(*site.getsitepackages(), sep="\n")' > "$(echo env/lib/python*/site-packages)/borrowed.pth"
env/bin/python -m pip install -q --no-index --no-cache-dir --disable-pip-version-check "$source"
export PATH=/usr/bin:/bin
env/bin/python example.py > printed
export PATH=$PWD/env/bin:$PATH
nrm version --json >> printed
nrm check-env "exec:nrm-gym '$ROOT/examples/gymnasium/courier.py:Courier'" --steps 100
`

func TestInstalledPackageRunsTheReadme(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("is a shell script")
	}
	python, root := pythonAndRoot(t)
	t.Parallel()
	example := regexp.MustCompile("(?s)```python\n(.*?)```").FindStringSubmatch(readPage(t, root, "README.md"))[1]
	if lines := strings.Count(strings.ReplaceAll(example, "\n\n", "\n"), "\n"); lines > 10 {
		t.Errorf("the example has %d lines", lines)
	}
	for name, install := range installs {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			cmd := exec.Command("bash", "-euxc", install+installAndRun)
			cmd.Dir, cmd.Env = t.TempDir(), append(os.Environ(), "PYTHON="+python, "ROOT="+root, "NRM_BINARY=", "PYTHONPATH=")
			if err := os.WriteFile(filepath.Join(cmd.Dir, "example.py"), []byte(example), 0o666); err != nil {
				t.Fatal(err)
			}
			if output, err := cmd.CombinedOutput(); err != nil {
				t.Fatalf("%v\n%s", err, output)
			}
			if printed := readPage(t, cmd.Dir, "printed"); !regexp.MustCompile(`^1\n(1|0\.9[5-9]\d*) [0-3] corner\n.*"simd":true`).MatchString(printed) {
				t.Errorf("it printed\n%s", printed)
			}
		})
	}
}
