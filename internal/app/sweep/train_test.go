package sweep

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"image"
	"image/png"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/internal/app/run"
)

// TestMain makes this binary a worker, which can be told to die of SIGTERM, to hang, or to crash on the seed 13.
func TestMain(m *testing.M) {
	switch os.Args[len(os.Args)-1] {
	case "terminated":
		self, _ := os.FindProcess(os.Getpid())
		_ = self.Signal(syscall.SIGTERM)
		fallthrough
	case "stuck":
		time.Sleep(time.Minute)
	}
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

func inFolder(t *testing.T, dir, text string) *Sweep {
	t.Helper()
	s := expand(t, text)
	if err := s.UseFolder(t.Context(), dir, false); err != nil {
		t.Fatal(err)
	}
	return s
}

func train(t *testing.T, s *Sweep, mode string, want Counts) {
	t.Helper()
	got, err := s.Train(t.Context(), Options{Worker: []string{os.Args[0], mode}, Jobs: 1, Report: func(Counts, *Ended) {}})
	if err != nil || got != want {
		t.Fatalf("got %+v and %v, want %+v", got, err, want)
	}
}

func TestACrashEndsOneRun(t *testing.T) {
	s := inFolder(t, t.TempDir(), tiny+"seed = [13, 14]")
	train(t, s, "crash", Counts{Runs: 2, Finished: 1, Failed: 1})
	if state, reason := s.State(s.Runs[0]); state != Failed || !strings.Contains(reason, "panic: unlucky") {
		t.Errorf("the run is %s: %s", state, reason)
	}
	train(t, s, "work", Counts{Runs: 2, Finished: 2, Skipped: 1})
	if notes, _ := os.ReadDir(filepath.Join(s.Dir, failuresDir)); len(notes) > 0 {
		t.Errorf("%v is left", notes)
	}
}

func TestAManifestKeepsItsDefaultsButChoosesNoWorld(t *testing.T) {
	s := inFolder(t, t.TempDir(), tiny)
	s.Runs[0].Keys["hidden"], s.Runs[0].Keys["world"] = []byte("9"), []byte(`"exec:false"`)
	text, _ := json.Marshal(s)
	write(t, filepath.Join(s.Dir, ManifestFile), string(text))
	if keys := inFolder(t, s.Dir, tiny).Runs[0].Keys; keys.Text("hidden") != "9" || keys.Text("world") != "paper" {
		t.Errorf("the run has %s", keys.Essence())
	}
}

func TestAFolderKeepsTheDefaultRewardThatItBeganWith(t *testing.T) {
	// Commit 6b24386 gave this run the same name whether or not it spelled out the distance reward.
	const name = "paper1-nrm-r1-38e65960e190"
	for _, reward := range []string{"", "\nreward = 'distance'"} {
		dir := t.TempDir()
		write(t, filepath.Join(dir, ManifestFile), `{"format": 1, "runs": [{"name": "`+name+`"}]}`)
		for range 2 {
			s := inFolder(t, dir, "task = 'paper1'\nsteps = 1000"+reward)
			if s.Runs[0].Name != name || s.DefaultReward != automaton.Distance {
				t.Errorf("with %q the run is %s, and the default is %s", reward, s.Runs[0].Name, s.DefaultReward)
			}
		}
	}

	old := t.TempDir()
	write(t, filepath.Join(old, ManifestFile), `{"format": 1, "runs": [{"name": "other"}]}`)
	for dir, want := range map[string]automaton.Reward{old: automaton.Distance, t.TempDir(): automaton.Progress} {
		if s := inFolder(t, dir, tiny+"reward = ['progress', 'distance']"); len(s.Runs) != 2 {
			t.Errorf("two rewards make %d runs", len(s.Runs))
		}
		s := inFolder(t, dir, tiny)
		train(t, s, "work", Counts{Runs: 1, Finished: 1})
		if r, err := run.Open(s.Path(s.Runs[0])); err != nil || r.Reward != want {
			t.Errorf("the run does not have the %s reward: %v", want, err)
		}
	}
}

func TestAStoppedRunHasNotFailed(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("it has no SIGTERM")
	}
	for mode, wait := range map[string]time.Duration{"terminated": time.Minute, "stuck": 100 * time.Millisecond} {
		s := inFolder(t, t.TempDir(), tiny)
		ctx, cancel := context.WithTimeout(t.Context(), wait)
		began := time.Now()
		got, err := s.Train(ctx, Options{Worker: []string{os.Args[0], mode}, Jobs: 1, Report: func(Counts, *Ended) {}})
		cancel()
		if state, _ := s.State(s.Runs[0]); !errors.Is(err, context.Canceled) || got.Failed > 0 || state != Missing || time.Since(began) > 10*time.Second {
			t.Errorf("a %s worker gave %+v and %v after %v, and its run is %s", mode, got, err, time.Since(began), state)
		}
	}
}

