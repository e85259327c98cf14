package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/nrm/nrm/agents"
	"github.com/nrm/nrm/envs"
)

// Train trains a locked run from its checkpoint, or from step 0 if it has none,
// and tells report of each round. If the context ends, it saves and returns that error.
// A run that has finished is left as it is.
func (r *Run) Train(ctx context.Context, interval time.Duration, report func(Sample)) (Result, error) {
	for {
		forms := &formWatch{run: r}
		result, err := r.train(ctx, interval, forms, report)
		err = forms.explain(err)
		switch other, changes := errors.AsType[otherFormError](err); {
		case changes:
			err = r.changeForm(other, forms.history)
		case errors.Is(err, errNeedsTransitions):
			err = r.changeReads()
		case errors.Is(err, errNeedsConvolutions):
			err = r.changeEncoder()
		default:
			return result, err
		}
		if err != nil {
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
	if err != nil {
		return result, r.failToStart(err)
	}
	defer func() { err = errors.Join(err, trainer.Close()) }()
	if r.hasFinished(trainer.Agent().Steps) {
		return ReadResult(r.Dir)
	}
	forms.history, err = r.loadForms()
	if err != nil {
		return result, err
	}
	t := &worldTraining{run: r, trainer: trainer, forms: forms}
	err = r.loop(ctx, t, began, interval, report)
	interrupted := err != nil && err == ctx.Err() //nolint:errorlint // As in the loop, only this error leaves the trainer whole.
	if interrupted || err == nil && r.Settings.Time != "" {
		r.keepFrames(trainer)
	}
	return t.result, err
}

// worldTraining is the training of an agent in a world.
type worldTraining struct {
	run     *Run
	trainer *agents.Trainer
	forms   *formWatch
	result  Result
	// toldOfFrames says that the user knows that one frame is not enough.
	toldOfFrames bool
}

func (t *worldTraining) steps() int { return t.trainer.Agent().Steps }

func (t *worldTraining) begin() (changed bool, err error) {
	r := t.run
	if !t.trainer.Deterministic() {
		r.notify("The environment does not repeat an episode from its seed. Checkpoints keep the newest frames, and a resumed run will not be bit-exact.")
	}
	if !r.created {
		r.earlierEnvSteps = r.storedEnvSteps(t.steps() - envs.StepsTaken(r.source))
		err = r.saveEnvSteps()
	}
	return r.recordChoices(t.trainer.Agent()), err
}

func (t *worldTraining) train(ctx context.Context, afterRound func(agents.Progress) error) (err error) {
	t.result.Result, err = t.trainer.Train(ctx, func(p agents.Progress) error {
		// A round that shows the reward to have another form must not be saved.
		if err := t.forms.afterFit(t.trainer.FittedTraces(), p.Steps); err != nil {
			return err
		}
		if err := cmp.Or(t.checkFrames(), t.checkTiles()); err != nil {
			return err
		}
		return afterRound(p)
	})
	return err
}

func (t *worldTraining) checkpoint(log *metricsLog) error {
	return cmp.Or(t.run.save(t.trainer, log), t.run.saveEnvSteps())
}

func (t *worldTraining) finish(ctx context.Context, log *metricsLog, seconds func() float64) error {
	t.result.Impossible = t.trainer.ImpossibleEpisodes()
	return t.run.finish(ctx, t.trainer, log, &t.result, seconds)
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
		trainer, err := agents.NewTrainerWith(ctx, source, r.Machines, r.agentSettings(), given)
		if err == nil && r.watchesFrames() {
			trainer.WatchFrames()
		}
		return trainer, err
	} else if err != nil {
		return nil, err
	}
	trainer, err := agents.ResumeWith(ctx, checkpoint, source, r.keptFrames())
	if err != nil {
		// The plainer cause may be that the checkpoint is another run's.
		_, cause := r.Agent()
		return nil, cmp.Or(cause, fmt.Errorf("%s: %w", r.Path(CheckpointFile), err))
	}
	if err := cmp.Or(r.checkOwn(trainer.Agent().Settings, trainer.Agent().Machines), trainer.SetStop(r.Settings.Steps, r.Settings.Until), trainer.SetTime(r.Settings.Time)); err != nil {
		return nil, errors.Join(err, trainer.Close())
	}
	return trainer, nil
}

// SetStop changes when a locked run stops. The next Train stores the change, and trains on even if the run had finished.
func (r *Run) SetStop(ctx context.Context, steps int, until float64, limit string) error {
	if steps == r.Settings.Steps && until == r.Settings.Until && limit == r.Settings.Time {
		return nil
	}
	r.Settings.Steps, r.Settings.Until, r.Settings.Time = steps, until, limit
	if err := r.Settings.Check(); err != nil {
		return err
	}
	r.newStop = true
	if r.Ground != nil {
		return nil
	}
	return r.checkSolvable(ctx)
}
