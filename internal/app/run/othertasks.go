package run

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/nrm/nrm/agents"
	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/tasks"
)

// OtherTasks is what a run is to play in place of its own tasks. The zero value keeps those.
type OtherTasks struct {
	// Tasks, or else the draws from a Seed of the sampler that Sample names.
	Tasks  []*tasks.Task
	Sample string
	Seed   uint64
	End    automaton.End
	// Factored lets a large conjunction run as its parts. Only an evaluation can take that.
	Factored bool
}

func examples(sample string, symbols []string, seed uint64) ([]*tasks.Task, error) {
	sampler, err := tasks.ParseSampler(sample)
	if err != nil {
		return nil, err
	}
	return sampler.Examples(symbols, seed)
}

// With returns the run as it would be with other tasks, to be played and not trained.
func (r *Run) With(other OtherTasks) (_ *Run, err error) {
	switch {
	case r.Ground != nil && (other.Sample != "" || len(other.Tasks) > 0):
		return nil, agents.ErrNoPolicy
	case other.Sample != "" && len(other.Tasks) > 0:
		return nil, errors.New("give either tasks or a sampler")
	case other.Sample != "":
		if other.Tasks, err = examples(other.Sample, r.Symbols(), other.Seed); err != nil {
			return nil, err
		}
		// Under another end than acceptance, a conjunction is built whole for an evaluation too.
		if !other.Factored || cmp.Or(other.End, automaton.EndAccept) != automaton.EndAccept {
			if err := tasks.CheckWhole(other.Tasks, r.Symbols()); err != nil {
				return nil, err
			}
		}
	case len(other.Tasks) == 0 && other.End != "":
		return nil, errors.New("an end goes with tasks: name them too")
	case len(other.Tasks) == 0:
		return r, nil
	}
	with := *r
	with.trained, with.pooled, with.source, with.Tasks, with.Machines = r, other.Sample != "", nil, nil, nil
	for _, task := range other.Tasks {
		if err := with.addTask(task.WithEnd(other.End), r.Symbols(), other.Factored); err != nil {
			return nil, err
		}
	}
	return &with, nil
}

// retask gives the agent of the run that was trained the tasks of this one.
func (r *Run) retask(agent *agents.Agent) (other *agents.Agent, err error) {
	if r.pooled {
		other, err = agent.WithExamples(r.Machines...)
	} else {
		other, err = agent.WithTasks(r.Machines...)
	}
	if errors.Is(err, agents.ErrFixedTasks) {
		err = fmt.Errorf("%s cannot generalise: %w. Train with --sample mixed for one that plays any task", r.Dir, err)
	}
	return other, err
}