func TestARunIsOutdatedWhenAnInputChanges(t *testing.T) {
	dir := t.TempDir()
	draw := func(name string, width, height int, grey uint8) {
		picture, file := image.NewGray(image.Rect(0, 0, width, height)), bytes.Buffer{}
		picture.Pix[0] = grey
		if err := png.Encode(&file, picture); err != nil {
			t.Fatal(err)
		}
		write(t, filepath.Join(dir, name), file.String())
	}
	const common = "task = 'F gem'\nworld = 'world.toml'\nsteps = 1\nenvs = 16\nhidden = 8\n"
	write(t, filepath.Join(dir, "world.toml"), "grid = '@.g'\ncell = 4\nhorizon = 5\nlegend = {g = 'gem'}\nlooks = {gem = ['gem.png']}")
	draw("gem.png", 4, 4, 1)
	draw("labels/gem/1.png", 12, 4, 1)
	open := func(name, text string, drop bool) (*Sweep, error) {
		s, err := Expand(write(t, filepath.Join(dir, name+".toml"), common+text))
		if err != nil {
			t.Fatal(err)
		}
		return s, s.UseFolder(t.Context(), filepath.Join(dir, "out", name), drop)
	}
	makeDonor := func(seed string) {
		s, err := open("donor"+seed, "seed = "+seed, false)
		train(t, s, "work", Counts{Runs: 1, Finished: 1})
		if err := errors.Join(err, os.RemoveAll(filepath.Join(dir, "donor")), os.Rename(s.Path(s.Runs[0]), filepath.Join(dir, "donor"))); err != nil {
			t.Fatal(err)
		}
	}
	makeDonor("1")
	for _, c := range []struct {
		input, keys string
		change      func()
	}{
		{"sprites", "", func() { draw("gem.png", 4, 4, 200) }},
		{"images", "mitigate = 'labels'\nlabel_dir = 'labels'", func() { draw("labels/gem/1.png", 12, 4, 200) }},
		{"grounder", "grounder = 'donor'", func() { makeDonor("2") }},
	} {
		for _, want := range []Counts{{Runs: 1, Finished: 1}, {Runs: 1, Finished: 1, Skipped: 1}} {
			s, err := open(c.input, c.keys, false)
			if err != nil {
				t.Fatal(err)
			}
			train(t, s, "work", want)
		}
		c.change()
		if _, err := open(c.input, c.keys, false); err == nil || !strings.Contains(err.Error(), "a change to the "+c.input) {
			t.Errorf("after a change to the %s: %v", c.input, err)
		}
		s, err := open(c.input, c.keys, true)
		train(t, s, "work", Counts{Runs: 1, Finished: 1})
		if _, lost := run.ReadResult(filepath.Join(s.Dir, droppedDir, s.Runs[0].Name+"-1")); err != nil || lost != nil {
			t.Errorf("dropping gave %v, and the old run %v", err, lost)
		}
	}
}
