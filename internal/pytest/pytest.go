// Package pytest finds the Python that tests of the Gymnasium adapter, the Python package and ONNX run.
package pytest

import (
	"cmp"
	"os"
	"os/exec"
	"sync"
	"testing"
)

func python() string { return cmp.Or(os.Getenv("NRM_PYTHON"), "python3") }

func importer(module string) func() error {
	return sync.OnceValue(func() error { return exec.Command(python(), "-c", "import "+module).Run() })
}

var importGymnasium, importONNXRuntime = importer("gymnasium"), importer("onnxruntime")

// Python returns $NRM_PYTHON, or else python3. If that lacks Gymnasium it skips the test, or fails it where $CI is set.
// With -short it always skips.
func Python(t testing.TB) string {
	t.Helper()
	return with(t, "gymnasium", importGymnasium)
}

// ONNXRuntime is Python for a test that needs ONNX Runtime.
func ONNXRuntime(t testing.TB) string {
	t.Helper()
	return with(t, "onnxruntime", importONNXRuntime)
}

func with(t testing.TB, module string, importIt func() error) string {
	t.Helper()
	if testing.Short() {
		t.Skip("starts Python")
	}
	if err := importIt(); err != nil {
		stop := t.Skipf
		if os.Getenv("CI") != "" {
			stop = t.Fatalf
		}
		stop("%s cannot import %s (%v): set NRM_PYTHON to a Python that can", python(), module, err)
	}
	return python()
}
