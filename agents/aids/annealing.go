package aids

// Annealing lowers the policy's learning rate as more episodes succeed.
// A grounder on raw pixels lowers its own rate with its steps, and averages its weights.
const Annealing = "annealing"

const (
	// finalRateScale is the share of its rate at which a policy that always succeeds learns. With more, policies in wilds went on risking the lava.
	finalRateScale = 0.25
	// Some sampled tasks are impossible, so their success stays low. Their rate also falls as 1/steps, from sampledDecaySteps on.
	sampledDecaySteps = 500_000
)

var annealingAid = Aid{
	Name:    Annealing,
	Applies: hasNeuralPolicy,
	New: func(a *Agent) Hooks {
		return Hooks{Schedule: func(r *Round) {
			r.RateScale *= 1 + (finalRateScale-1)*r.SuccessAverage
			if a.Sampled {
				r.RateScale *= 1 / max(float64(r.Steps)/sampledDecaySteps, 1)
			}
		}}
	},
}
