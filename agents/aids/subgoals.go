package aids

import "math"

// Subgoals trains a policy for sampled tasks on one subgoal at a time. A step nearer to success pays 1, and a setback or a
// failure pays −1. The policy's value does not bootstrap past such a step, so it depends on no later subgoal.
const Subgoals = "subgoals"

var subgoalsAid = Aid{
	Name:    Subgoals,
	Applies: func(a *Agent) bool { return a.Sampled },
	New:     func(*Agent) Hooks { return Hooks{Pay: paySubgoal} },
}

func paySubgoal(s *Step) {
	if s.Failed {
		s.Reward = -1
		return
	}
	// An unsure belief gains a fraction of an atom. The subgoal is over if that is more likely than not.
	gained := s.Task.Progress.AtomsGained(s.Before, s.Belief)
	s.Reward = min(max(gained, -1), 1)
	s.Boundary = math.Abs(s.Reward) > 0.5
	s.Failed = s.Boundary && s.Reward < 0
}
