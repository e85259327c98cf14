package run

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/nrm/nrm/agents"
	"github.com/nrm/nrm/internal/safefile"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// prepared returns a small run, changed by some keys in JSON.
func prepared(changes string) *Run {
	keys := Keys{}
	for _, text := range []string{`{"task": "paper7", "world": "paper", "envs": 16, "steps": 2500}`, "{" + changes + "}"} {
		if err := json.Unmarshal([]byte(text), &keys); err != nil {
			panic(err)
		}
	}
	return must(Prepare(context.Background(), must(keys.Request())))
}

func created(t testing.TB, changes string) *Run {
	r := prepared(changes)
	check(t, r.Create(filepath.Join(t.TempDir(), "run")))
	check(t, r.Unlock())
	return r
}

// trainIn trains the run in a folder as a new process would, for at most some rounds or, given 0, to its end.
func trainIn(dir string, rounds int) (Result, error) {
	r, err := Open(dir)
	if err != nil {
		return Result{}, err
	}
	if err := r.Lock(); err != nil {
		return Result{}, err
	}
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	result, err := r.Train(ctx, time.Hour, func(Sample) {
		if rounds--; rounds == 0 {
			stop()
		}
	})
	return result, errors.Join(err, r.Unlock())
}

// assertSame demands that two finished runs differ in nothing but time, and the steps that resuming plays again.
func assertSame(t *testing.T, got, want *Run) {
	t.Helper()
	if !bytes.Equal(must(os.ReadFile(got.Path(CheckpointFile))), must(os.ReadFile(want.Path(CheckpointFile)))) {
		t.Error("the checkpoints differ")
	}
	a, b := must(ReadResult(got.Dir)), must(ReadResult(want.Dir))
	if a.Seconds, a.EnvSteps = b.Seconds, b.EnvSteps; !reflect.DeepEqual(a, b) {
		t.Errorf("result %+v, want %+v", a, b)
	}
	gotMetrics, wantMetrics := must(ReadMetrics(got.Dir)), must(ReadMetrics(want.Dir))
	for _, name := range wantMetrics.Names {
		same := func(a, b float64) bool { return a == b || math.IsNaN(a) && math.IsNaN(b) }
		if name != "time/time_elapsed" && name != "time/fps" && !slices.EqualFunc(gotMetrics.Column(name), wantMetrics.Column(name), same) {
			t.Errorf("%s is %v, want %v", name, gotMetrics.Column(name), wantMetrics.Column(name))
		}
	}
	if !slices.IsSorted(gotMetrics.Column("time/time_elapsed")) {
		t.Error("time runs backwards")
	}
}

func TestResumeIsExact(t *testing.T) {
	cases := []string{
		`"algo": "a2c", "steps": 1000`,
		`"task": ["figure13", "paper3"], "world": "wilds"`,
		`"task": "paper1", "until": 0.9, "steps": 30000`,
		`"task": "shapes", "world": "", "obs": "coords", "steps": 1000`,
	}
	for _, kind := range agents.Kinds() {
		cases = append(cases, `"obs": "coords", "agent": "`+kind+`"`)
	}
	if testing.Short() {
		cases = []string{`"obs": "coords"`}
	}
	for _, changes := range cases {
		t.Run(changes, func(t *testing.T) {
			t.Parallel()
			whole, broken := created(t, changes), created(t, changes)
			must(trainIn(whole.Dir, 0))
			pauses := 0
			for rounds := 1; ; rounds, pauses = 2*rounds, pauses+1 {
				if _, err := trainIn(broken.Dir, rounds); !errors.Is(err, context.Canceled) {
					check(t, err)
					break
				}
			}
			if pauses == 0 {
				t.Fatal("the run was never stopped")
			}
			assertSame(t, broken, whole)
		})
	}
}

