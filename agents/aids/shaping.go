package aids

import (
	"slices"

	"github.com/nrm/nrm/agents/belief"
)

// Shaping pays, in training, for believed progress that the rewards have not paid for.
// It is potential-based shaping (Ng et al., 1999), with the potential of [belief.Progress].
const Shaping = "shaping"

var shapingAid = Aid{
	Name: Shaping,
	NeedsBelief: func(a *Agent) bool {
		shapes := func(task *belief.Task) bool { return task.Progress.Shapes() }
		return a.Tasks == nil || slices.ContainsFunc(a.Tasks, shapes) || !a.endsAtAcceptance()
	},
	New: func(*Agent) Hooks {
		return Hooks{Pay: func(s *Step) {
			progress, scale := s.Task.Progress, s.Round.ShapingScale
			s.Reward = s.Reward + float64(scale*progress.Potential(s.Belief)) - float64(scale*progress.Potential(s.Before))
		}}
	},
}
