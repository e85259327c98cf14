package sweep

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"github.com/nrm/nrm/agents/offline"
	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/internal/app/run"
	"github.com/nrm/nrm/internal/tail"
)

// Each run trains in a process of its own, so that a crash or a kill ends that run
// alone. The worker reads a job on its input and writes messages on its output. It
// saves and stops when its input closes, which also happens if the sweep is killed.

// job is what a worker is to train.
type job struct {
	Dir      string        `json:"dir"`
	Keys     run.Keys      `json:"keys"`
	Interval time.Duration `json:"interval"`
	// Wait says to wait for the run if another process has it.
	Wait bool `json:"wait"`
	// DefaultReward is the sweep's.
	DefaultReward automaton.Reward `json:"default_reward"`
}

// message is what a worker says: the steps so far and, in the last one, how it ended.
type message struct {
	Steps   int     `json:"steps,omitempty"`
	Ended   ending  `json:"ended,omitempty"`
	Problem string  `json:"problem,omitempty"`
	Success float64 `json:"success,omitempty"`
}

type ending string

const (
	finished ending = "finished"
	failed   ending = "failed"
	stopped  ending = "stopped"
	busy     ending = "busy"
)

// messageInterval is the time between a worker's reports of its steps.
const messageInterval = time.Second / 4

// Work is the whole of a worker process.
func Work(ctx context.Context, in io.Reader, out io.Writer) error {
	var j job
	if err := json.NewDecoder(in).Decode(&j); err != nil {
		return fmt.Errorf("this command is for `nrm sweep` to run: %w", err)
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	go func() {
		_, _ = io.Copy(io.Discard, in)
		stop()
	}()
	messages, told := json.NewEncoder(out), time.Now()
	result, err := j.train(ctx, func(s run.Sample) {
		if time.Since(told) >= messageInterval && ctx.Err() == nil {
			told, _ = time.Now(), messages.Encode(message{Steps: s.Steps})
		}
	})
	last := message{Steps: result.Steps, Ended: finished, Success: result.Success}
	switch {
	case errors.Is(err, context.Canceled), err != nil && ctx.Err() != nil:
		last = message{Ended: stopped}
	case errors.Is(err, run.ErrBusy):
		last = message{Ended: busy}
	case err != nil:
		last = message{Ended: failed, Problem: err.Error()}
	}
	return messages.Encode(last)
}

func (j job) train(ctx context.Context, report func(run.Sample)) (result run.Result, err error) {
	request, err := j.Keys.Request()
	if err != nil {
		return result, err
	}
	request.DefaultReward = j.DefaultReward
	prepare := run.Prepare
	if run.IsDataFile(request.Data) {
		prepare = run.PrepareGround
	}
	r, err := prepare(ctx, request)
	if err != nil {
		return result, err
	}
	if err := r.CreateOrResume(ctx, j.Dir, j.Wait); err != nil {
		return result, err
	}
	defer func() { err = errors.Join(err, r.Unlock()) }()
	if r.Ground == nil {
		return r.Train(ctx, j.Interval, report)
	}
	grounded, err := r.TrainGround(ctx, j.Interval, func(offline.Audit) {}, report)
	result.Steps, result.Success = grounded.Steps, grounded.LabelAccuracy
	return result, err
}

// savingTime is how long a worker may take to stop before it is killed, so that a sweep stops within 2 s.
// A round and a checkpoint take milliseconds, and a kill leaves the last checkpoint whole.
const savingTime = 1500 * time.Millisecond

// signalDelay is how long a failure waits for a signal to the sweep. A scheduler signals each
// process of a job in turn, so an environment may exit with an error just before.
const signalDelay = 200 * time.Millisecond

// launch trains a job in a worker that may use some cores, and returns its last message.
func launch(ctx context.Context, command []string, j job, cores int, onSteps func(int)) message {
	worker := exec.CommandContext(ctx, command[0], command[1:]...)
	worker.Env = append(os.Environ(), fmt.Sprint("GOMAXPROCS=", cores))
	var stderr tail.Writer
	worker.Stderr = &stderr
	in, badIn := worker.StdinPipe()
	out, badOut := worker.StdoutPipe()
	worker.Cancel, worker.WaitDelay = func() error { return in.Close() }, savingTime
	err := errors.Join(badIn, badOut)
	if err == nil {
		err = worker.Start()
	}
	var last message
	if err == nil {
		_ = json.NewEncoder(in).Encode(j) // Wait tells if the worker has died.
		for messages := json.NewDecoder(out); last.Ended == "" && messages.Decode(&last) == nil; {
			onSteps(last.Steps)
		}
		err = worker.Wait()
	}
	if last.Ended == "" && askedToStop(worker.ProcessState) {
		return message{Ended: stopped}
	} else if last.Ended == "" {
		last = message{Ended: failed, Problem: fmt.Sprintf("its process ended early (%v)", cmp.Or(err, io.EOF))}
	}
	if last.Ended != failed {
		return last
	}
	select {
	case <-ctx.Done():
		return message{Ended: stopped}
	case <-time.After(signalDelay):
		last.Problem = run.Redact(strings.TrimSpace(last.Problem+"\n"+stderr.String()), j.Keys.Text("world"))
		return last
	}
}

// askedToStop reports whether SIGTERM, SIGINT or SIGHUP ended a process, as one does before the process has set its handler.
func askedToStop(state *os.ProcessState) bool {
	if state == nil {
		return false
	}
	status, ok := state.Sys().(syscall.WaitStatus)
	return ok && status.Signaled() && (status.Signal() == syscall.SIGTERM || status.Signal() == syscall.SIGINT || status.Signal() == syscall.SIGHUP)
}
