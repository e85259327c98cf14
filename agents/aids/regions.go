package aids

import "github.com/nrm/nrm/neural/networks"

// Regions has a grounder of floats read an atom as a box, a half-space or a quadric, if a simple one agrees with every reward.
// Rewards check a region only where it is entered, and a network may read anything further in. Package grounding carries it out.
const Regions = "regions"

var regionsAid = Aid{
	Name: Regions,
	Applies: func(a *Agent) bool {
		// A region leaves no doubt for a mitigation to work on. A machine that is being learned changes what the rewards check.
		applies := a.TrainsGrounder && a.LikelihoodAlone && !a.LearnsMachine && networks.Floats(a.Encoder) > 0
		// On sampled tasks the network learns from millions of steps, of which a search for regions would see only the last few episodes.
		return applies && !a.Sampled
	},
	New: noHooks,
}
