package run

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"time"

	"github.com/nrm/nrm/agents"
	"github.com/nrm/nrm/internal/safefile"
)

// CheckpointInterval is the usual time between checkpoints. Each takes a few milliseconds.
const CheckpointInterval = 2 * time.Second

// training is what the loop of a run needs of a trainer, in a world or on data.
type training interface {
	// steps returns the number that have been learned from.
	steps() int
	// begin is called before the first round, once the run's files have been read. It reports whether it changed the manifest.
	begin() (changed bool, err error)
	// train trains to the end, and calls afterRound whenever a checkpoint could be written.
	train(ctx context.Context, afterRound func(agents.Progress) error) error
	// checkpoint writes all that a later process needs to go on.
	checkpoint(log *metricsLog) error
	// finish writes the last checkpoint and the result.
	finish(ctx context.Context, log *metricsLog, seconds func() float64) error
}

// loop trains a locked run to its end. It tells report of each round, logs it, and writes a checkpoint once in an interval.
// If the context ends, it writes a checkpoint and returns that error. The run's time counts from began.
func (r *Run) loop(ctx context.Context, t training, began time.Time, interval time.Duration, report func(Sample)) (err error) {
	log, earlier, err := r.openMetrics(t.steps())
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, log.close()) }()
	if err := r.markUnfinished(t); err != nil {
		return err
	}
	seconds := func() float64 { return earlier + time.Since(began).Seconds() }
	saved := began
	err = t.train(ctx, func(p agents.Progress) error {
		sample := Sample{Progress: p, Seconds: seconds(), OfData: r.Ground != nil}
		report(sample)
		err := log.add(sample)
		switch {
		case err != nil:
			return err
		case r.Settings.OutOfTime(sample.Seconds): // Unlike a trainer, a run counts its start and its earlier processes.
			return agents.ErrStop
		case time.Since(saved) < interval:
			return nil
		}
		err = t.checkpoint(log)
		saved = time.Now()
		return err
	})
	if err == nil {
		return t.finish(ctx, log, seconds)
	}
	// Any other error may have come within a round, and the last checkpoint is then the last good state.
	if err == ctx.Err() { //nolint:errorlint // An environment that a signal killed wraps the same error.
		return cmp.Or(t.checkpoint(log), err)
	}
	return err
}

// markUnfinished takes away any result, and stores what this process changes about it.
func (r *Run) markUnfinished(t training) error {
	changed, err := t.begin()
	if err != nil {
		return err
	}
	// The result goes only now that the checkpoint and the metrics have been read.
	if err := r.reopen(t.steps()); err != nil {
		return err
	}
	if err := errors.Join(os.RemoveAll(r.Path(StoppedFile)), os.RemoveAll(r.Path(framesFile))); err != nil {
		return err
	}
	moved := r.recordChanges(t.steps())
	if !changed && !moved && !r.newStop {
		return nil
	}
	if err := safefile.WriteJSON(r.Path(ManifestFile), r.Manifest); err != nil {
		return err
	}
	r.newStop = false
	return nil
}

// failToStart returns the error of a run that cannot start. A new run must not keep its folder from the corrected command.
func (r *Run) failToStart(err error) error {
	if !r.created || errors.Is(err, context.Canceled) {
		return err
	}
	return errors.Join(err, os.Remove(r.Path(ManifestFile)), os.RemoveAll(r.Path(formsFile)))
}

// hasFinished reports whether the run has a result at a number of steps, and has not been told to go on.
func (r *Run) hasFinished(steps int) bool {
	stored, err := ReadResult(r.Dir)
	return err == nil && !r.newStop && stored.Steps == steps
}

// save writes a checkpoint, after the metrics that lead up to it.
func (r *Run) save(trainer interface{ Save(io.Writer) error }, log *metricsLog) error {
	var checkpoint bytes.Buffer
	if err := errors.Join(trainer.Save(&checkpoint), log.table.Sync()); err != nil {
		return err
	}
	return safefile.Write(r.Path(CheckpointFile), checkpoint.Bytes())
}
