package agents

import (
	"github.com/nrm/nrm/agents/aids"
	"github.com/nrm/nrm/agents/grounding"
	"github.com/nrm/nrm/neural/networks"
)

const (
	// rarelyBelow is [grounding.Settings.RarelyBelow] where a step is costly. At twice that, a grounder in digits learned more slowly.
	rarelyBelow = 0.1
	// dataRoundSteps is the number of gradient steps on data between two reports.
	dataRoundSteps = 32
)

// groundingSettings returns how a grounder with some aids is trained. Slow is as for [aids.Set.SetUpGrounder].
func (s Settings) groundingSettings(with *aids.Set, slow bool) grounding.Settings {
	settings := grounding.Settings{Seed: s.Seed, Shards: s.Shards, Steps: s.GrounderSteps, LearningRate: s.GrounderLearningRate, Weight: s.MitigationWeight}
	with.SetUpGrounder(&settings, slow)
	if slow {
		settings.RarelyBelow = rarelyBelow
	}
	for _, m := range s.methods() {
		settings.Soft = settings.Soft || m.Soft
	}
	return settings
}

func (s Settings) dataAids() *aids.Set {
	return aids.ChooseForData(s.describe(), lookUpAids(s.aidsTurnedOn()))
}

// DataAids lists the aids that training on data has with these settings. The aid regions acts only on episodes of floats.
func (s Settings) DataAids() []string { return s.dataAids().Names() }

// dataSettings is groundingSettings for training on data.
func (s Settings) dataSettings() grounding.Settings {
	settings := s.groundingSettings(s.dataAids(), true)
	settings.Steps, settings.Budget = dataRoundSteps, s.Steps
	return settings
}

// playSettings is groundingSettings for an agent's own grounder.
func (a *Agent) playSettings() grounding.Settings {
	// An off-policy learner soon goes no further into a region than it must, so its grounder takes many steps to find the exact edges.
	slow := networks.ReadsRawPixels(a.Settings.Encoder) || a.Settings.OffPolicy() || a.aids.Has(aids.Edges)
	settings := a.Settings.groundingSettings(a.aids, slow)
	settings.Merge = networks.CellEncoderOf(a.network.Encoder()) != nil
	if settings.Motion {
		settings.ActionSize = a.actions.Params()
	}
	return settings
}

// tuningSettings returns the settings with which a repair fine-tunes a grounder that was trained with some others.
func tuningSettings(trained grounding.Settings, encoder networks.Encoder) grounding.Settings {
	jitter := trained.Jitter && networks.CellEncoderOf(encoder) != nil
	return grounding.Settings{Seed: trained.Seed, Shards: trained.Shards, LearningRate: trained.LearningRate, Jitter: jitter}
}

// TuningSettings returns those with which a repair fine-tunes a grounder that learned from data.
func (g *Grounder) TuningSettings() grounding.Settings {
	return tuningSettings(g.Settings.dataSettings(), g.Encoder())
}

// newGroundingTrainer returns the trainer of an agent's grounders.
func newGroundingTrainer(a *Agent) *grounding.Trainer {
	settings := a.playSettings()
	settings.Converge, settings.Frozen = a.Aware(), a.Frozen()
	// A repair may have added a mitigation since the aids were chosen.
	settings.HardFrames = settings.HardFrames && !settings.Frozen && a.Settings.likelihoodAlone()
	// No gradient moves a region, so one that came from a repair or from another run must go on being reviewed.
	settings.Regions = settings.Regions || a.model.RegionAtoms() != nil
	settings.Inexact = a.kind.LearnsMachine || a.Spec.OwnRewards
	return grounding.NewTrainer(a.model, a.probabilistic(), a.Settings.losses(a.model), settings)
}
