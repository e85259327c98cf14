package sweep

import (
	"context"
	"errors"
	"path/filepath"
	"runtime"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
)

// Options says how to train a sweep.
type Options struct {
	// Worker is a command whose process calls [Work].
	Worker []string
	Shard  Shard
	// Jobs is the number of runs that train at once.
	Jobs int
	// Interval is the time between a run's checkpoints.
	Interval time.Duration
	// Report is told of each change, one at a time. Ended is nil if only the steps have grown.
	Report func(t Counts, ended *Ended)
}

// Counts counts the runs of a shard.
type Counts struct {
	Runs int `json:"runs"`
	// Finished includes Skipped, the runs that were finished from the start.
	Finished int `json:"finished"`
	Skipped  int `json:"skipped"`
	Failed   int `json:"failed"`
	// Active is the number of runs in training, and Steps the steps that they have reached.
	Active int `json:"-"`
	Steps  int `json:"-"`
}

// Left returns the number of runs that have neither finished nor failed.
func (t Counts) Left() int { return t.Runs - t.Finished - t.Failed }

// Ended tells of a run that has finished or, if it has a Problem, failed.
type Ended struct {
	Run     Run
	Steps   int
	Success float64
	Problem string
}

// Train trains the runs of a sweep, which has its folder, that are not finished, failed ones included.
// If the context ends, the runs in training are saved and its error is returned.
func (s *Sweep) Train(ctx context.Context, o Options) (Counts, error) {
	t := &training{Sweep: s, Options: o}
	var pending []Run
	for _, r := range o.Shard.Select(s.Runs) {
		t.counts.Runs++
		if state, _ := s.State(r); state != Finished {
			pending = append(pending, r)
		}
	}
	t.counts.Skipped = t.counts.Runs - len(pending)
	t.counts.Finished = t.counts.Skipped
	t.update(nil, func() {})

	// Runs that another process has come last, and are waited for: when Train returns, the shard is done.
	t.pass(ctx, pending, false)
	t.pass(ctx, t.busy, true)
	if t.counts.Left() > 0 {
		return t.counts, context.Canceled
	}
	return t.counts, nil
}

type training struct {
	*Sweep
	Options
	mutex  sync.Mutex
	counts Counts
	busy   []Run
}

func (t *training) update(ended *Ended, change func()) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	change()
	t.Report(t.counts, ended)
}

func (t *training) pass(ctx context.Context, runs []Run, wait bool) {
	var workers errgroup.Group
	workers.SetLimit(t.Jobs)
	for _, r := range runs {
		// Runs side by side use the cores better than one run does, so a run gets only those left over.
		cores := max(runtime.GOMAXPROCS(0)/min(t.Jobs, len(runs)), 1)
		workers.Go(func() error {
			if ctx.Err() == nil {
				t.train(ctx, r, cores, wait)
			}
			return nil
		})
	}
	_ = workers.Wait() // No function returns an error.
}

func (t *training) train(ctx context.Context, r Run, cores int, wait bool) {
	keys, _ := locate(r.Keys, filepath.Dir(t.File))
	steps, cleared := 0, t.noteFailure(r, nil)
	t.update(nil, func() { t.counts.Active++ })
	last := launch(ctx, t.Worker, job{t.Path(r), keys, t.Interval, wait, t.DefaultReward}, cores, func(now int) {
		t.update(nil, func() { t.counts.Steps, steps = t.counts.Steps+now-steps, now })
	})
	var ended *Ended
	if last.Ended == failed {
		problem := errors.New(last.Problem)
		last.Problem = errors.Join(problem, cleared, t.noteFailure(r, problem)).Error()
	}
	if last.Ended == failed || last.Ended == finished {
		ended = &Ended{r, last.Steps, last.Success, last.Problem}
	}
	t.update(ended, func() {
		t.counts.Active, t.counts.Steps = t.counts.Active-1, t.counts.Steps-steps
		switch last.Ended {
		case finished:
			t.counts.Finished++
		case failed:
			t.counts.Failed++
		case busy:
			t.busy = append(t.busy, r)
		}
	})
}
