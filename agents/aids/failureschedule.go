package aids

// FailureSchedule makes failing cheap at first, and dearer as more episodes succeed. At full
// cost a new policy learns to touch nothing. At a low cost a good policy goes on taking risks.
const FailureSchedule = "failure-schedule"

const (
	// Failing finally costs finalFailureWeight times its reward. With less, policies in wilds went on risking the lava to save a step.
	finalFailureWeight = 2
	// Under Subgoals it finally costs subgoalFailureWeight. With more, policies in flatworld stood still where the way round was long.
	subgoalFailureWeight = 1
)

var failureScheduleAid = Aid{
	Name:    FailureSchedule,
	Applies: hasNeuralPolicy,
	New: func(a *Agent) Hooks {
		first, last := a.FailureWeight, float64(finalFailureWeight)
		if a.Aids.Has(Subgoals) {
			last = subgoalFailureWeight
		}
		return Hooks{Pay: func(s *Step) {
			if s.Failed && s.Reward < 0 {
				s.Reward *= first + (last-first)*s.Round.SuccessAverage
			}
		}}
	},
}
