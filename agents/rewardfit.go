package agents

import (
	"slices"

	"github.com/nrm/nrm/automaton"
)

// rewardFitter keeps the model of an environment's own rewards up to date.
type rewardFitter struct {
	// Eventful holds recent episodes in which something gained or that were impossible. Lost holds
	// the others that paid or terminated, which would crowd out a rare success, and Idle the rest.
	Eventful []automaton.Trace `json:"eventful"`
	Lost     []automaton.Trace `json:"lost,omitempty"`
	Idle     []automaton.Trace `json:"idle"`
	// A fit comes at the step Due, or from the step Allowed if an episode was impossible.
	Due     int  `json:"due"`
	Allowed int  `json:"allowed"`
	Stale   bool `json:"stale"`
	// Impossible counts the episodes that the model of their time could not give.
	Impossible int `json:"impossible"`
	// fitted holds the episodes of the latest round's fit, if it had one.
	fitted []automaton.Trace
}

const (
	// A fit reads about fitSteps steps of eventful episodes, and a quarter as many of each other kind, but at least fitEpisodes of each.
	fitSteps, fitEpisodes = 3000, 12
	// fitSpacing is the least share by which the steps grow between two fits, in case none can explain everything.
	fitSpacing = 0.05
)

// add takes in an episode that has ended.
func (f *rewardFitter) add(a *Agent, trace automaton.Trace) {
	p := a.tasks[trace.Task].Probabilistic
	possible := p.Possible(trace.Signals)
	if !possible {
		f.Stale = true
		f.Impossible++
	}
	fits := make([]float64, len(p.Signals))
	gained, lost := false, false
	for t, signal := range trace.Signals {
		decoded, _ := p.Decode(fits, signal, t)
		gained = gained || p.Gains(decoded)
		lost = lost || signal.Terminated || p.Pays(decoded)
	}
	switch {
	case gained || !possible:
		f.Eventful = keepRecent(append(f.Eventful, trace), fitSteps)
	case lost:
		f.Lost = keepRecent(append(f.Lost, trace), fitSteps/4)
	default:
		f.Idle = keepRecent(append(f.Idle, trace), fitSteps/4)
	}
}

func keepRecent(traces []automaton.Trace, steps int) []automaton.Trace {
	first := len(traces)
	for first > 0 && (steps > 0 || len(traces)-first < fitEpisodes) {
		first--
		steps -= len(traces[first].Signals)
	}
	return slices.Delete(traces, 0, first)
}

// update fits the model again if it is time to, and reports whether it did. Until enough episodes have ended, it reads the live ones too.
func (f *rewardFitter) update(a *Agent, workers []*Worker) (bool, error) {
	f.fitted = nil
	traces := slices.Concat(f.Eventful, f.Lost, f.Idle)
	early := len(f.Eventful)+len(f.Lost) < fitEpisodes
	if a.Steps < f.Due && (!f.Stale && !early || a.Steps < f.Allowed) {
		return false, nil
	}
	for _, w := range workers {
		for _, e := range w.episodes {
			if early && !e.Ended && len(e.Signals) > 0 {
				traces = append(traces, e.Trace)
			}
		}
	}
	if len(traces) == 0 {
		return false, nil
	}
	model, err := automaton.FitRewards(a.probabilistic(), traces)
	if err != nil {
		return false, err
	}
	setRewards(a, &model)
	f.fitted = traces
	f.Due, f.Allowed, f.Stale = 2*a.Steps, int(float64(a.Steps)*(1+fitSpacing)), false
	return true, nil
}

// FittedTraces returns the episodes to which the latest round fitted the environment's own rewards, or nil if it made no fit.
// A caller can give them to [automaton.FitForm], to learn whether other machines would suit them better. They last until the next round.
func (t *Trainer) FittedTraces() []automaton.Trace {
	if t.rewards == nil {
		return nil
	}
	return t.rewards.fitted
}

// ImpossibleEpisodes counts the episodes of training whose rewards the model of their time could not give.
func (t *Trainer) ImpossibleEpisodes() int {
	if t.rewards == nil {
		return 0
	}
	return t.rewards.Impossible
}

func setRewards(a *Agent, model *automaton.RewardModel) {
	a.Rewards = model
	for _, task := range a.tasks {
		task.Probabilistic.Model = model
	}
}
