package agents

import (
	"cmp"
	"context"
	"slices"

	"github.com/nrm/nrm/agents/aids"
	"github.com/nrm/nrm/agents/grounding"
	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/internal/parallel"
	"github.com/nrm/nrm/neural/networks"
	"github.com/nrm/nrm/rl"
	"github.com/nrm/nrm/tasks"
)

// Trainer trains an Agent in one environment. Close it when done.
type Trainer struct {
	agent     *Agent
	source    envs.Source
	workers   []*Worker
	learner   Learner
	grounding *grounding.Trainer // Nil with no grounder.
	records   map[*grounding.Episode]*record
	sampler   *tasks.Sampler // Nil unless each episode has a new task.
	teacher   *aids.RMax
	counts    *aids.Counts   // Nil without the novelty aid.
	shield    *shieldTrainer // Nil without that aid.
	rewards   *rewardFitter  // Nil unless the environment pays its own, and the machines are known.
	induction *induction     // Nil unless the agent learns its machines.
	evaluator *evaluator     // Nil until the first evaluation.
	callbacks []Callback

	uses          uses
	statistics    statistics
	deterministic bool
	transitions   []aids.Transition // These are of the latest round.
	forecasts     []networks.Step
}

// Round is the whole method: collect a rollout, and then learn the grounding and update the policy, side by side.
// It plays at most length steps in each slot. After an error the trainer must not be saved or trained further.
func (t *Trainer) Round(ctx context.Context, length int) (Progress, error) {
	t.setDiscount()
	// Collect. The workers read symbols, track beliefs and act.
	curve, err := t.whileMeasuring(ctx, func() error { return t.learner.Collect(ctx, min(length, t.agent.Settings.Rollout)) })
	if err != nil {
		return Progress{}, err
	}
	if err := t.gather(); err != nil {
		return Progress{}, err
	}
	var losses rl.Losses
	var policyErr, grounderErr error
	rateScale := t.rateScale()
	parallel.Do(func() {
		// Update the policy, by PPO or A2C.
		losses, policyErr = t.learner.Update(ctx, rateScale)
	}, func() {
		// Learn the grounding, by making the rewards of whole episodes likely.
		if t.grounding != nil {
			grounderErr = t.grounding.Learn(ctx)
		}
		t.teacher.Learn(t.transitions)
		if t.shield != nil {
			t.shield.learn(t.forecasts)
		}
	})
	if grounderErr == nil && followGrounder(t.agent) {
		grounderErr = parallel.Try(len(t.workers), func(i int) error { return t.workers[i].encodeAgain() })
	}
	return t.progress(losses, curve), cmp.Or(policyErr, grounderErr)
}

// gather takes what the workers have collected, and fits to it what the agent is not told: the rewards' model, or the machines.
func (t *Trainer) gather() error {
	var visits []aids.Visit
	t.transitions, t.forecasts = t.transitions[:0], nil
	for _, w := range t.workers {
		t.agent.Steps, t.transitions = t.agent.Steps+w.steps, append(t.transitions, w.transitions...)
		visits, w.visits = append(visits, w.visits...), w.visits[:0]
		t.forecasts, w.forecasts = append(t.forecasts, w.forecasts...), nil
		for _, e := range w.exemplars {
			t.agent.exemplars.Add(e.symbol, e.features)
		}
		t.statistics.add(w.outcomes)
		for _, r := range w.finished {
			if t.rewards != nil {
				t.rewards.add(t.agent, r.Trace)
			}
			t.store(r)
		}
		w.steps, w.transitions, w.outcomes, w.finished, w.exemplars = 0, w.transitions[:0], w.outcomes[:0], nil, nil
	}
	if achieved := t.statistics.endRound(t.agent.Steps); t.counts != nil {
		t.counts.Learn(visits, t.agent.Steps, achieved)
	}
	if t.induction != nil {
		return t.induction.revise(t)
	} else if t.rewards == nil {
		return nil
	}
	changed, err := t.rewards.update(t.agent, t.workers)
	if changed && t.grounding != nil {
		// Strata follow from the rewards as they are decoded.
		episodes := slices.Collect(t.grounding.Buffer.All())
		t.grounding.Buffer.Clear()
		for _, e := range episodes {
			t.store(t.records[e])
		}
	}
	return err
}

// store gives the grounder an episode, and the memory of any that it drops to the worker with the least.
func (t *Trainer) store(r *record) {
	if t.grounding == nil {
		return
	}
	if t.records[&r.Episode] = r; t.grounding.Buffer.Merges {
		r.own = nil // Most of it is let go at once.
	}
	for _, dropped := range t.grounding.Add(&r.Episode) {
		w := slices.MinFunc(t.workers, func(a, b *Worker) int { return len(a.spare) - len(b.spare) })
		w.spare = append(w.spare, t.records[dropped].own...)
		delete(t.records, dropped)
	}
}

// setDiscount shortens the policy's view as it masters a task of few steps.
func (t *Trainer) setDiscount() {
	a := t.agent
	if learner, ok := t.learner.(*rl.Learner); ok && a.uses(aids.Discount) && !a.continuous() && endsAtAcceptance(a.Machines[0]) {
		learner.SetGamma(t.statistics.Mastery.Gamma(a.Settings.Gamma, t.progress(rl.Losses{}, nil).Length))
	}
}

// rateScale returns the share of its learning rate at which the policy learns now.
func (t *Trainer) rateScale() float64 {
	switch {
	case t.teacher.Trusted():
		return aids.ImitationRate
	case t.agent.Settings.Uses(aids.Annealing) && t.sampler != nil:
		return t.statistics.Mastery.RateScale() * aids.SampledRateScale(t.agent.Steps)
	case t.agent.Settings.Uses(aids.Annealing):
		return t.statistics.Mastery.RateScale()
	}
	return 1
}

// Agent returns the agent being trained. Do not use it during a round.
func (t *Trainer) Agent() *Agent { return t.agent }

// Deterministic reports whether the environment's episodes follow from their seeds, as they must for a resumed run to repeat.
func (t *Trainer) Deterministic() bool { return t.deterministic }

// Close ends the trainer's environments. Its agent stays usable.
func (t *Trainer) Close() error {
	var all []*vecEnv
	for _, w := range t.workers {
		all = append(all, w.vecEnv)
	}
	if t.evaluator != nil {
		all = append(all, t.evaluator.envs...)
	}
	return closeAll(all)
}
