package offline

import (
	"math"
	"slices"

	"github.com/nrm/nrm/agents/aids"
	"github.com/nrm/nrm/agents/internal/seeds"
	"github.com/nrm/nrm/internal/vec"
)

const (
	// Under a goal, one example in heldOutOneIn is kept out of training to confirm it, and at most mostHeldOut are.
	heldOutOneIn, mostHeldOut = 10, 5000
	// Fewer than leastHeldOut would say too little. Data that small is all learned from, and all confirms the goal.
	leastHeldOut = 50
	// confidence is the normal distribution's 95th percentile.
	confidence = 1.645
)

// holdOut splits the data into the examples that are learned from, and those that confirm a goal.
func (t *Trainer) holdOut() {
	s := t.Agent.Settings
	training := t.data.all()
	t.validation = training
	count := min(t.data.Examples()/heldOutOneIn, mostHeldOut)
	if s.Until > 0 && count >= leastHeldOut {
		order := seeds.Evaluation.Rand(s.Seed, math.MaxUint64).Perm(t.data.Examples())
		t.validation, training = order[:count], order[count:]
		slices.Sort(training)
	}
	drawn := t.sampler.Drawn
	t.sampler = newSampler(t.data, training, s.Seed, t.uses(aids.Strata))
	t.sampler.Drawn = drawn
}

// confirms reports whether a share is above a goal by more than chance. Training looks after every round, so
// without a margin it would stop on a lucky measurement, and fresh data would often fall short.
func confirms(right vec.Mean, goal float64) bool {
	share := right.Value()
	return share-confidence*math.Sqrt(share*(1-share)/right.N) >= goal
}
