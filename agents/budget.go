package agents

import (
	"context"
	"math"

	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/rl"
)

// A world that is no grid may be slow, so a run there is to take at most half as many steps again as it learns from, and 20,000.
const (
	// Of those, the learning curves take a share 1/curveCost, and random play some 10,000. The rest is for evaluation.
	evaluationShare, evaluationBase = 0.5 - 1.0/curveCost, 10_000
	// leastEpisodes of each task measure a success near 0.95 to within 0.03.
	leastEpisodes = 200
)

// affordable returns how many episodes of each task, of a given length, the next evaluation may play. It leaves room for a diagnosis.
// It goes by the trainer's own counts, which a resumed run shares.
func (t *Trainer) affordable(length float64) int {
	if envs.WorldOf(t.source) != nil {
		return ConfirmEpisodes
	}
	left := evaluationShare*float64(t.agent.Steps) + evaluationBase - float64(t.statistics.ConfirmSteps)
	return min(int((left/max(length, 1)-contextEpisodes)/float64(t.agent.groups())), ConfirmEpisodes)
}

// leastConfirming returns the fewest episodes that are worth trying. With fewer, not even a success of 1 would be two standard errors above the goal.
func (t *Trainer) leastConfirming() int {
	goal := t.agent.Settings.Goal()
	return int(min(max(math.Ceil(4*goal/(1-goal)), leastEpisodes, float64(t.statistics.LeastConfirming)), ConfirmEpisodes))
}

// evaluateLast ends a run that has confirmed no goal. Fewer than ConfirmEpisodes are enough unless they leave it in doubt whether that is reached.
func (t *Trainer) evaluateLast(ctx context.Context) (Evaluation, error) {
	p, goal := t.progress(rl.Losses{}, nil), t.agent.Settings.Goal()
	// An episode that fails may take the whole horizon.
	episodes := max(t.affordable(p.Success*p.Length+(1-p.Success)*float64(t.agent.Spec.Horizon)), leastEpisodes)
	e, _, err := t.evaluate(ctx, episodes, 0)
	if err == nil && episodes < ConfirmEpisodes && t.agent.Settings.HasGoal() && math.Abs(e.Success-goal) < margin(goal, episodes) {
		e, _, err = t.evaluate(ctx, ConfirmEpisodes, 0)
	}
	return e, err
}
