package aids

// Edges has a grounder of floats lower its learning rate and average its weights, as the Annealing aid does for one of pixels.
// Rewards check a region only at its edge, and at a steady rate each step moves that edge by more than the data would.
const Edges = "edges"

var edgesAid = Aid{
	Name: Edges,
	Applies: func(a *Agent) bool {
		// The grounder of an off-policy learner is annealed in any case.
		return a.TrainsGrounder && !a.LearnsMachine && !a.OffPolicy() && a.Aids.Has(Annealing) && a.Continuous && a.Spec.FloatsAlone()
	},
	New: noHooks,
}
