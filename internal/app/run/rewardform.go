package run

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/internal/safefile"
)

// formsFile holds the formHistory of a run that fits the form of its environment's own rewards. No other run has it.
const formsFile = "reward_forms.json"

// formHistory lists the rewards that a run has trained on, in order. The last is its own.
type formHistory []automaton.Reward

// open returns the rewards that may yet replace the last. A return to an earlier reward rules out the one that was left: training
// repeats itself from its seed, and would otherwise meet the same misleading episode and change again.
func (h formHistory) open() []automaton.Reward {
	open := automaton.FormOrder(h[0])[1:]
	for i := 1; i < len(h); i++ {
		open = slices.DeleteFunc(open, func(reward automaton.Reward) bool { return reward == h[i] })
		if !slices.Contains(h[:i], h[i]) {
			open = append(open, h[i-1])
		}
	}
	return open
}

// FitsForm reports whether the run's reward is a guess, which gives way if the environment's own rewards have another form.
func (r *Run) FitsForm() bool {
	_, err := os.Stat(r.Path(formsFile))
	return err == nil || r.created && r.rewardOpen
}

// beginForms writes the formHistory of a run that this process began, if it is to have one.
func (r *Run) beginForms() error {
	if !r.created || !r.rewardOpen {
		return nil
	}
	r.rewardOpen = false
	return safefile.WriteJSON(r.Path(formsFile), formHistory{r.Reward})
}

// loadForms returns a locked run's formHistory, which it brings up to date with the manifest. It is nil if the run's reward is fixed.
func (r *Run) loadForms() (formHistory, error) {
	if !r.FitsForm() {
		return nil, nil
	}
	var history formHistory
	data, err := os.ReadFile(r.Path(formsFile))
	if err == nil {
		err = json.Unmarshal(data, &history)
	}
	if err != nil {
		return nil, fmt.Errorf("%s is cut or damaged: %w; delete it, and the run keeps the %s reward", r.Path(formsFile), err, r.Reward)
	}
	if len(history) > 0 && history[len(history)-1] == r.Reward {
		return history, nil
	}
	history = append(history, r.Reward)
	return history, safefile.WriteJSON(r.Path(formsFile), history)
}

// otherFormError stops training whose rewards have turned out to have another form.
type otherFormError struct {
	automaton.Form
	// guessed says that no reward has shown the form yet.
	guessed bool
}

func (e otherFormError) Error() string {
	return fmt.Sprintf("the environment's rewards have the form of the %s reward", e.Reward)
}

// formWatch compares an environment's own rewards with the forms that a run does not train on.
type formWatch struct {
	run     *Run
	history formHistory
	// forms has the run's own first. It is compiled when the first rewards come.
	forms []automaton.Form
	told  bool
}

// open reports whether the run may still change its reward.
func (w *formWatch) open() bool { return w.history != nil }

// better returns a form that gives some episodes clearly better than the run's own does.
func (w *formWatch) better(traces []automaton.Trace) (form automaton.Form, found bool) {
	r := w.run
	// Only a reward on the way is evidence against the sparse form.
	if len(traces) == 0 || r.Reward == "" || r.Reward == automaton.Sparse && !paidOnTheWay(traces) {
		return form, false
	}
	if w.forms == nil {
		rewards := automaton.FormOrder(r.Reward)
		if w.open() {
			rewards = append([]automaton.Reward{r.Reward}, w.history.open()...)
		}
		// Only the first form's error is returned, and its machines are at hand.
		w.forms, _ = automaton.Forms(rewards, func(reward automaton.Reward) ([]*automaton.Machine, error) {
			if reward == r.Reward {
				return r.Machines, nil
			}
			other := r.Manifest
			other.Reward = reward
			return other.compile(r.Symbols())
		})
	}
	if len(w.forms) == 1 {
		return form, false
	}
	fit, err := automaton.FitForm(w.forms, traces)
	return fit.Form, err == nil && fit.Reward != r.Reward
}

