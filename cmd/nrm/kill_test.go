//go:build unix

package main

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/nrm/nrm/internal/app/run"
	"github.com/nrm/nrm/internal/app/sweep"
	"github.com/nrm/nrm/internal/safefile"
)

// process is a running nrm.
type process struct {
	*exec.Cmd
	t      *testing.T
	output bytes.Buffer
	ended  chan struct{}
}

// launch starts a shell command that ends by becoming nrm.
func launch(t *testing.T, dir, command string) *process {
	t.Helper()
	p := &process{Cmd: exec.CommandContext(t.Context(), "sh", "-c", strings.Replace(command, "nrm ", "exec nrm ", 1)), t: t, ended: make(chan struct{})}
	p.Dir, p.Stdout, p.Stderr = dir, &p.output, &p.output
	if err := p.Start(); err != nil {
		t.Fatal(err)
	}
	go func() {
		_ = p.Wait()
		close(p.ended)
	}()
	return p
}

// killed is the exit code of a process that a signal ended.
const killed = -1

// exits waits for the process, and demands an exit code and some words.
func (p *process) exits(code int, words string) {
	p.t.Helper()
	if <-p.ended; p.ProcessState.ExitCode() != code || !strings.Contains(p.output.String(), words) {
		p.t.Fatalf("%s ended with %v, want %d and %q:\n%s", p.Args[2], p.ProcessState, code, words, &p.output)
	}
}

// signalWhen sends a signal as soon as something is so.
func (p *process) signalWhen(signal syscall.Signal, so func() bool) *process {
	p.t.Helper()
	for !so() {
		select {
		case <-p.ended:
			p.t.Fatalf("%s ended too soon:\n%s", p.Args[2], &p.output)
		case <-time.After(200 * time.Microsecond):
		}
	}
	if err := p.Process.Signal(signal); err != nil {
		p.t.Fatal(err)
	}
	return p
}

func exists(pattern string) func() bool {
	return func() bool {
		found, _ := filepath.Glob(pattern)
		return len(found) > 0
	}
}

// advances is so once a run has logged some more rounds.
func advances(dir string, rounds int) func() bool {
	count := func() int {
		table, _ := os.ReadFile(filepath.Join(dir, run.MetricsFile))
		return bytes.Count(table, []byte("\n"))
	}
	goal := max(count(), 1) + rounds
	return func() bool { return count() >= goal }
}

func assertOpens(t *testing.T, dir string) {
	t.Helper()
	r, err := run.Open(dir)
	if err == nil {
		_, err = r.Agent()
	}
	if err != nil {
		t.Fatal(err)
	}
}

// assertSameRun demands the same weights, optimiser and result, to the bit.
func assertSameRun(t *testing.T, got, want string) {
	t.Helper()
	a, badA := os.ReadFile(filepath.Join(got, run.CheckpointFile))
	b, badB := os.ReadFile(filepath.Join(want, run.CheckpointFile))
	gotResult, badGot := run.ReadResult(got)
	wantResult, badWant := run.ReadResult(want)
	if err := errors.Join(badA, badB, badGot, badWant); err != nil {
		t.Fatal(err)
	}
	if gotResult.Seconds, gotResult.EnvSteps = wantResult.Seconds, wantResult.EnvSteps; !bytes.Equal(a, b) || !reflect.DeepEqual(gotResult, wantResult) {
		t.Errorf("%s differs from %s", got, want)
	}
}