func TestResumeAfterACrash(t *testing.T) {
	const changes = `"obs": "coords"`
	whole, r := created(t, changes), created(t, changes)
	must(trainIn(whole.Dir, 0))
	_, _ = trainIn(r.Dir, 2)
	early := must(os.ReadFile(r.Path(CheckpointFile)))
	_, _ = trainIn(r.Dir, 3)

	// The metrics are ahead of the checkpoint and end in half a row, and a draft was never finished.
	check(t, os.WriteFile(r.Path(CheckpointFile), early, 0o666))
	check(t, os.WriteFile(r.Path(MetricsFile), append(must(os.ReadFile(r.Path(MetricsFile))), "17,0."...), 0o666))
	check(t, os.WriteFile(safefile.Draft(r.Path(CheckpointFile)), early[:99], 0o666))
	must(trainIn(r.Dir, 0))
	assertSame(t, r, whole)
	if drafts := must(filepath.Glob(safefile.Draft(r.Path("*")))); len(drafts) > 0 {
		t.Errorf("%v is left", drafts)
	}

	for _, lost := range [][]string{{ResultFile}, {ResultFile, CheckpointFile}} {
		for _, file := range lost {
			check(t, os.Remove(r.Path(file)))
		}
		must(trainIn(r.Dir, 0))
		assertSame(t, r, whole)
	}
	check(t, os.WriteFile(r.Path(ResultFile), []byte(`{"solved": tr`), 0o666))
	must(trainIn(r.Dir, 0))
	assertSame(t, r, whole)
}

func TestFinishedRun(t *testing.T) {
	r := created(t, `"obs": "coords"`)
	first := must(trainIn(r.Dir, 0))
	before := must(os.Stat(r.Path(CheckpointFile)))
	if again := must(trainIn(r.Dir, 0)); !reflect.DeepEqual(again, first) || !os.SameFile(before, must(os.Stat(r.Path(CheckpointFile)))) {
		t.Error("resuming a finished run changed it")
	}

	check(t, r.Lock())
	check(t, r.SetStop(t.Context(), 4000, 0, ""))
	ctx, stop := context.WithCancel(t.Context())
	if _, err := r.Train(ctx, time.Hour, func(Sample) { stop() }); !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
	check(t, r.Unlock())
	if _, err := ReadResult(r.Dir); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a run with a new cap still has a result (%v)", err)
	}
	longer := created(t, `"obs": "coords", "steps": 4000`)
	must(trainIn(r.Dir, 0))
	must(trainIn(longer.Dir, 0))
	assertSame(t, r, longer)
}

func TestOneWriter(t *testing.T) {
	r := created(t, "")
	check(t, r.Lock())
	if _, err := trainIn(r.Dir, 0); !errors.Is(err, ErrBusy) {
		t.Errorf("a second writer got %v", err)
	}
	other := prepared(`"seed": 9`)
	if err := other.CreateOrResume(t.Context(), r.Dir, false); !errors.Is(err, ErrBusy) {
		t.Errorf("a second writer got %v", err)
	}
	waited := make(chan error)
	go func() { waited <- other.CreateOrResume(t.Context(), r.Dir, true) }()
	check(t, r.Unlock())
	check(t, errors.Join(<-waited, other.Unlock()))
	if other.Settings.Seed != r.Settings.Seed {
		t.Error("the stored run did not take the prepared one's place")
	}
}

func TestCreate(t *testing.T) {
	for file, want := range map[string]string{
		lockFile: "", safefile.Draft(ManifestFile): "", "notes.txt": "is not empty", ManifestFile: "already holds a run",
	} {
		dir, r := t.TempDir(), prepared("")
		check(t, os.WriteFile(filepath.Join(dir, file), []byte("mine"), 0o666))
		err := r.Create(dir)
		if want == "" {
			check(t, err)
			check(t, r.Unlock())
		} else if err == nil || !strings.Contains(err.Error(), want) || len(must(os.ReadDir(dir))) != 1 {
			t.Errorf("with %s there: %v, and the folder has %v", file, err, must(os.ReadDir(dir)))
		}
	}

	parent := t.TempDir()
	for _, want := range []string{"F-gem-F-door-nrm-s0", "F-gem-F-door-nrm-s0-2"} {
		r := prepared(`"task": "F(gem & F door)"`)
		check(t, r.CreateUnder(parent))
		if check(t, r.Unlock()); r.Dir != filepath.Join(parent, want) {
			t.Errorf("folder %s, want %s", r.Dir, want)
		}
	}
}

