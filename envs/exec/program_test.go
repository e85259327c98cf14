//go:build unix

package exec

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	. "github.com/nrm/nrm/envs"
	. "github.com/nrm/nrm/envs/internal/envtest"
)

const (
	tellsSymbols = `echo '{"protocol":"nrm-env","version":1,"shape":[2],"actions":2,"horizon":5,"symbols":["a"]}'; `
	paysRewards  = `echo '{"protocol":"nrm-env","version":1,"shape":[2],"actions":2,"horizon":5}'; `
	showsAFloat  = `echo '{"protocol":"nrm-env","version":2,"floats":1,"controls":2,"horizon":5}'; `
	// resets answers a reset and waits for a step.
	resets = `read r || exit; printf '{"bytes":2}\nxy'; read r; `
)

func TestPrograms(t *testing.T) {
	t.Parallel()
	steps := func(reply string) string { return resets + `printf '` + reply + `'; read r` }
	for _, c := range []struct{ command, want string }{
		{tellsSymbols + steps(`{"bytes":2,"symbols":["a"]}\nxy`), "[100] success"},
		{tellsSymbols + steps(`{"bytes":2,"symbols":[null],"terminated":[true]}\r\nxy`), "[0] stopped"},
		{paysRewards + steps(`{"bytes":2,"rewards":[100.00001]}\n\n\n`), "[100.00001] success"},

		{" ", "needs a command"},
		{"echo no licence >&2; exit 7", `awaiting its greeting: it ended (exit status 7) after saying "no licence"`},
		{"echo Welcome; " + tellsSymbols, `its greeting is not a line of JSON: "Welcome"`},
		{"echo {}", `lacks "protocol"`},
		{strings.Replace(tellsSymbols, `"version":1`, `"version":4`, 1), "speaks version 4"},
		{strings.Replace(tellsSymbols, "[2]", "[2,2]", 1), "its shape is [2 2]"},
		{strings.Replace(tellsSymbols, `"actions":2`, `"actions":"two"`, 1), `a JSON string in "actions"`},
		{`echo '{"protocol":"nrm-env","version":1,"shape":[2],"actions":2,"horizon":'$(($$ % 9999 + 1))}`, "greeting changed between two starts"},
		{"head -c 40000000 /dev/zero", "no end of line"},
		{tellsSymbols + resets + "kill -9 $$", "awaiting its reply to a step: it ended (signal: killed)"},
		{tellsSymbols + resets + `printf '{"bytes":2,"symbols":["a"]}\nx'`, "awaiting the 2 bytes of observations that it announced: it ended"},
		{tellsSymbols + steps(`{"error":"out of fuel"}\n`), ": out of fuel"},
		{tellsSymbols + steps(`{"bytes":3,"symbols":["a"]}\nxyz`), "wrong shape: it sent 3 bytes for 1 observations of shape [2], which take 2"},
		{tellsSymbols + steps(`{"bytes":2,"rewards":[0]}\nxy`), `0 entries in "symbols" for 1 slots`},
		{tellsSymbols + steps(`{"bytes":2,"symbols":["a"],"truncated":[true,true]}\nxy`), `2 entries in "truncated"`},
		{paysRewards + steps(`{"bytes":2,"rewards":[NaN]}\nxy`), "holds a NaN"},
		{paysRewards + steps(`{"bytes":2,"rewards":[null]}\nxy`), "a reward of null"},
		{paysRewards + steps(`{"bytes":2,"rewards":[1],"terminated":[true]}\nxy`), "[1] terminated"},

		{showsAFloat + `read r || exit; printf '{"bytes":4}\nwxyz'; read r; case $r in *'"controls":[[0,0]]'*) ` +
			`printf '{"bytes":4,"rewards":[100]}\nwxyz';; esac; read r`, "[100] success"},
		{tellsSymbols + steps(`{"bytes":2,"symbols":[[]],"failed":[true]}\nxy`), "[0] failed"},
		{paysRewards + steps(`{"bytes":2,"rewards":[1],"truncated":[true],"success":[true]}\nxy`), "[1] success"},
		{showsAFloat + `read r || exit; printf '{"bytes":4}\n\0\0\200\177'; read r; printf '{"bytes":4,"symbols":[null],"rewards":[0]}\n\0\0\200\177'; read r`, "holds the value +Inf"},
		{strings.Replace(showsAFloat, `"floats"`, `"dtype":"int8","floats"`, 1), `its dtype is "int8"`},
	} {
		if got := programStory(t, Program{Command: c.command}); !strings.Contains(got, c.want) {
			t.Errorf("%s\ngot %s\nwant %s", c.command, got, c.want)
		}
	}
}

