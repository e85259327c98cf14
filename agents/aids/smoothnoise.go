package aids

// SmoothNoise explores continuous actions with noise that is correlated in time. Fresh noise on each step cancels out.
const SmoothNoise = "smooth-noise"

// noiseCorrelation is the correlation from one step to the next.
const noiseCorrelation = 0.5

var smoothNoiseAid = Aid{
	Name:    SmoothNoise,
	Applies: func(a *Agent) bool { return a.NeuralPolicy && a.Spec.Controls > 0 },
	New: func(*Agent) Hooks {
		return Hooks{Schedule: func(r *Round) { r.NoiseCorrelation = noiseCorrelation }}
	},
}
