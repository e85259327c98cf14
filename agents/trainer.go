package agents

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/internal/parallel"
	"github.com/nrm/nrm/neural"
	"github.com/nrm/nrm/rl"
)

// Trainer trains an Agent in one environment. Close it when done.
type Trainer struct {
	agent     *Agent
	source    envs.Source
	practices []*practice
	learner   learner
	atlas     *atlas
	grounding *grounding // Nil for an agent with no grounder.
	induction *induction // Nil for an agent that does not learn its machines.
	examiner  *examiner  // Nil until the first evaluation.
	tally     tally
	passages  []passage // Those of the latest round.
}

// learner improves an agent's way of acting, a rollout at a time.
type learner interface {
	Collect() error
	Update(pace float64) rl.Losses
	Keep(archive *neural.Archive, name string)
}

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
	batch := t.practices[0].batch
	move := []envs.Move{{Obs: make([]byte, a.Spec.Size()), Terminated: true}}
	wander := func() ([]byte, error) {
		m := &move[0]
		if m.Terminated || m.Truncated {
			m.Terminated, m.Truncated = false, false
			return m.Obs, batch.Reset([]envs.Start{{Task: rng.IntN(len(a.Machines)), Seed: trainingSeed(rng), Obs: m.Obs}})
		}
		m.Action = rng.IntN(a.Spec.Actions)
		a.Steps++
		return m.Obs, batch.Step(move)
	}
	return a.encoder.fit(wander, rng)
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

// Agent returns the agent being trained. Do not use it during a round.
func (t *Trainer) Agent() *Agent { return t.agent }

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

// Close ends the trainer's environments. Its agent stays usable.
func (t *Trainer) Close() (err error) {
	for _, p := range t.practices {
		err = errors.Join(err, p.batch.Close())
	}
	if t.examiner != nil {
		err = errors.Join(err, t.examiner.close())
	}
	return err
}

// Round plays one rollout, and lets the policy and the grounder learn from it.
func (t *Trainer) Round() (Progress, error) {
	if err := t.learner.Collect(); err != nil {
		return Progress{}, err
	}
	passages := t.passages[:0]
	for _, p := range t.practices {
		passages = append(passages, p.passages...)
		t.tally.add(p.outcomes)
		for _, e := range p.finished {
			t.grounding.library.add(e)
		}
		p.passages, p.outcomes, p.finished = p.passages[:0], p.outcomes[:0], nil
	}
	t.agent.Steps, t.passages = t.agent.Steps+len(passages), passages
	t.tally.updateMastery()
	if t.induction != nil {
		if err := t.induction.revise(t.practices); err != nil {
			return Progress{}, err
		}
	}
	var losses rl.Losses
	parallel.Do(func() {
		losses = t.learner.Update(t.pace())
		t.atlas.chart(passages)
	}, func() {
		if t.grounding != nil {
			t.grounding.learn()
		}
	})
	if math.IsNaN(losses.Policy + losses.Value) {
		return Progress{}, errors.New("training diverged: try a lower learning_rate")
	}
	return t.progress(losses), nil
}

// pace returns the share of its learning rate at which the policy learns now.
func (t *Trainer) pace() float64 {
	if t.atlas.Trusted {
		return advisedPace
	}
	return 1 + (masteredPace-1)*t.tally.Mastery
}

// Result is how training ended.
type Result struct {
	// Solved says that the evaluation reached the goal of the settings.
	Solved bool `json:"solved"`
	Steps  int  `json:"steps"`
	Evaluation
}

// Train plays rounds until the settings say stop, and evaluates the agent. It
// calls report, if not nil, after each round: the trainer may be saved then. If
// the context ends it returns that error, and may be saved or trained further.
func (t *Trainer) Train(ctx context.Context, report func(Progress) error) (Result, error) {
	s := t.agent.Settings
	for {
		if t.due() {
			evaluation, confirmed, err := t.confirm(ctx)
			if confirmed || err != nil {
				return Result{Solved: confirmed, Steps: t.agent.Steps, Evaluation: evaluation}, err
			}
		}
		if t.agent.Steps >= s.Cap() {
			evaluation, _, err := t.examine(ctx, ConfirmEpisodes, 0)
			return Result{Solved: evaluation.Success >= s.Goal(), Steps: t.agent.Steps, Evaluation: evaluation}, err
		}
		if err := ctx.Err(); err != nil {
			return Result{}, err
		}
		progress, err := t.Round()
		if err == nil && report != nil {
			err = report(progress)
		}
		if err != nil {
			return Result{}, err
		}
	}
}
