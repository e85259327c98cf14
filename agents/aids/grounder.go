package aids

import "github.com/nrm/nrm/neural/networks"

// These aids are settings of the grounder, which package grounding carries out.
const (
	// Restarts gives new weights to a grounder that is stuck.
	Restarts = "restarts"
	// Strata draws the grounder's episodes evenly by how they went.
	Strata = "strata"
	// EmptyBias starts the grounder out favouring the empty symbol.
	EmptyBias = "empty-bias"
	// Jitter turns, stretches and moves the pictures that a grounder learns from: see [networks.JitterOf].
	Jitter = "jitter"
)

func noHooks(*Agent) Hooks { return Hooks{} }

var restartsAid = Aid{
	Name: Restarts,
	Applies: func(a *Agent) bool {
		// A grounder that was given is not to be lost. With a learned machine the fault may be the machine's,
		// and on raw pixels a loss that stays high is doubt about them.
		rawPixels := a.Encoding == networks.Cells || a.Encoding == networks.Centred
		return a.TrainsGrounder && !a.FineTune && !a.LearnsMachine && !rawPixels
	},
	New: noHooks,
}

var strataAid = Aid{Name: Strata, Applies: trainsGrounder, New: noHooks}

var emptyBiasAid = Aid{Name: EmptyBias, Applies: trainsGrounder, New: noHooks}

var jitterAid = Aid{
	Name: Jitter,
	Applies: func(a *Agent) bool {
		return a.TrainsGrounder && (a.Encoding == networks.Cells || a.Encoding == networks.Whole)
	},
	New: noHooks,
}
