package offline

import (
	"errors"
	"fmt"
	"slices"

	"github.com/nrm/nrm/automaton"
)

// fittedFrames is the most steps that rewards are fitted to. More would slow the fit, and not change it.
const fittedFrames = 30_000

// FitForm finds which of some forms the rewards have, as [automaton.FitForm] does. It returns the first form if none fits, or if
// that is the form of the rewards but for a few faults, which [Data.FitRewards] then names.
func (d *Data) FitForm(forms []automaton.Form) automaton.Form {
	if len(forms) == 1 {
		return forms[0]
	}
	fit, _ := automaton.FitForm(forms, d.tellingTraces())
	if d.Explain(Task{Machines: fit.Machines}) == nil {
		return fit.Form
	}
	// A few faults under one form are no sign that another, scaled or noisy, was meant.
	for _, form := range forms {
		if errors.Is(d.Explain(Task{Machines: form.Machines}), ErrFewFaults) {
			return form
		}
	}
	return fit.Form
}

// FitRewards finds how the rewards follow from a task's machines, as by a scale and a step cost, and explains the episodes so.
// It is for rewards that are mostly not the machines' own: a few that are not are faults in the data, and it returns the first.
// The model is nil if they all are.
func (d *Data) FitRewards(task Task) (*automaton.RewardModel, error) {
	fault := d.Explain(task)
	if fault == nil || errors.Is(fault, ErrFewFaults) || task.Verdicts {
		return nil, fault
	}
	model, err := automaton.FitRewards(task.probabilistic(), d.tellingTraces())
	if err != nil {
		return nil, fault
	}
	task.Rewards = &model
	return task.Rewards, d.Explain(task)
}

// tellingTraces returns some episodes with their rewards as the file has them.
func (d *Data) tellingTraces() []automaton.Trace {
	e, traces := d.episodes, make([]automaton.Trace, d.Examples())
	for i := range traces {
		signals := make([]automaton.Signal, d.length(i))
		for step := range signals {
			signals[step].Reward = e.rewards.Float(d.starts[i] + step)
		}
		// Where one array holds both kinds of end, any may be a termination.
		signals[len(signals)-1].Terminated = e.terminated[i] || !e.sure
		traces[i] = automaton.Trace{Task: int(e.tasks[i]), Signals: signals}
	}
	return automaton.Telling(traces, fittedFrames)
}

// CheckTelling returns an error if explained episodes have nothing to teach: if reading one symbol in every frame gives all their labels.
func (d *Data) CheckTelling(task Task) error {
	// The last symbol is usually empty, which makes the plainest example.
	for s, symbol := range slices.Backward(task.Symbols()) {
		tells := func(example int) bool { return !d.fitsBest(example, s) }
		if slices.ContainsFunc(d.all(), tells) {
			continue
		}
		labels, cause := rewardsKey, "they are those of episodes in which nothing happens"
		if task.Verdicts {
			labels, cause = acceptedKey, "the verdicts are those of episodes in which nothing happens"
		} else if d.paysNothing() {
			cause = "every reward is 0"
		}
		return fmt.Errorf("%s: %s: %s, so they teach no symbol: reading %s in every frame gives them all; record episodes in which the task makes progress",
			d.episodes.path, labels, cause, symbol)
	}
	return nil
}

func (d *Data) paysNothing() bool {
	for row := range d.Frames() {
		if d.episodes.rewards.Float(row) != 0 {
			return false
		}
	}
	return true
}

// CheckTruth returns an error if the true symbols of explained episodes do not give their labels. A grounder that fits the labels
// would then be blamed for the file's fault.
func (d *Data) CheckTruth(task Task) error {
	if !d.HasTruth() {
		return nil
	}
	count, example, step := 0, 0, 0
	for i := range d.Examples() {
		at := d.firstContradiction(i, d.symbols(i))
		if at >= 0 && count == 0 {
			example, step = i, at
		}
		if at >= 0 {
			count++
		}
	}
	if count == 0 {
		return nil
	}
	row := d.starts[example] + step
	labels, label := acceptedKey, fmt.Sprintf("the symbols of episode %d do not give its verdict, %v", example, d.episodes.accepted != nil && d.episodes.accepted[example] == 1)
	if !task.Verdicts {
		labels = rewardsKey
		label = fmt.Sprintf("%s, on step %d of episode %d, does not give that row's reward of %s and its end", task.Symbols()[d.truth[row]], step, example, d.episodes.rewards.Text(row))
	}
	return fmt.Errorf("%s: %s, row %d: %s. The true symbols contradict %s in %d of %d episodes: check the task, that each symbol is that of the frame "+
		"after its step, and that numbers are places in %v or in %s; or leave %[2]s out",
		d.episodes.path, symbolsKey, row, label, labels, count, d.Examples(), task.Symbols(), namesKey)
}

// firstContradiction returns the first step of an example at which some true symbols cannot give its label, or -1.
func (d *Data) firstContradiction(example int, symbols []int) int {
	trace, m := d.label(example)
	fits, q := make([]float64, len(m.Signals)), 0
	// The file may not say whether the task or the environment ended the episode, and then Explain had to guess.
	guessed := d.episodes.rewards != nil && (!d.episodes.sure || d.episodes.terminated[example])
	for step, signal := range trace.Signals {
		gives := func(arc automaton.Arc) bool { return int(arc.Symbol) == symbols[step] && fits[arc.Signal] > 0 }
		m.Fits(fits, signal, step)
		i := slices.IndexFunc(m.Leaving(q), gives)
		if i < 0 && guessed && step == len(symbols)-1 {
			signal.Terminated = !signal.Terminated
			m.Fits(fits, signal, step)
			i = slices.IndexFunc(m.Leaving(q), gives)
		}
		if i < 0 {
			return step
		}
		q = int(m.Leaving(q)[i].To)
	}
	return -1
}

// fitsBest reports whether one symbol, read on every step of an example, gives each signal as well as any other symbol would.
func (d *Data) fitsBest(example, symbol int) bool {
	trace, m := d.label(example)
	fits, q := make([]float64, len(m.Signals)), 0
	for step, signal := range trace.Signals {
		m.Fits(fits, signal, step)
		var own, best float64
		for _, arc := range m.Leaving(q) {
			best = max(best, fits[arc.Signal])
			if int(arc.Symbol) == symbol && fits[arc.Signal] > own {
				own, q = fits[arc.Signal], int(arc.To)
			}
		}
		if own == 0 || own < best {
			return false
		}
	}
	return true
}
