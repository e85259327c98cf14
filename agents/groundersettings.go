package agents

import (
	"slices"

	"github.com/nrm/nrm/agents/aids"
	"github.com/nrm/nrm/agents/grounding"
	"github.com/nrm/nrm/neural/networks"
)

// episodeSource says where a grounder's episodes come from.
type episodeSource int

const (
	inPlay episodeSource = iota
	onData
)

const (
	// rarelyBelow is [grounding.Settings.RarelyBelow] where a step is costly. At twice that, a grounder in digits learned more slowly.
	rarelyBelow = 0.1
	// dataRoundSteps is the number of gradient steps on data between two reports.
	dataRoundSteps = 32
)

// groundingSettings decides how a grounder is trained, in play and on data alike.
func (s Settings) groundingSettings(encoder networks.Encoder, source episodeSource) grounding.Settings {
	on := s.Aids()
	uses := func(aid string) bool { return slices.Contains(on, aid) }
	settings := grounding.Settings{
		Seed: s.Seed, Shards: s.Shards, Steps: s.GrounderSteps, LearningRate: s.GrounderLearningRate, Weight: s.MitigationWeight,
		Restarts: uses(aids.Restarts), Strata: uses(aids.Strata), EmptyBias: uses(aids.EmptyBias), Jitter: uses(aids.Jitter),
	}
	for _, m := range s.methods() {
		settings.Soft = settings.Soft || m.Soft
	}
	// A grounder on frozen features fits play in a few hundred cheap steps, and gains nothing from these.
	if source == onData || s.learnsEncoder() {
		settings.Annealing, settings.Average, settings.RarelyBelow = uses(aids.Annealing), uses(aids.Annealing), rarelyBelow
	}
	if source == onData {
		// The search on data goes back to its best trial, so no encoder has anything to lose by it.
		settings.Steps, settings.Budget, settings.Restarts = dataRoundSteps, s.Steps, s.turnsOn(aids.Restarts)
	} else {
		settings.Merge, settings.Repeats = networks.CellEncoderOf(encoder) != nil, uses(aids.Repeats)
	}
	return settings
}

// DataAids lists the aids that training on data has with these settings.
func (s Settings) DataAids() []string {
	settings := s.groundingSettings(nil, onData)
	on := map[string]bool{
		aids.Annealing: settings.Annealing, aids.Restarts: settings.Restarts, aids.Strata: settings.Strata,
		aids.EmptyBias: settings.EmptyBias, aids.Jitter: settings.Jitter,
	}
	return slices.DeleteFunc(Aids(), func(aid string) bool { return !on[aid] })
}

// TuningSettings returns those with which a repair fine-tunes a grounder.
func (s Settings) TuningSettings(encoder networks.Encoder) grounding.Settings {
	jitter := networks.CellEncoderOf(encoder) != nil && s.Uses(aids.Jitter)
	return grounding.Settings{Seed: s.Seed, Shards: s.Shards, LearningRate: s.GrounderLearningRate, Jitter: jitter}
}

// newGroundingTrainer returns the trainer of an agent's grounders.
func newGroundingTrainer(a *Agent) *grounding.Trainer {
	settings := a.Settings.groundingSettings(a.model.Encoder(), inPlay)
	settings.Converge, settings.Frozen = a.Aware(), a.Frozen()
	settings.Inexact = a.kind.LearnsMachine || a.Spec.OwnRewards
	return grounding.NewTrainer(a.model, a.probabilistic(), a.Settings.losses(a.model), settings)
}
