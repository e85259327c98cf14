package agents

import (
	"context"
	"math"

	"github.com/nrm/nrm/agents/internal/seeds"
	"github.com/nrm/nrm/rl"
)

const (
	// ConfirmEpisodes is the number of fresh episodes of each task that confirm a success rate. A world that is no grid may be asked for fewer.
	ConfirmEpisodes = 1000
	// trialEpisodes are played first, so that an agent well short of its goal costs little.
	trialEpisodes = 128
	// exploringSlack is how far below the goal training may be while evaluation, which explores less, is there.
	exploringSlack = 0.2
	// confirmSpacing is the share by which the steps grow between two tries.
	confirmSpacing = 0.1
	// lapPatience is the share by which the steps grow with no gain in laps before those count as settled.
	lapPatience = 0.5
)

// due reports whether it is worth asking if the agent has reached its goal.
func (t *Trainer) due() bool {
	s, p := t.agent.Settings, t.progress(rl.Losses{}, nil)
	return s.HasGoal() && p.Steps >= t.statistics.NextConfirm && p.Success > max(s.Goal()-exploringSlack, 0) && t.settled(p) && t.affordable(p.Length) >= t.leastConfirming()
}

// settled reports whether all but the success rate lets training stop. With no rate given, the grounder, the paths and the laps must have settled.
func (t *Trainer) settled(p Progress) bool {
	a := t.agent
	t.schedule()
	switch {
	case t.induction != nil && !t.induction.settled(a.Steps):
		return false
	case a.Settings.Until == 0 && float64(a.Steps) < (1+lapPatience)*float64(t.statistics.BestLapStep):
		return false
	case a.Settings.Until == 0 && endsAtAcceptance(a.Machines[0]) && !t.round.FollowsPlan && a.kind.Policy == nil && !t.statistics.pathsSettled(a.Steps):
		return false // A plan is the shortest already.
	case !a.Grounds() || a.Frozen():
		return true
	case a.Aware() && !t.grounding.Converged():
		return false
	}
	return a.Settings.Until > 0 || t.grounding.Settled(p.FreshNLL)
}

// confirm reports whether fresh episodes confirm the goal: their success rate must
// pass it by two standard errors, or one lucky try among many would end training.
func (t *Trainer) confirm(ctx context.Context) (e Evaluation, confirmed bool, err error) {
	goal, episodes, s := t.agent.Settings.Goal(), t.affordable(t.progress(rl.Losses{}, nil).Length), &t.statistics
	bar, spent := min(goal+margin(goal, episodes), 1), 0
	sizes := []int{trialEpisodes, episodes}
	if episodes < ConfirmEpisodes {
		sizes = sizes[1:]
	}
	for _, size := range sizes {
		if e, confirmed, err = t.evaluate(ctx, size, bar); err != nil {
			return e, false, err
		}
		if spent += t.evaluator.steps; confirmed {
			continue
		}
		s.NextConfirm, s.ConfirmSteps = int(float64(t.agent.Steps)*(1+confirmSpacing)), s.ConfirmSteps+spent
		if e.Success > goal && e.Episodes >= trialEpisodes {
			s.LeastConfirming = 2 * episodes // The margin was too wide for this agent.
		}
		break
	}
	return e, confirmed, nil
}

// margin is two standard errors of a success rate.
func margin(rate float64, episodes int) float64 {
	return 2 * math.Sqrt(rate*(1-rate)/float64(episodes))
}

// evaluate plays episodes that no other evaluation uses.
func (t *Trainer) evaluate(ctx context.Context, episodes int, bar float64) (e Evaluation, passed bool, err error) {
	if t.evaluator == nil {
		if t.evaluator, err = newEvaluator(t.agent, t.source); err != nil {
			return e, false, err
		}
	}
	seed := seeds.Evaluation.Rand(t.agent.Settings.Seed, uint64(t.agent.Steps)<<16|uint64(episodes)).Uint64()
	return t.evaluator.evaluate(ctx, episodes, seed, bar)
}