func TestKilledTrainingResumesToTheSameBits(t *testing.T) {
	if testing.Short() {
		t.Skip("trains many processes")
	}
	t.Parallel()
	const train, resume = "nrm train figure13 --envs 32 --steps 30000 --out ", "nrm train --resume broken --checkpoint-every "
	dir := t.TempDir()
	broken := filepath.Join(dir, "broken")
	launch(t, dir, train+"whole").exits(0, "Trained")

	// Before there is any checkpoint.
	launch(t, dir, train+"broken --checkpoint-every 1h").signalWhen(syscall.SIGKILL, exists(filepath.Join(broken, run.ManifestFile))).exits(killed, "")
	launch(t, dir, resume+"1h").signalWhen(syscall.SIGKILL, advances(broken, 2)).exits(killed, "")
	launch(t, dir, "nrm eval broken").exits(2, "no checkpoint yet")

	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP} {
		launch(t, dir, resume+"1h").signalWhen(signal, advances(broken, 2)).exits(3, "stopped and saved")
		assertOpens(t, broken)
	}
	// Under nohup, a hangup changes nothing.
	launch(t, dir, "trap '' HUP; "+resume+"1h").signalWhen(syscall.SIGHUP, advances(broken, 1)).signalWhen(syscall.SIGKILL, advances(broken, 3)).exits(killed, "")
	// Rounds after a checkpoint, just before one, and while one is being written.
	for _, every := range []string{"1h", "0"} {
		launch(t, dir, resume+every).signalWhen(syscall.SIGKILL, advances(broken, 3)).exits(killed, "")
		assertOpens(t, broken)
	}
	advanced, drafting := advances(broken, 1), exists(safefile.Draft(filepath.Join(broken, run.CheckpointFile)))
	anyway := advances(broken, 10) // A fast disk may hide every draft.
	launch(t, dir, resume+"0").signalWhen(syscall.SIGKILL, func() bool { return advanced() && drafting() || anyway() }).exits(killed, "")
	assertOpens(t, broken)

	// No file may grow past 50 kB or so, which is a full disk to a checkpoint.
	launch(t, dir, "ulimit -f 100; "+resume+"0").exits(3, "The last checkpoint is whole")
	assertOpens(t, broken)

	// A second process is refused while the first is alive, though paused. The first has other cores than before.
	first := launch(t, dir, "export GOMAXPROCS=3; "+resume+"1s").signalWhen(syscall.SIGSTOP, advances(broken, 1))
	launch(t, dir, resume+"1s").exits(2, "another process is training it")
	first.signalWhen(syscall.SIGCONT, func() bool { return true }).exits(0, "Trained")

	assertSameRun(t, broken, filepath.Join(dir, "whole"))
}

func TestSweepsGiveTheSameResultsHoweverTheyAreRun(t *testing.T) {
	if testing.Short() {
		t.Skip("trains many processes")
	}
	t.Parallel()
	dir := t.TempDir()
	const grid = `
task = ["paper3", "paper8"]
world = "paper"
obs = "coords"
agent = ["oracle", "nrm"]
steps = 12_000
`
	if err := os.WriteFile(filepath.Join(dir, "grid.toml"), []byte(grid), 0o666); err != nil {
		t.Fatal(err)
	}
	start := func(flags string) *process { return launch(t, dir, "nrm sweep grid.toml --out "+flags) }
	start("whole").exits(0, "4 of 4 runs")

	start("shards --shard 1/2").exits(0, "2 of 2 runs")
	twice := []*process{start("shards --shard 2/2"), start("shards --shard 0/2")}
	for _, p := range twice {
		p.exits(0, "2 of 2 runs")
	}
	start("shards").exits(0, "(4 finished before)")

	training := exists(filepath.Join(dir, "broken", "*-oracle-*", run.MetricsFile))
	start("broken -j 1").signalWhen(syscall.SIGTERM, training).exits(3, "stopped and saved")
	training = exists(filepath.Join(dir, "broken", "*-nrm-*", run.MetricsFile))
	start("broken -j 1").signalWhen(syscall.SIGKILL, training).exits(killed, "")
	start("broken").exits(0, "4 of 4 runs")

	whole, err := sweep.Open(filepath.Join(dir, "whole"))
	if err != nil {
		t.Fatal(err)
	}
	for _, r := range whole.Runs {
		assertSameRun(t, filepath.Join(dir, "shards", r.Name), whole.Path(r))
		assertSameRun(t, filepath.Join(dir, "broken", r.Name), whole.Path(r))
	}
}
