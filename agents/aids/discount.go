package aids

import (
	"github.com/nrm/nrm/neural/networks"
	"github.com/nrm/nrm/rl"
)

// Discount suits γ and λ to the world, if the settings leave both at their defaults.
const Discount = "discount"

const (
	// Continuous states change little in a step, and need a longer view. With the defaults, policies in zones stood still where the way round was long.
	continuousGamma, continuousLambda = 0.98, 0.9
	// In other pictures that are not made of tiles, γ rises towards pictureGamma as the policy succeeds.
	pictureGamma = 0.99
	// leastGamma bounds how far γ falls elsewhere.
	leastGamma = 0.75
	// SampledGamma is the default γ for sampled tasks, whose goals may be far. It falls no lower than leastSampledGamma.
	SampledGamma, leastSampledGamma = 0.99, 0.9
)

var discountAid = Aid{
	Name: Discount,
	Applies: func(a *Agent) bool {
		usual := rl.DefaultSettings(a.Algo)
		if a.Sampled {
			usual.Gamma = SampledGamma
		}
		needsLongView := a.Sampled && a.Continuous
		return learnsOnPolicy(a) && !needsLongView && a.Gamma == usual.Gamma && a.Lambda == usual.Lambda
	},
	New: func(a *Agent) Hooks {
		least := leastGamma
		if a.Sampled {
			least = leastSampledGamma
		}
		return Hooks{Schedule: func(r *Round) {
			if a.Continuous {
				r.Gamma, r.Lambda = continuousGamma, continuousLambda
			} else if a.Encoding == networks.Convolutions {
				// A short view learns sooner, but then takes risks to save a step, and gives up on the hardest episodes.
				r.Gamma += r.SuccessAverage * (pictureGamma - r.Gamma)
			} else if a.endsAtAcceptance() {
				// Lower γ once the policy succeeds, to penalise wasted steps. The final γ looks half an episode ahead.
				final := max(1-2/r.Length, least)
				r.Gamma += r.SuccessAverage * min(final-r.Gamma, 0)
			}
		}}
	},
}