func TestHungProgramIsStoppedWithItsChildren(t *testing.T) {
	if testing.Short() {
		t.Skip("waits out a timeout")
	}
	t.Parallel()
	survived := filepath.Join(t.TempDir(), "survived")
	command := tellsSymbols + resets + "(sleep 1.5; touch '" + survived + "') & wait"
	if got := programStory(t, Program{Command: command, Timeout: 500 * time.Millisecond}); !strings.Contains(got, "awaiting its reply to a step: no answer in 500ms") {
		t.Error(got)
	}
	time.Sleep(1500 * time.Millisecond)
	if _, err := os.Stat(survived); err == nil {
		t.Error("the program's own child lived on")
	}
}

func TestProgramThatIgnoresTheEndOfInputIsStopped(t *testing.T) {
	if testing.Short() {
		t.Skip("waits out a timeout")
	}
	t.Parallel()
	if env, err := (Program{Command: tellsSymbols + "sleep 3600"}).Connect(t.Context()); err != nil || env.Spec().Size() != 2 {
		t.Error(err)
	}
}

func TestTimeoutVariable(t *testing.T) {
	t.Setenv(TimeoutVariable, "50ms")
	_, err := Load(t.Context(), "exec:sleep 3600")
	WantError(t, err, "awaiting its greeting: no answer in 50ms")
	t.Setenv(TimeoutVariable, "soon")
	_, err = Load(t.Context(), "exec:true")
	WantError(t, err, "must be a time")
}

func TestProgramThatIsToldToStopCancels(t *testing.T) {
	t.Parallel()
	for command, want := range map[string]bool{"kill -TERM $$": true, "exit 130": true, "sh -c 'kill -TERM $$'; exit": true, "kill -KILL $$": false, "exit 1": false} {
		if _, err := (Program{Command: command}).Connect(t.Context()); errors.Is(err, context.Canceled) != want {
			t.Errorf("%s: %v", command, err)
		}
	}
}

func TestSlowProgramsStopSoonAfterCancelling(t *testing.T) {
	if testing.Short() {
		t.Skip("waits out a grace period")
	}
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	env := Must(Program{Command: tellsSymbols + `read r || exit; printf '{"bytes":2}\nxy'; sleep 3600`}.Connect(ctx))
	source := Must(env.Source(Machines("F a", env.Symbols()), Pixels))
	var batches []Batch
	for range 8 {
		batch, _, err := source.Open(1)
		if batches = append(batches, batch); err != nil || batch.Reset([]Start{{}}) != nil {
			t.Fatal("no start:", err)
		}
	}
	began := time.Now()
	time.AfterFunc(50*time.Millisecond, cancel)
	_, greeting := Program{Command: "sleep 3600"}.Connect(ctx)
	_, _, opening := source.Open(1)
	for _, err := range []error{greeting, opening, batches[0].Step([]Move{{}})} {
		if !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
	}
	for _, batch := range batches {
		_ = batch.Close()
	}
	// One wait after another would take 16 s. The slack is for a busy machine.
	if took := time.Since(began); took > 4*time.Second {
		t.Errorf("it took %v", took)
	}
}

// The adapter serves on after a scheduler's signal to the whole job, even if the shell above it goes.
func TestAdapterOutlivesASignal(t *testing.T) {
	t.Parallel()
	program := adapter(t, sample("'fault': 'signal'")+" --copies together; exit")
	if got := programStory(t, program); got != "[100] success" {
		t.Error(got)
	}
}
