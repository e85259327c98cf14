package exec

import (
	"bytes"
	"os"
	osexec "os/exec"
	"testing"

	"github.com/nrm/nrm/internal/pytest"
)

// The example redraws only the cells that a step touches, so it is held to MiniGrid's own frames, rewards and ends.
func TestDoorKeyShowsWhatMiniGridRenders(t *testing.T) {
	t.Parallel()
	script := osexec.Command(pytest.Python(t), "-B", "testdata/doorkey_frames.py")
	script.Env = append(os.Environ(), "PYTHONPATH=../../examples/gymnasium"+string(os.PathListSeparator)+os.Getenv("PYTHONPATH"))
	said, err := script.CombinedOutput()
	if bytes.Contains(said, []byte("No module named 'minigrid'")) {
		t.Skip("needs MiniGrid")
	}
	if err != nil {
		t.Errorf("%v: %s", err, said)
	}
}
