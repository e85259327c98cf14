package exec

import (
	"errors"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/nrm/nrm/automaton"
	. "github.com/nrm/nrm/envs"
	. "github.com/nrm/nrm/envs/internal/envtest"
)

func TestCopiesThatShareStateGetAProcessEach(t *testing.T) {
	t.Parallel()
	for args, want := range map[string]bool{
		"Hall": false, "OneInfo": false, "Unseeded": false, "Noisy": false, "OneSimulator --copies together": false,
		"OneSimulator": true, "OneConnection": true, "one_instance": true, "UnseededSimulator": true, "NoisySimulator": true, "Hall --copies apart": true,
	} {
		env := Must(adapter(t, "testdata/sharing.py:"+args).Connect(t.Context()))
		if got := env.Spec().Copies > 0; got != want {
			t.Errorf("%s: a process each is %v", args, got)
		}
	}
}

// Hall shares nothing, so it is an oracle for the others.
func TestCopiesPlayAsIfTheySharedNothing(t *testing.T) {
	t.Parallel()
	play := func(class string) (symbols [3][]int) {
		env := Must(adapter(t, "testdata/sharing.py:"+class).Connect(t.Context()))
		batch, inspector, _ := Must(env.Source(Machines("F(key & F(door & F key))", env.Symbols()), Pixels)).Open(3)
		err := batch.Reset([]Start{{Slot: 0}, {Slot: 1, Seed: 1}, {Slot: 2, Seed: 2}})
		for step := range 8 {
			err = errors.Join(err, batch.Step([]Move{{Slot: 0}, {Slot: 1, Action: 1}, {Slot: 2, Action: step % 2}}))
			for slot := range symbols {
				symbols[slot] = append(symbols[slot], inspector.Truth(slot).Symbol)
			}
		}
		return Must(symbols, errors.Join(err, batch.Close()))
	}
	want := play("Hall")
	if ends := [3]int{want[0][7], want[1][7], want[2][7]}; ends != [3]int{0, 1, 2} {
		t.Fatalf("the halls end on the symbols %v", ends)
	}
	for _, class := range []string{"OneSimulator", "OneInfo"} {
		if got := play(class); !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %v, want %v", class, got, want)
		}
	}
}

func TestCopiesThatShareStateAcrossProcessesAreRefused(t *testing.T) {
	t.Parallel()
	path := filepath.ToSlash(filepath.Join(t.TempDir(), "cell"))
	program := adapter(t, `testdata/sharing.py:OneFile --kwargs "{\"path\": \"`+path+`\"}"`)
	if _, err := program.Connect(t.Context()); err == nil || !strings.Contains(err.Error(), "even in separate processes") {
		t.Error(err)
	}
}

func TestCopiesFitInMemory(t *testing.T) {
	const gib = 1 << 30
	for free, want := range map[int64]int{2 * gib: 0, 3 * gib: 1, 10 * gib: 2, 40 * gib: 8} {
		if got, err := copiesThatFit(gib, free); got != want || errors.Is(err, automaton.ErrLimit) != (want == 0) {
			t.Errorf("%d GiB hold %d, %v", free/gib, got, err)
		}
	}
	root := t.TempDir()
	for name, limit := range map[string]string{"job/memory.max": "500\n", "job/step/memory.max": "max\n", "memory/old/memory.limit_in_bytes": "300\n"} {
		file := filepath.Join(root, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o777), os.WriteFile(file, []byte(limit), 0o666)); err != nil {
			t.Fatal(err)
		}
	}
	for listed, want := range map[string]int64{"0::/job/step\n": 500, "3:cpu:/job\n2:memory:/old\n": 300, "0::/\n": math.MaxInt64, "": math.MaxInt64} {
		if got := cgroupLimit(root, listed); got != want {
			t.Errorf("%q has the limit %d", listed, got)
		}
	}
}
