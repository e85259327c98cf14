package agents

import (
	"context"
	"math"

	"github.com/nrm/nrm/agents/internal/seeds"
	"github.com/nrm/nrm/envs"
)

// A world that is no grid may be slow, so a run there aims at env_steps ≤ 1.5 × steps + 20,000.
const (
	// Of those, the learning curves take a share 1/curveCost, and random play some 10,000. The rest is for evaluation.
	evaluationShare, evaluationBase = 0.5 - 1.0/curveCost, 10_000
	// leastEpisodes of each task measure a success near 0.95 to within 0.03.
	leastEpisodes = 200
	// With under fewestEpisodes, two standard errors would be no guide to how rare a result is.
	fewestEpisodes = 32
)

// affordable returns how many episodes of each task, of a given length, the next evaluation may play, once some
// further steps have been spent. It leaves room for a diagnosis. It goes by the trainer's own counts, which a resumed run shares.
func (t *Trainer) affordable(length float64, spent int) int {
	if envs.WorldOf(t.source) != nil {
		return ConfirmEpisodes
	}
	left := evaluationShare*float64(t.agent.Steps) + evaluationBase - float64(t.statistics.ConfirmSteps+spent)
	return min(int((left/max(length, 1)-contextEpisodes)/float64(t.agent.groups())), ConfirmEpisodes)
}

// fewestConfirming returns the fewest episodes that can confirm a goal. With fewer, not even a success of 1 would be two standard errors above it.
func fewestConfirming(goal float64) int {
	return int(min(max(math.Ceil(4*goal/(1-goal)), fewestEpisodes), ConfirmEpisodes))
}

// leastConfirming returns the fewest episodes that are likely to confirm the goal, by the tries so far.
func (t *Trainer) leastConfirming() int {
	return min(max(fewestConfirming(t.agent.Settings.Goal()), t.statistics.LeastConfirming), ConfirmEpisodes)
}

// conclude evaluates an agent whose training has ended, given whether its goal was confirmed, and in how many steps.
// The episodes are fresh. Those that chose the stop would flatter the agent, since training stops when they happen to go well.
func (t *Trainer) conclude(ctx context.Context, confirmed bool, spent int) (Result, error) {
	latest, goal := t.statistics.latest(), t.agent.Settings.Goal()
	success := lowestSuccess(latest, t.agent.groups())
	// An episode that fails may take the whole horizon.
	length := success*meanLength(latest) + (1-success)*float64(t.agent.Spec.Horizon)
	episodes := max(t.affordable(length, spent+diagnosisSteps), leastEpisodes)
	e, _, err := t.evaluate(ctx, seeds.ForEvaluation, episodes, 0)
	inDoubt := !confirmed && t.agent.Settings.HasGoal() && math.Abs(e.Success-goal) < margin(goal, episodes)
	if err == nil && inDoubt && episodes < ConfirmEpisodes {
		e, _, err = t.evaluate(ctx, seeds.ForEvaluation, ConfirmEpisodes, 0)
	}
	// A confirmed goal stands unless the fresh episodes fall short of it by more than their noise.
	solved := e.Success >= goal || confirmed && e.Success >= goal-margin(goal, episodes)
	return Result{Solved: solved, Steps: t.agent.Steps, Evaluation: e}, err
}
