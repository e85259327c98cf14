package agents

import (
	"cmp"
	"context"
	"slices"

	"github.com/nrm/nrm/agents/aids"
	"github.com/nrm/nrm/agents/grounding"
	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/internal/parallel"
	"github.com/nrm/nrm/rl"
)

// Trainer trains an Agent in one environment. Close it when done.
type Trainer struct {
	agent     *Agent
	source    envs.Source
	workers   []*Worker
	learner   Learner
	grounding *grounding.Trainer // Nil with no grounder.
	records   map[*grounding.Episode]*record
	sampler   *taskSampler  // Nil unless each episode has a new task.
	rewards   *rewardFitter // Nil unless the environment pays its own, and the machines are known.
	induction *induction    // Nil unless the agent learns its machines.
	evaluator *evaluator    // Nil until the first evaluation.
	watch     *frameWatch   // Nil unless WatchFrames was called.
	callbacks []Callback

	statistics    statistics
	round         aids.Round // The schedule of the round under way.
	deterministic bool
}

// Round is one round of the method. It plays at most length steps in each slot.
// After an error the trainer must not be saved or trained further.
func (t *Trainer) Round(ctx context.Context, length int) (Progress, error) {
	// Play. Each action is drawn from policy(features, belief), and Worker.takeStep takes in its result.
	t.schedule()
	curve, err := t.whileMeasuring(ctx, func() error { return t.learner.Collect(ctx, min(length, t.agent.Settings.Rollout)) })
	if err != nil {
		return Progress{}, err
	}
	// Give the grounder the episodes that have finished.
	if err := t.gather(); err != nil {
		return Progress{}, err
	}
	// Learn. The policy and the grounder share no weights, so they learn side by side.
	t.schedule()
	var losses rl.Losses
	err = t.sideBySide(func() (err error) {
		// The policy learns from the rollout by PPO or A2C, or from its memory of all rollouts by SAC or DQN.
		losses, err = t.learner.Update(ctx, t.round.RateScale)
		return err
	}, func() error {
		// The grounder minimises −log P(rewards | frames) of whole episodes, summed over all sequences of symbols.
		return t.grounding.Learn(ctx)
	})
	if err != nil {
		return Progress{}, err
	}
	t.statistics.KL = losses.KL
	return t.progress(losses, curve), t.refreshFeatures()
}

// sideBySide has the policy, any grounder and the aids learn from a round.
func (t *Trainer) sideBySide(policy, grounder func() error) error {
	// An off-policy learner reads the aids' state as it replays, so the aids must wait for it.
	aidsWait := t.agent.Settings.OffPolicy()
	var policyErr, grounderErr error
	parallel.Do(func() { policyErr = policy() }, func() {
		if t.grounding != nil {
			grounderErr = grounder()
		}
		if !aidsWait {
			t.agent.aids.Learn(&t.round)
		}
	})
	if aidsWait {
		t.agent.aids.Learn(&t.round)
	}
	return cmp.Or(policyErr, grounderErr)
}

// schedule has the aids say how the policy is to learn now, and tells the learner.
func (t *Trainer) schedule() {
	a := t.agent
	t.round = aids.Round{
		Steps: a.Steps, Length: meanLength(t.statistics.Recent), Success: t.statistics.achieved(), SuccessAverage: a.successAverage, KL: t.statistics.KL,
		Gamma: a.Settings.Gamma, Lambda: a.Settings.Lambda, RateScale: 1, ShapingScale: 1,
	}
	a.aids.Schedule(&t.round)
	if learner, ok := t.learner.(rl.Learner); ok {
		learner.SetDiscount(t.round.Gamma, t.round.Lambda)
		learner.Correlate(t.round.NoiseCorrelation)
	}
}

// refreshFeatures encodes the latest frames again, if their features depend on the grounder's weights.
func (t *Trainer) refreshFeatures() error {
	if !followGrounder(t.agent) {
		return nil
	}
	return parallel.Try(len(t.workers), func(i int) error { return t.workers[i].encodeAgain() })
}

// gather takes what the workers have collected, and fits to it what the agent is not told: the rewards' model, or the machines.
func (t *Trainer) gather() error {
	for _, w := range t.workers {
		t.agent.Steps += w.steps
		t.statistics.add(w.outcomes)
		for _, r := range w.finished {
			if t.rewards != nil {
				t.rewards.add(t.agent, r.Trace)
			}
			if r.sights != nil {
				t.watch.add(t.agent, r)
			}
			t.checkDetector(&r.Episode)
			t.store(r)
		}
		w.steps, w.outcomes, w.finished = 0, w.outcomes[:0], nil
	}
	t.statistics.endRound(t.agent.Steps)
	t.agent.successAverage = movedSuccessAverage(t.agent.successAverage, t.statistics.achieved())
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
	t.records[&r.Episode] = r
	if t.grounding.Buffer.Merges {
		r.own = nil // Most of it is let go at once.
	}
	for _, dropped := range t.grounding.Add(&r.Episode) {
		w := slices.MinFunc(t.workers, func(a, b *Worker) int { return len(a.spare) - len(b.spare) })
		w.spare = append(w.spare, t.records[dropped].own...)
		delete(t.records, dropped)
	}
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
