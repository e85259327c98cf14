package grounding

// Settings holds the choices of a Trainer.
type Settings struct {
	Seed uint64
	// Shards is the number of batches in a gradient step: the most cores that it uses.
	Shards int
	// Steps is the number of gradient steps in a call of Learn. On play it is fewer once the episodes are fitted.
	Steps        int
	LearningRate float64
	// Budget is the most frames of a Dataset to learn from, each counted as often as it is used. 0 suits it to the Dataset's size.
	Budget int
	// Weight scales the terms that mitigations add.
	Weight float64

	// Restarts gives new weights to a grounder that is stuck in a local optimum.
	Restarts bool
	// Strata draws episodes evenly by how they went.
	Strata bool
	// EmptyBias starts a grounder out favouring the empty symbol.
	EmptyBias bool
	// Jitter turns, stretches and moves the pictures that a grounder learns from, if its encoder reads raw pixels.
	Jitter bool
	// Annealing lowers the learning rate as training goes on.
	Annealing bool
	// Average leaves each grounder a moving mean of its weights, which reads new frames better than the latest weights do.
	Average bool
	// Motion has a grounder with an attention learn where the agent is, from the Actions of each Episode. ActionSize is the number of floats in one action.
	Motion     bool
	ActionSize int
	// Forecast has a grounder with an attention learn what it will read at each place once the agent is there.
	Forecast bool
	// HardFrames has each step on play read only a few frames, mostly those that were last read badly, and a round take more steps.
	// The losses are then shown no Features, and Restarts and Repeats should be off.
	HardFrames bool
	// Regions has a grounder of floats look for a simple region for each atom, and read the atom by a region that agrees with all the rewards of its Buffer.
	Regions bool
	// Merge and Repeats are as in a [Buffer].
	Merge, Repeats bool
	// RarelyBelow, if not 0, saves most of the work on frames that are already read well. One whose gradient at the
	// logits is smaller is backpropagated with a probability in proportion, and scaled up to keep the sum unbiased.
	RarelyBelow float64

	// Soft says that the first loss need not come near 0 for the grounder to be right.
	Soft bool
	// Converge trains each grounder well past fitting, so that uncertainty reflects shortcuts and not undertraining.
	Converge bool
	// Frozen measures the loss and moves no weight.
	Frozen bool
	// Inexact says that the machines or their reward model are still being fitted. An episode that they
	// cannot give then adds nothing to the loss, and its collector must account for it. Otherwise it is an error.
	Inexact bool
}

// DefaultSettings returns the settings that were tuned on the built-in worlds.
func DefaultSettings() Settings {
	return Settings{Shards: 4, Steps: 8, LearningRate: 0.02, Weight: 1, Restarts: true, Strata: true}
}
