package run

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"github.com/nrm/nrm/agents"
	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/internal/safefile"
)

// CheckpointInterval is the usual time between checkpoints. Each takes a few milliseconds.
const CheckpointInterval = 2 * time.Second

// Train trains a locked run from its checkpoint, or from step 0 if it has none,
// and tells report of each round. If the context ends, it saves and returns that error.
// A run that has finished is left as it is.
func (r *Run) Train(ctx context.Context, interval time.Duration, report func(Sample)) (Result, error) {
	for {
		forms := &formWatch{run: r}
		result, err := r.train(ctx, interval, forms, report)
		err = forms.explain(err)
		other, changes := errors.AsType[otherFormError](err)
		if !changes {
			return result, err
		}
		if err := r.changeForm(other.Form, forms.history); err != nil {
			return result, err
		}
	}
}

func (r *Run) notify(note string) {
	if r.Notify != nil {
		r.Notify(note)
	}
}

func (r *Run) train(ctx context.Context, interval time.Duration, forms *formWatch, report func(Sample)) (result Result, err error) {
	began := time.Now()
	source, err := r.Source()
	if err = cmp.Or(err, r.CheckData()); err != nil {
		return result, err
	}
	if err := r.beginForms(); err != nil {
		return result, err
	}
	trainer, err := r.trainer(ctx, source)
	if err != nil && r.created && !errors.Is(err, context.Canceled) {
		// A run that cannot start must not keep its folder from the corrected command.
		err = errors.Join(err, os.Remove(r.Path(ManifestFile)), os.RemoveAll(r.Path(formsFile)))
	}
	if err != nil {
		return result, err
	}
	defer func() { err = errors.Join(err, trainer.Close()) }()
	if stored, err := ReadResult(r.Dir); err == nil && !r.newStop && stored.Steps == trainer.Agent().Steps {
		return stored, nil
	}
	forms.history, err = r.loadForms()
	if err != nil {
		return result, err
	}
	log, earlier, err := r.openMetrics(trainer.Agent().Steps)
	if err != nil {
		return result, err
	}
	defer func() { err = errors.Join(err, log.close()) }()
	if !trainer.Deterministic() {
		r.notify("The environment does not repeat an episode from its seed. Checkpoints keep the newest frames, and a resumed run will not be bit-exact.")
	}
	if !r.created {
		r.earlierEnvSteps = r.storedEnvSteps(trainer.Agent().Steps - envs.StepsTaken(source))
		if err := r.saveEnvSteps(); err != nil {
			return result, err
		}
	}
	// The result goes only now that the checkpoint and the metrics have been read.
	if err := os.RemoveAll(r.Path(ResultFile)); err != nil {
		return result, err
	}
	if changed := r.recordChanges(trainer.Agent().Steps); r.recordChoices(trainer.Agent()) || changed || r.newStop {
		if err := safefile.WriteJSON(r.Path(ManifestFile), r.Manifest); err != nil {
			return result, err
		}
		r.newStop = false
	}
	seconds := func() float64 { return earlier + time.Since(began).Seconds() }

	saved := began
	result.Result, err = trainer.Train(ctx, func(p agents.Progress) error {
		sample := Sample{Progress: p, Seconds: seconds()}
		report(sample)
		if err := forms.afterFit(trainer.FittedTraces()); err != nil {
			return err
		}
		if err := log.add(sample); err != nil || time.Since(saved) < interval {
			return err
		}
		err := cmp.Or(r.save(trainer, log), r.saveEnvSteps())
		saved = time.Now()
		return err
	})
	if err == nil {
		result.Impossible = trainer.ImpossibleEpisodes()
		err = r.finish(ctx, trainer, log, &result, seconds)
	} else if err == ctx.Err() { //nolint:errorlint // An environment that a signal killed wraps the same error.
		// Any other error may have come within a round, and the last checkpoint is the last good state.
		err = cmp.Or(r.save(trainer, log), r.saveEnvSteps(), err)
	}
	return result, err
}

// recordChoices notes what a new agent has chosen on seeing its world. It reports whether the manifest changed.
func (r *Run) recordChoices(agent *agents.Agent) bool {
	chosen := agent.Settings.Encoder
	if chosen == r.Settings.Encoder {
		chosen = ""
	}
	changed := r.Encoder != chosen || !slices.Equal(r.Aids, agent.Aids())
	if r.Encoder != chosen {
		r.notify("The " + chosen + " encoder suits these frames.")
	}
	r.Encoder, r.Aids = chosen, agent.Aids()
	return changed
}

func (r *Run) trainer(ctx context.Context, source envs.Source) (*agents.Trainer, error) {
	checkpoint, err := r.checkpoint()
	if errors.Is(err, ErrNoCheckpoint) {
		given, err := r.Given()
		if err != nil {
			return nil, err
		}
		return agents.NewTrainerWith(ctx, source, r.Machines, r.Settings, given)
	} else if err != nil {
		return nil, err
	}
	trainer, err := agents.Resume(ctx, checkpoint, source)
	if err != nil {
		// The plainer cause may be that the checkpoint is another run's.
		_, cause := r.Agent()
		return nil, cmp.Or(cause, fmt.Errorf("%s: %w", r.Path(CheckpointFile), err))
	}
	if err := cmp.Or(r.checkOwn(trainer.Agent()), trainer.SetStop(r.Settings.Steps, r.Settings.Until)); err != nil {
		return nil, errors.Join(err, trainer.Close())
	}
	return trainer, nil
}

// save writes a checkpoint, after the metrics that lead up to it.
func (r *Run) save(trainer interface{ Save(io.Writer) error }, log *metricsLog) error {
	var checkpoint bytes.Buffer
	if err := errors.Join(trainer.Save(&checkpoint), log.table.Sync()); err != nil {
		return err
	}
	return safefile.Write(r.Path(CheckpointFile), checkpoint.Bytes())
}

// SetStop changes when a locked run stops. The next Train stores the change, and trains on even if the run had finished.
func (r *Run) SetStop(ctx context.Context, steps int, until float64) error {
	if steps == r.Settings.Steps && until == r.Settings.Until {
		return nil
	}
	r.Settings.Steps, r.Settings.Until = steps, until
	if err := r.Settings.Check(); err != nil {
		return err
	}
	if r.newStop = true; r.Ground != nil {
		return nil
	}
	return r.checkSolvable(ctx)
}
