package report

import (
	"context"
	"errors"
	"slices"

	"github.com/nrm/nrm/internal/app/run"
	"github.com/nrm/nrm/internal/app/sweep"
)

// stoppedState stands in runs.csv for a run that is counted though it has not finished.
const stoppedState = "stopped"

// EvaluateStopped evaluates each unfinished run below a folder, so that reports count it. A run that was trained in a program
// takes that one from among worlds. It calls tell before each run, with a nil error, and again for one that cannot be evaluated.
func EvaluateStopped(ctx context.Context, dir string, worlds []string, tell func(run string, err error)) error {
	_, records, err := load(dir)
	if err != nil {
		return err
	}
	for _, r := range records {
		if r.state != sweep.Unfinished {
			continue
		}
		tell(r.Name, nil)
		err := evaluateStopped(ctx, r.dir, worlds)
		if ctx.Err() != nil {
			return ctx.Err()
		} else if err != nil {
			tell(r.Name, err)
		}
	}
	return nil
}

func evaluateStopped(ctx context.Context, dir string, worlds []string) error {
	r, err := run.Open(dir)
	if err != nil {
		return err
	}
	if r.Ground != nil {
		return errors.New("it learns from data, so only `" + r.ResumeCommand() + "` can give it a result")
	}
	own := slices.IndexFunc(worlds, func(world string) bool { return run.PublicName(world) == r.WorldName })
	if own >= 0 {
		err = r.UseWorld(ctx, worlds[own])
	}
	if err != nil {
		return err
	}
	return r.EvaluateStopped(ctx)
}

// stoppedNames lists the runs that are counted by an evaluation of their checkpoints.
func stoppedNames(records []*record) []string {
	names := []string{}
	for _, r := range finished(records) {
		if r.stopped {
			names = append(names, r.Name)
		}
	}
	return names
}