// afterFit is given the episodes to which the scale has just been fitted, if any. It returns an otherFormError if the run is to change its reward.
func (w *formWatch) afterFit(traces []automaton.Trace, steps int) error {
	if w.told {
		return nil
	}
	form, found := w.better(traces)
	if found && w.open() {
		return otherFormError{Form: form}
	}
	if sparse, likelier := w.guessSparse(traces, steps); likelier {
		return otherFormError{sparse, true}
	}
	if found {
		w.told = true
		w.run.notify(fmt.Sprintf("The environment's rewards fit the %s reward better than the %s reward, which this run has: train with --reward %[1]s.", form.Reward, w.run.Reward))
	}
	return nil
}

// unpaidSteps with no reward on the way make the sparse form the better guess. Only a success can prove that form.
// A start from step 0 would then throw away the search for that success, which can take 200,000 steps.
const unpaidSteps = 4000

// guessSparse returns the sparse form, if the run is young, is on its first guess, and no episode has been paid on the way.
func (w *formWatch) guessSparse(traces []automaton.Trace, steps int) (form automaton.Form, likelier bool) {
	i := slices.IndexFunc(w.forms, func(f automaton.Form) bool { return f.Reward == automaton.Sparse })
	if len(w.history) != 1 || i < 1 || steps < unpaidSteps || steps > 2*unpaidSteps || len(traces) == 0 || paidOnTheWay(traces) {
		return form, false
	}
	return w.forms[i], true
}

// paidOnTheWay reports whether the rewards of some episode differ before its end.
func paidOnTheWay(traces []automaton.Trace) bool {
	for _, trace := range traces {
		for _, signal := range trace.Signals {
			if !signal.Terminated && signal.Reward != trace.Signals[0].Reward {
				return true
			}
		}
	}
	return false
}

// explain returns the error that ended training, unless that refuses rewards which another form gives.
func (w *formWatch) explain(err error) error {
	unfit, ok := errors.AsType[*automaton.UnfitError](err)
	if !ok {
		return err
	}
	switch form, found := w.better(unfit.Traces); {
	case !found:
		return fmt.Errorf("%w; if they are a dense reward beside the task, have the environment tell its symbols, "+
			"do not give the adapter --rewards, and train with --env-reward W", err)
	case w.open():
		return otherFormError{Form: form}
	default:
		return fmt.Errorf("%w; they do fit the %s reward: train with --reward %[2]s", err, form.Reward)
	}
}

// changeForm takes a locked run back to step 0, with another reward. What it learned was from a wrong reading of the rewards.
func (r *Run) changeForm(form otherFormError, history formHistory) error {
	note := fmt.Sprintf("The environment's rewards have the form of the %s reward, so training starts again with that.", form.Reward)
	if form.guessed {
		note = "The environment has paid nothing on the way so far, so training starts again with the sparse reward."
	}
	return r.startAgain(note, fmt.Sprintf("checkpoint-%d-%s.zip", len(history), r.Reward), func() {
		r.Reward, r.Machines, r.source = form.Reward, form.Machines, nil
	})
}

// startAgain takes a locked run back to step 0, with a change to its manifest. The checkpoint of an earlier process is kept under another name.
func (r *Run) startAgain(note, kept string, change func()) error {
	// The checkpoint goes first. If the process dies before the manifest follows, training comes to the same change again.
	if r.created {
		if err := os.RemoveAll(r.Path(CheckpointFile)); err != nil {
			return err
		}
	} else {
		err := os.Rename(r.Path(CheckpointFile), r.Path(kept))
		if err == nil {
			note += " The earlier agent is kept in " + kept + "."
		} else if !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	change()
	// The environment goes on counting this process's steps, so the file must hold only the earlier ones.
	err := cmp.Or(safefile.WriteJSON(r.Path(envStepsFile), r.earlierEnvSteps), safefile.WriteJSON(r.Path(ManifestFile), r.Manifest))
	if err != nil {
		return err
	}
	r.notify(note)
	return nil
}
