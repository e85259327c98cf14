package aids

// SmoothNoise explores continuous actions with noise that is correlated in time. Fresh noise on each step cancels out.
const SmoothNoise = "smooth-noise"

// noiseCorrelation is the correlation from one step to the next. An off-policy learner
// can stray further from its policy, and draws each episode's correlation up to mostReplayedCorrelation.
const noiseCorrelation, mostReplayedCorrelation = 0.5, 0.95

var smoothNoiseAid = Aid{
	Name:    SmoothNoise,
	Applies: func(a *Agent) bool { return a.NeuralPolicy && a.Spec.Controls > 0 && len(a.Spec.Choices) == 0 },
	New: func(a *Agent) Hooks {
		correlation := noiseCorrelation
		if a.OffPolicy() {
			correlation = mostReplayedCorrelation
		}
		return Hooks{Schedule: func(r *Round) { r.NoiseCorrelation = correlation }}
	},
}
