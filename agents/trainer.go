package agents

import (
	"context"
	"errors"
	"math"
	"slices"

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
			t.shelve(e)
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
	pace := t.pace()
	parallel.Do(func() { losses = t.learner.Update(pace) }, func() {
		if t.atlas.chart(passages); t.grounding != nil {
			t.grounding.learn()
		}
	})
	if math.IsNaN(losses.Policy + losses.Value) {
		return Progress{}, errors.New("training diverged: try a lower learning_rate")
	}
	return t.progress(losses), nil
}

// shelve gives the library an episode, and the memory of any that it drops to the shard with the least.
func (t *Trainer) shelve(e *episode) {
	for _, dropped := range t.grounding.library.add(e) {
		p := slices.MinFunc(t.practices, func(a, b *practice) int { return len(a.spare) - len(b.spare) })
		p.spare = append(p.spare, dropped.own...)
	}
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
