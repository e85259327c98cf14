package agents

import (
	"context"
	"math"
	"math/rand/v2"

	"github.com/nrm/nrm/agents/internal/seeds"
	"github.com/nrm/nrm/rl"
)

const (
	// ConfirmEpisodes is the most episodes of each task that confirm a success rate, and that a result reports. A world that is no grid may be asked for fewer.
	ConfirmEpisodes = 1000
	// A confirmation that fails after this many episodes has measured the success well enough to ask for more next time.
	tellingEpisodes = 128
	// A first look plays at least one in firstLookParts of the episodes that a confirmation may play.
	firstLookParts = 5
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
	if !s.HasGoal() || p.Steps < t.statistics.NextConfirm {
		return false
	}
	latest := t.statistics.latest()
	hopeful := lowestSuccess(latest, t.agent.groups()) > max(s.Goal()-exploringSlack, 0)
	return hopeful && t.settled(p) && t.affordable(meanLength(latest), 0) >= fewestConfirming(s.Goal())
}

// settled reports whether all but the success rate lets training stop. With no rate given, the grounder, the paths and the laps must have settled.
func (t *Trainer) settled(p Progress) bool {
	a := t.agent
	t.schedule()
	pathSteps := float64(leastPathSteps)
	if a.Settings.OffPolicy() {
		pathSteps = leastReplayedPathSteps
	}
	switch {
	case t.induction != nil && !t.induction.settled(a.Steps):
		return false
	case a.Settings.Until == 0 && float64(a.Steps) < (1+lapPatience)*float64(t.statistics.BestLapStep):
		return false
	case a.Settings.Until == 0 && endsAtAcceptance(a.Machines[0]) && !t.round.FollowsPlan && a.kind.Policy == nil && !t.statistics.pathsSettled(a.Steps, pathSteps):
		return false // A plan is the shortest already.
	case !a.Grounds() || a.Frozen():
		return true
	case a.Aware() && !t.grounding.Converged():
		return false
	}
	if a.Settings.Until > 0 {
		// A policy can master an easy task before the grounder has fitted its rewards.
		return t.grounding.HadTime()
	}
	// Where a frame shows the edge of a region only so exactly, the loss never comes near 0. It then settles by ceasing to fall.
	return t.grounding.Settled(p.FreshNLL) || t.statistics.surpriseSettled(a.Steps)
}

// confirm reports whether validation episodes confirm the goal, and how many steps they took. Their success
// rate must pass the goal by two standard errors, or one lucky try among many would end training.
//
// A first look at a few episodes settles most tries: it ends one that is well short of the goal, and confirms one that is well past it.
func (t *Trainer) confirm(ctx context.Context) (confirmed bool, spent int, err error) {
	goal, s := t.agent.Settings.Goal(), &t.statistics
	episodes := t.affordable(meanLength(s.latest()), 0)
	if episodes < t.leastConfirming() {
		// The steps are being saved for a long confirmation. The shortest costs little, and finds an agent that has stopped failing.
		episodes = fewestConfirming(goal)
	}
	bar := func(episodes int) float64 { return min(goal+margin(goal, episodes), 1) }
	looks := []int{episodes}
	few := max(fewestConfirming(goal), episodes/firstLookParts)
	if 2*few <= episodes {
		looks = []int{few, episodes}
	}
	var e Evaluation
	for _, size := range looks {
		var hopeful bool
		e, hopeful, err = t.evaluate(ctx, seeds.ForValidation, size, bar(episodes))
		if err != nil {
			return false, 0, err
		}
		spent += t.evaluator.steps
		if !hopeful {
			break
		} else if size == episodes || e.Success >= bar(size) {
			return true, spent, nil
		}
	}
	s.NextConfirm = int(float64(t.agent.Steps) * (1 + confirmSpacing))
	s.ConfirmSteps += spent
	if e.Success > goal && e.Episodes >= tellingEpisodes {
		s.LeastConfirming = max(s.LeastConfirming, 2*episodes) // The margin was too wide for this agent.
	}
	return false, 0, nil
}

// margin is two standard errors of a success rate.
func margin(rate float64, episodes int) float64 {
	return 2 * math.Sqrt(rate*(1-rate)/float64(episodes))
}

// evaluate plays episodes that no other evaluation uses. It gives up once their success is unlikely to reach the bar.
func (t *Trainer) evaluate(ctx context.Context, draw func(*rand.Rand) uint64, episodes int, bar float64) (e Evaluation, passed bool, err error) {
	if t.evaluator == nil {
		if t.evaluator, err = newEvaluator(t.agent, t.source); err != nil {
			return e, false, err
		}
	}
	seed := seeds.Evaluation.Rand(t.agent.Settings.Seed, uint64(t.agent.Steps)<<16|uint64(episodes)).Uint64()
	return t.evaluator.evaluate(ctx, episodes, episodeSet{seed, draw}, bar)
}
