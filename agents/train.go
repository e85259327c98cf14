package agents

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nrm/nrm/agents/grounding"
	"github.com/nrm/nrm/neural"
)

// Result is how training ended.
type Result struct {
	// Solved says that the evaluation reached the goal of the settings, or that validation confirmed the goal and the evaluation is within two standard errors of it.
	Solved bool `json:"solved"`
	Steps  int  `json:"steps"`
	Evaluation
}

// Callback is told of training as it goes.
type Callback interface {
	// AfterRound may save the trainer or use its agent. ErrStop ends training with an evaluation, and any other error at once.
	AfterRound(t *Trainer, p Progress) error
}

// DataCallback is a Callback that can also follow a grounder which learns from data, and so has no Trainer.
type DataCallback interface {
	// AfterDataRound may use the grounder. Of the Progress, only Steps, GrounderLoss and Curve are set. ErrStop ends training with a score.
	AfterDataRound(g *Grounder, p Progress) error
}

// DataCallbacks makes the callbacks that the settings name, for training on data.
func (s Settings) DataCallbacks() (all []DataCallback, err error) {
	for _, name := range s.Callbacks {
		newCallback, err := callbackRegistry.lookup(name)
		if err != nil {
			return nil, err
		}
		callback, ok := newCallback(s).(DataCallback)
		if !ok {
			return nil, fmt.Errorf("the callback %s follows training in a world alone, since it has no method AfterDataRound", name)
		}
		all = append(all, callback)
	}
	return all, nil
}

// ErrStop is returned by a Callback, or by the report function of Train, to end training as its last step would.
var ErrStop = errors.New("stop training")

// roundGrace is how long a round may take to finish once training is told to stop. A longer one is lost.
const roundGrace = time.Second

// Train plays rounds until the settings say stop, and evaluates the agent. It calls report, if
// not nil, after each round: the trainer may be saved then. If the context ends between
// rounds it returns the context's Err itself, and the trainer may be saved or trained further.
func (t *Trainer) Train(ctx context.Context, report func(Progress) error) (result Result, err error) {
	roundCtx, abandon := context.WithCancelCause(context.WithoutCancel(ctx))
	defer abandon(nil)
	defer context.AfterFunc(ctx, func() {
		time.AfterFunc(roundGrace, func() { abandon(fmt.Errorf("a round was abandoned: %w", ctx.Err())) })
	})()
	began := time.Now()
	for stop := false; ; {
		var confirmed bool
		var spent int
		if t.due() {
			confirmed, spent, err = t.confirm(ctx)
		}
		length := t.nextLength()
		ends := confirmed || stop || length == 0
		if ends && err == nil {
			result, err = t.conclude(ctx, confirmed, spent)
		}
		if ctx.Err() != nil {
			return Result{}, ctx.Err()
		} else if ends || err != nil {
			return result, err
		}
		failure := t.playRound(roundCtx, length, report)
		if failure != nil && !errors.Is(failure, ErrStop) {
			return Result{}, failure
		}
		stop = failure != nil || t.agent.Settings.OutOfTime(time.Since(began).Seconds())
	}
}

func (t *Trainer) playRound(ctx context.Context, length int, report func(Progress) error) error {
	progress, err := t.Round(ctx, length)
	if errors.Is(err, neural.ErrNotFinite) {
		key, rate := "learning_rate", t.agent.Settings.LearningRate
		if errors.Is(err, grounding.ErrDiverged) {
			key, rate = "grounder_learning_rate", t.agent.Settings.GrounderLearningRate
		}
		return &SettingError{"training diverged (" + err.Error() + "), which smaller steps may prevent", key, fmt.Sprintf("%.3g", rate/10)}
	} else if err != nil {
		return err
	}
	if report != nil {
		err = report(progress)
	}
	for _, callback := range t.callbacks {
		if err == nil {
			err = callback.AfterRound(t, progress)
		}
	}
	return err
}

// The last round is shortened to use the steps that are left, if those are leastShortRound or a share leastShortShare of
// all. Otherwise they go unused, and a run that is then trained further goes as one that never stopped.
const leastShortRound, leastShortShare = 1024, 0.5

// nextLength returns the steps of each slot in the next round, or 0 if the steps allow none.
func (t *Trainer) nextLength() int {
	s := t.agent.Settings
	left := s.stepLimit() - t.agent.Steps
	if left < s.Envs*s.Rollout && left < leastShortRound && float64(left) < leastShortShare*float64(s.Cap()) {
		return 0
	}
	return max(min(left/s.Envs, s.Rollout), 0)
}

// SetStop replaces the settings Steps and Until, to train further than was first asked.
func (t *Trainer) SetStop(steps int, until float64) error {
	s := t.agent.Settings
	s.Steps, s.Until = steps, until
	if err := s.Check(); err != nil {
		return err
	}
	t.agent.Settings = s
	return nil
}
