package aids

import (
	"math"

	"github.com/nrm/nrm/neural/archive"
)

// KLLimit lowers the policy's learning rate while its updates move it too far, and raises the rate again afterwards.
// PPO's clipping does not bound a step, and a policy whose noise has become small then swings from one update to the next.
const KLLimit = "kl-limit"

const (
	// mostKL is about twice the divergence of an update in the suite's runs that learn steadily.
	mostKL = 0.025
	// Each round multiplies the rate by (mostKL / KL)^klGain, with that ratio kept within a factor of mostKLRatio.
	klGain, mostKLRatio = 0.2, 4
	leastKLScale        = 0.02
)

var klLimitAid = Aid{
	Name:    KLLimit,
	Applies: learnsOnPolicy,
	New: func(*Agent) Hooks {
		scale := 1.0
		return Hooks{
			Schedule: func(r *Round) { r.RateScale *= scale },
			Learn: func(r *Round) {
				// Imitation moves a policy far, and rightly.
				if r.FollowsPlan || r.KL <= 0 {
					return
				}
				ratio := min(max(mostKL/r.KL, 1.0/mostKLRatio), mostKLRatio)
				scale = min(max(scale*math.Pow(ratio, klGain), leastKLScale), 1)
			},
			Checkpoint: func(file *archive.Archive) { archive.Value(file, "aids/"+KLLimit, &scale) },
		}
	},
}
