package sweep

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// TestMain makes this binary a worker, which crashes on the seed 13 if it is told to.
func TestMain(m *testing.M) {
	if mode := os.Args[len(os.Args)-1]; mode == "work" || mode == "crash" {
		var read bytes.Buffer
		var j job
		if _ = json.NewDecoder(io.TeeReader(os.Stdin, &read)).Decode(&j); mode == "crash" && j.Keys.Text("seed") == "13" {
			panic("unlucky")
		}
		_ = Work(context.Background(), io.MultiReader(&read, os.Stdin), os.Stdout)
		return
	}
	m.Run()
}

const tiny = "task = 'paper3'\nworld = 'paper'\nobs = 'coords'\nagent = 'oracle'\nsteps = 1\n"

func settled(t *testing.T, dir, text string) *Sweep {
	t.Helper()
	s := expand(t, text)
	if err := s.Settle(t.Context(), dir, false); err != nil {
		t.Fatal(err)
	}
	return s
}

func train(t *testing.T, s *Sweep, mode string, want Tally) {
	t.Helper()
	got, err := s.Train(t.Context(), Options{Worker: []string{os.Args[0], mode}, Jobs: 1, Report: func(Tally, *Ended) {}})
	if err != nil || got != want {
		t.Fatalf("got %+v and %v, want %+v", got, err, want)
	}
}

func TestACrashEndsOneRun(t *testing.T) {
	s := settled(t, t.TempDir(), tiny+"seed = [13, 14]")
	train(t, s, "crash", Tally{Runs: 2, Finished: 1, Failed: 1})
	if state, reason := s.State(s.Runs[0]); state != Failed || !strings.Contains(reason, "panic: unlucky") {
		t.Errorf("the run is %s: %s", state, reason)
	}
	train(t, s, "work", Tally{Runs: 2, Finished: 2, Skipped: 1})
	if notes, _ := os.ReadDir(filepath.Join(s.Dir, failuresDir)); len(notes) > 0 {
		t.Errorf("%v is left", notes)
	}
}

func TestAManifestKeepsItsDefaultsButChoosesNoWorld(t *testing.T) {
	s := settled(t, t.TempDir(), tiny)
	s.Runs[0].Keys["hidden"], s.Runs[0].Keys["world"] = []byte("9"), []byte(`"exec:false"`)
	text, _ := json.Marshal(s)
	write(t, filepath.Join(s.Dir, ManifestFile), string(text))
	if keys := settled(t, s.Dir, tiny).Runs[0].Keys; keys.Text("hidden") != "9" || keys.Text("world") != "paper" {
		t.Errorf("the run has %s", keys.Essence())
	}
}
