package aids

import (
	"slices"

	"github.com/nrm/nrm/agents/grounding"
	"github.com/nrm/nrm/neural/networks"
)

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
	// Thresholds lets a grounder of floats read a symbol as any one float passing a threshold: see [networks.Options].
	Thresholds = "thresholds"
)

// SetUpGrounder turns on the settings of a grounder that the set's aids stand for, in play and on data alike.
// Slow says that the grounder takes thousands of steps, and not the few hundred in which one fits play on frozen features.
func (s *Set) SetUpGrounder(settings *grounding.Settings, slow bool) {
	settings.Restarts = s.Has(Restarts)
	settings.Strata = s.Has(Strata)
	settings.EmptyBias = s.Has(EmptyBias)
	settings.Jitter = s.Has(Jitter)
	settings.Repeats = s.Has(Repeats)
	settings.Motion = s.Has(Motion)
	settings.Forecast = s.Has(Forecast)
	settings.HardFrames = s.Has(HardFrames)
	settings.Regions = s.Has(Regions)
	settings.Annealing = slow && s.Has(Annealing)
	settings.Average = settings.Annealing
}

// ChooseForData is Choose for a grounder that learns from data, and has no agent around it.
func ChooseForData(a *Agent, candidates []Aid) *Set {
	a.TrainsGrounder = true
	s := &Set{}
	for _, aid := range candidates {
		// The search on data goes back to its best trial, so no grounder has anything to lose by restarts.
		always := slices.Contains([]string{Annealing, Restarts, Strata, EmptyBias}, aid.Name)
		// The observations are not known here. A grounder that reads anything but floats has no regions to look for.
		regions := aid.Name == Regions && a.LikelihoodAlone
		if always || regions || aid.Name == Jitter && aid.Applies(a) {
			s.chosen = append(s.chosen, aid)
		}
	}
	return s
}

func noHooks(*Agent) Hooks { return Hooks{} }

var restartsAid = Aid{
	Name: Restarts,
	Applies: func(a *Agent) bool {
		// A grounder that was given is not to be lost. With a learned machine the fault may be the machine's,
		// and on raw pixels a loss that stays high is doubt about them. So it is at the edges of regions of floats.
		hasRegions := a.Continuous && (a.OffPolicy() || a.Spec.FloatsAlone())
		return a.TrainsGrounder && !a.FineTune && !a.LearnsMachine && !networks.ReadsRawPixels(a.Encoding) && !hasRegions
	},
	New: noHooks,
}

var strataAid = Aid{Name: Strata, Applies: trainsGrounder, New: noHooks}

var emptyBiasAid = Aid{Name: EmptyBias, Applies: trainsGrounder, New: noHooks}

var thresholdsAid = Aid{
	Name:    Thresholds,
	Applies: func(a *Agent) bool { return a.TrainsGrounder && networks.HasThresholds(a.Encoder) },
	New:     noHooks,
}

var jitterAid = Aid{
	Name: Jitter,
	Applies: func(a *Agent) bool {
		return a.TrainsGrounder && (a.Encoding == networks.Cells || a.Encoding == networks.Whole || a.Encoding == networks.Convolutions)
	},
	New: noHooks,
}
