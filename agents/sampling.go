package agents

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/nrm/nrm/agents/belief"
	"github.com/nrm/nrm/agents/internal/seeds"
	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/ltlf"
	"github.com/nrm/nrm/tasks"
)

// mostSampledStates bounds the machine that is compiled for each training episode. The largest published training task has 1,296.
const mostSampledStates = 5000

func (s Settings) checkSample() error {
	if s.Sample == "" && len(s.HoldOut) > 0 {
		return &SettingError{Problem: "hold_out keeps formulas from being drawn", Key: "sample"}
	}
	if s.Sample == "" {
		return nil
	}
	sampler, err := tasks.ParseSampler(s.Sample)
	switch kind := s.kind(); {
	case err != nil:
		return err
	case kind.Tracker == nil || kind.Policy != nil || kind.LearnsMachine:
		return fmt.Errorf("the %s agent cannot train on sampled tasks: that needs a belief over a known machine, and the usual policy", s.Agent)
	case s.Loss == semanticName:
		return errors.New("the semantic loss learns the rewards of each task apart, so it cannot train on sampled tasks")
	case sampler.MostStates() > mostSampledStates:
		return fmt.Errorf("the sampler %s draws tasks of over %d states; train on smaller ones, and evaluate on these: %w", s.Sample, mostSampledStates, automaton.ErrLimit)
	}
	return nil
}

// taskSampler draws the tasks of training episodes.
type taskSampler struct {
	*tasks.Sampler
	heldOut []*automaton.Machine
}

// newSampler returns that of an agent's training episodes, or nil.
func newSampler(a *Agent, source envs.Source) (*taskSampler, error) {
	switch {
	case a.Settings.Sample == "":
		return nil, nil
	case source.Spec().OwnRewards:
		return nil, errors.New("this environment pays its own rewards, and so cannot be given new tasks: have it tell its symbols, and pay nothing")
	case !endsAtAcceptance(a.Machines[0]):
		return nil, errors.New("sampled tasks end at acceptance")
	}
	sampler, err := tasks.ParseSampler(a.Settings.Sample)
	if err != nil {
		return nil, err
	}
	s := &taskSampler{Sampler: sampler}
	for _, text := range a.Settings.HoldOut {
		m, err := compileHeldOut(a, text)
		if err != nil {
			return nil, fmt.Errorf("hold_out %q: %w", text, err)
		}
		s.heldOut = append(s.heldOut, m)
	}
	return s, sampler.Check(a.Symbols())
}

func compileHeldOut(a *Agent, text string) (*automaton.Machine, error) {
	formula, err := ltlf.Parse(text, ltlf.Default)
	if err != nil {
		return nil, err
	}
	return ltlf.Machine(formula, a.Symbols(), automaton.Sparse)
}

// drawTask returns the task of the training episode with a seed.
func (t *Trainer) drawTask(seed uint64) (*belief.Task, error) {
	const mostDraws = 1000
	a := t.agent
	rng := seeds.Tasks.Rand(a.Settings.Seed, seed)
	for range mostDraws {
		m, err := t.sampler.Draw(a.Symbols(), rng).Machine(a.Symbols(), a.sampleReward())
		if err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(t.sampler.heldOut, m.EndsAlike) {
			return belief.NewTask(m), nil
		}
	}
	return nil, fmt.Errorf("hold_out leaves the sampler %s next to no tasks", a.Settings.Sample)
}

// sampleReward returns the reward of drawn tasks. If the settings name none, it is the dense reward that the agent's own
// machines have, so an agent that was stored when distance was the default keeps that.
func (a *Agent) sampleReward() automaton.Reward {
	if a.Machines[0].Costs == nil {
		return cmp.Or(a.Settings.SampleReward, automaton.Distance)
	}
	return cmp.Or(a.Settings.SampleReward, automaton.Progress)
}

// Generalises reports whether the agent was trained on sampled tasks, so that nothing in its policy depends on a task.
func (a *Agent) Generalises() bool { return a.Settings.Sample != "" }

// ErrFixedTasks is the error of giving other tasks to an agent that does not generalise.
var ErrFixedTasks = errors.New("the agent's policy knows only the tasks that it was trained on")

// WithTasks returns the agent with other tasks over its Symbols, to be played with no training. It shares the agent's weights.
// A machine may be an [automaton.Conjunction]. An agent that does not generalise takes only all of its own tasks.
func (a *Agent) WithTasks(machines ...*automaton.Machine) (*Agent, error) {
	if err := checkMachines(machines); err != nil {
		return nil, err
	} else if !slices.Equal(machines[0].Symbols, a.Symbols()) {
		return nil, fmt.Errorf("the tasks are over %v, and the agent reads %v", machines[0].Symbols, a.Symbols())
	}
	if !a.Generalises() {
		same := func(m, own *automaton.Machine) bool {
			return slices.Equal(m.Next, own.Next) && slices.Equal(m.Rewards, own.Rewards) && m.End == own.End
		}
		if !slices.EqualFunc(machines, a.Machines, same) {
			return nil, ErrFixedTasks
		}
		return a, nil
	}
	other := *a
	other.setTasks(machines)
	other.history.SourceTasks, other.history.SourceWorld = a.history.taught(a.Machines)
	other.history.maps, other.episode, other.pooled = nil, nil, false
	if a.model != nil {
		other.model = a.model.Share()
	}
	return &other, nil
}

// WithExamples is WithTasks for draws of one sampler. An evaluation spreads its episodes over them, and gives one success rate.
func (a *Agent) WithExamples(machines ...*automaton.Machine) (*Agent, error) {
	if !a.Generalises() {
		return nil, ErrFixedTasks
	}
	other, err := a.WithTasks(machines...)
	if err == nil {
		other.pooled = true
	}
	return other, err
}

// groups returns the number of tasks whose success rates are kept apart.
func (a *Agent) groups() int {
	if a.pooled {
		return 1
	}
	return len(a.Machines)
}
