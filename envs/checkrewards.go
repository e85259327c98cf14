package envs

import (
	"fmt"

	"github.com/nrm/nrm/automaton"
)

// checkFitSteps is the most steps that a check fits rewards to. More would slow the fit, and not change it.
const checkFitSteps = 30_000

// tracesOf returns what some trials would tell a learner.
func tracesOf(trials []*trial) []automaton.Trace {
	traces := make([]automaton.Trace, len(trials))
	for i, t := range trials {
		traces[i].Task = t.task
		for _, m := range t.moments[1:] {
			traces[i].Signals = append(traces[i].Signals, automaton.Signal{Reward: m.reward, Terminated: m.terminated && !m.stopped})
		}
	}
	return traces
}

// fitForm finds which of some forms the rewards of some trials have, and how they follow from its machines'.
func fitForm(trials []*trial, forms []automaton.Form) (automaton.FormFit, error) {
	return automaton.FitForm(forms, automaton.Telling(tracesOf(trials), checkFitSteps))
}

// judgeByRewards reports a fit, and uses it to judge the episodes that nothing else does. It changes the trials, so they cannot then be replayed.
func (r *Report) judgeByRewards(trials []*trial, fit automaton.FormFit) {
	r.Reward, r.RewardModel, r.Undecided = fit.Reward, &fit.Model, fit.Undecided
	var all []*automaton.Probabilistic
	for _, m := range fit.Machines {
		p := m.Probabilistic()
		p.Model = &fit.Model
		all = append(all, p)
	}
	var impossible []automaton.Trace
	for i, trace := range tracesOf(trials) {
		success, _, ok := all[trace.Task].Infer(fit.Machines[trace.Task], trace.Signals)
		if !ok {
			impossible = append(impossible, trace)
		}
		truth := &trials[i].moments[len(trace.Signals)].truth
		if truth.Unjudged {
			truth.Success = success
		}
	}
	if impossible != nil {
		r.Warnings = append(r.Warnings, fmt.Sprintf("the task cannot give %d of %d episodes, such as one that %v", len(impossible), len(trials), impossible[0]))
	}
}
