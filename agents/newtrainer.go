package agents

import (
	"errors"
	"fmt"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/internal/parallel"
	"github.com/nrm/nrm/rl"
)

// Check returns the error that NewTrainerWith would give for settings that do not suit an environment.
func Check(source envs.Source, machines []*automaton.Machine, settings Settings, given Given) error {
	_, err := newAgentFor(source, machines, settings, given)
	return err
}

func newAgentFor(source envs.Source, machines []*automaton.Machine, settings Settings, given Given) (*Agent, error) {
	if settings.LearnsMachine() && settings.Check() == nil {
		machines = blankMachines(len(machines), settings.MaxSymbols)
	}
	a, err := newAgent(source.Spec(), machines, settings)
	if err != nil {
		return nil, err
	}
	if _, tellsSymbols := source.(envs.Prober); a.kind.inspects && !tellsSymbols {
		return nil, fmt.Errorf("the %s agent is given the truth, and this environment tells only rewards", settings.Agent)
	}
	if err = a.receive(source, given); err == nil && a.kind.tabular {
		err = checkFramesRecur(source)
	}
	return a, err
}

// NewTrainer returns a trainer for a new agent. The source must pay by the given machines.
func NewTrainer(source envs.Source, machines []*automaton.Machine, settings Settings) (*Trainer, error) {
	return NewTrainerWith(source, machines, settings, Given{})
}

// NewTrainerWith is NewTrainer for an agent that starts with labelled frames or another's grounder.
func NewTrainerWith(source envs.Source, machines []*automaton.Machine, settings Settings, given Given) (*Trainer, error) {
	agent, err := newAgentFor(source, machines, settings, given)
	if err != nil {
		return nil, err
	}
	t, err := openTrainer(agent, source)
	if err != nil {
		return nil, err
	}
	if err := t.begin(given); err != nil {
		return nil, errors.Join(err, t.Close())
	}
	return t, nil
}

// Trainer returns a trainer that goes on from the agent's weights, with new episodes and optimisers. It shares the agent.
func (a *Agent) Trainer(source envs.Source) (*Trainer, error) {
	t, err := openTrainer(a, source)
	if err != nil {
		return nil, err
	}
	t.compile()
	if err := t.beginEpisodes(); err != nil {
		return nil, errors.Join(err, t.Close())
	}
	return t, nil
}

// openTrainer returns a trainer with no learner and no episode begun.
func openTrainer(a *Agent, source envs.Source) (*Trainer, error) {
	s := a.Settings
	all, truths, err := a.openSenses(source, s.Shards, s.Envs/s.Shards)
	if err != nil {
		return nil, err
	}
	t := &Trainer{agent: a, source: source, atlas: newAtlas(a.Spec.Actions)}
	t.atlas.Closed = s.Advice == 0 || a.kind.tabular
	for i := range all {
		t.practices = append(t.practices, &practice{senses: all[i], truth: truths[i], atlas: t.atlas, tally: &t.tally, shard: i, plays: make([]play, s.Envs/s.Shards)})
	}
	return t, nil
}

// compile makes the learners of the policy, the grounder and the machines.
func (t *Trainer) compile() {
	a, s := t.agent, t.agent.Settings
	if a.kind.tabular {
		t.learner = &qLearner{table: a.table, practices: t.practices}
	} else {
		shards := make([]rl.Env, len(t.practices))
		for i, p := range t.practices {
			shards[i] = p
		}
		t.learner = rl.NewLearner(a.policy, shards, s.Settings, random(s.Seed, learnerStream, 0).Uint64())
	}
	if a.grounder != nil {
		t.grounding = newGrounding(a)
	}
	if a.kind.induces {
		t.induction = newInduction(a, t.grounding)
	}
}

// begin fits the encoder, takes any labels, and starts an episode in every slot.
func (t *Trainer) begin(given Given) (err error) {
	parallel.Do(func() {
		if given.Grounder == nil {
			err = t.fitEncoder()
		}
	}, t.compile)
	if err != nil {
		return err
	}
	if err := t.agent.label(t.source, given); err != nil {
		return err
	}
	return t.beginEpisodes()
}

// fitEncoder shows the encoder random play.
func (t *Trainer) fitEncoder() error {
	a := t.agent
	rng := random(a.Settings.Seed, encoderStream, 0)
	w := a.newWanderer(t.practices[0].batch, rng, trainingSeed)
	return a.encoder.fit(func() ([]byte, error) {
		move, err := w.next()
		a.Steps += min(w.steps, 1)
		return move.Obs, err
	}, rng)
}

func (t *Trainer) beginEpisodes() error {
	return parallel.Try(len(t.practices), func(i int) error {
		p := t.practices[i]
		for slot := range p.plays {
			p.begin(slot)
		}
		_, err := p.act()
		return err
	})
}