func TestMetricsOfAnotherVersion(t *testing.T) {
	r := created(t, "")
	old := "gone/metric,time/total_timesteps,rollout/ep_rew_mean,time/time_elapsed\n1,100,-2.5,3\n1,200,7,4\n1,300,8,5\n"
	check(t, os.WriteFile(r.Path(MetricsFile), []byte(old), 0o666))
	log, seconds, err := r.openMetrics(200)
	check(t, err)
	check(t, log.close())
	m := must(ReadMetrics(r.Dir))
	if seconds != 4 || !slices.Equal(m.Column(ReturnMetric), []float64{-2.5, 7}) || !math.IsNaN(m.Column(SuccessMetric)[0]) {
		t.Errorf("kept %v after %g s", m, seconds)
	}
}

func TestMetricsSavedFromASpreadsheet(t *testing.T) {
	const changes = `"obs": "coords"`
	whole := created(t, changes)
	must(trainIn(whole.Dir, 0))
	semicolons := strings.NewReplacer(",", ";", ".", ",", "\n", "\r\n").Replace
	for name, save := range map[string]func(string) string{
		"mark":           func(text string) string { return "\ufeff" + strings.TrimSpace(text) },
		"decimal commas": semicolons,
		"UTF-16": func(text string) string {
			return must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(text, ",", "\t")))
		},
		"sorted, with notes": func(text string) string {
			lines := strings.Split(strings.TrimSpace(text), "\n")
			slices.Reverse(lines[1:])
			return "my notes," + strings.Join(lines, "\n\"look, here\",") + "\n"
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := created(t, changes)
			_, _ = trainIn(r.Dir, 3)
			saved := save(string(must(os.ReadFile(r.Path(MetricsFile)))))
			check(t, os.WriteFile(r.Path(MetricsFile), []byte(saved), 0o666))
			must(trainIn(r.Dir, 0))
			assertSame(t, r, whole)
			const note = "look, here"
			if now := string(must(os.ReadFile(r.Path(MetricsFile)))); strings.Count(now, note) != strings.Count(saved, note) {
				t.Errorf("notes are lost:\n%s", now)
			}
		})
	}
}

func TestUnreadableMetricsAreLeftAlone(t *testing.T) {
	r := created(t, `"obs": "coords"`)
	_, _ = trainIn(r.Dir, 2)
	for text, want := range map[string]string{"steps,success\n1,2\n": "no header", StepsMetric + "\n1\nAverage\n2\n": "metrics.csv:3: "} {
		check(t, os.WriteFile(r.Path(MetricsFile), []byte(text), 0o666))
		if _, err := trainIn(r.Dir, 0); err == nil || !strings.Contains(err.Error(), want) || string(must(os.ReadFile(r.Path(MetricsFile)))) != text {
			t.Errorf("%q gave %v, or was changed", text, err)
		}
	}
}

func BenchmarkCheckpoint(b *testing.B) {
	r := created(b, `"task": "figure13", "world": "wilds", "envs": 64, "steps": 50000`)
	must(trainIn(r.Dir, 0))
	source := must(r.Source())
	trainer := must(r.trainer(context.Background(), source))
	log, _, err := r.openMetrics(trainer.Agent().Steps)
	check(b, err)
	b.Run("save", func(b *testing.B) {
		for b.Loop() {
			check(b, r.save(trainer, log))
		}
	})
	b.Run("resume", func(b *testing.B) {
		for b.Loop() {
			check(b, must(r.trainer(context.Background(), source)).Close())
		}
	})
	check(b, errors.Join(trainer.Close(), log.close()))
}
