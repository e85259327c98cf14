package offline

import (
	"bytes"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/nrm/nrm/agents"
	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/internal/npy"
)

func TestARecordingHoldsNoFramesInMemory(t *testing.T) {
	const frames = 500
	spec := envs.Spec{Height: 128, Width: 128, Channels: 3, Patch: 8}
	spool, err := os.Create(filepath.Join(t.TempDir(), "spool"))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = spool.Close() }()
	recording, err := NewRecording(spec, []string{"a", "empty"}, spool)
	if err != nil {
		t.Fatal(err)
	}

	var file bytes.Buffer
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	moment := &agents.Moment{Move: envs.Move{Obs: make([]byte, spec.Size())}}
	for step := range frames + 1 {
		moment.Step, moment.Move.Obs[0] = step, byte(step)
		recording.Add(moment)
	}
	if err := recording.Write(&file); err != nil {
		t.Fatal(err)
	}
	runtime.ReadMemStats(&after)
	if allocated := int(after.TotalAlloc - before.TotalAlloc); allocated > frames*spec.Size()/4 {
		t.Errorf("it allocated %d bytes for frames of %d", allocated, frames*spec.Size())
	}

	archive, err := npy.Open(bytes.NewReader(file.Bytes()), int64(file.Len()))
	if err != nil {
		t.Fatal(err)
	}
	read, err := archive.Read(framesKey)
	if err != nil || read.Describe() != "(500, 128, 128, 3)" {
		t.Fatalf("the frames cannot be read back with their shape: %v", err)
	}
	for i := range frames {
		if got := read.Data()[i*spec.Size()]; got != byte(i+1) {
			t.Fatalf("frame %d starts with %d", i, got)
		}
	}
}
