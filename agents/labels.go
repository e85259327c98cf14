package agents

import (
	"context"
	"errors"

	"github.com/nrm/nrm/agents/grounding"
	"github.com/nrm/nrm/agents/internal/seeds"
	"github.com/nrm/nrm/envs"
)

// Label is an observation and the symbol that it truly shows.
type Label = grounding.Label

// LabelsUsed returns the number of labelled frames that the agent has been given, in training and in repairs.
func (a *Agent) LabelsUsed() int {
	if a.model == nil {
		return 0
	}
	return a.model.LabelsUsed()
}

// LabelsToSpend reports whether the settings have true symbols label some frames, beside some that are given.
// The error is for labels that cannot be used, or cannot be had. Lacking says why they cannot be had, or is "" if they can.
func (s Settings) LabelsToSpend(given []Label, lacking string) (bool, error) {
	spends := s.mitigates(labelsName) && (s.Labels > 0 || len(given) == 0)
	switch {
	case len(given) > 0 && !s.mitigates(labelsName):
		return false, &SettingError{"labelled images are for the labels mitigation", "mitigate", labelsName}
	case spends && lacking != "":
		return false, &SettingError{lacking + ", so it cannot label frames, and labelled images are needed", "label_dir", ""}
	}
	return spends, nil
}

// askWorld spends an agent's budget of labels on frames that the world shows.
func askWorld(ctx context.Context, a *Agent, source envs.Source) ([]Label, error) {
	prober, err := a.prober(ctx, source, len(a.Symbols()))
	if err != nil {
		return nil, err
	}
	if err := envs.ProbeError(prober); err != nil {
		return nil, err
	}
	rng := seeds.Labels.Rand(a.Settings.Seed, 0)
	labels := grounding.SpendBudget(a.Symbols(), a.Settings.Labels, func(symbol int) []byte {
		obs := make([]byte, a.input().Size())
		if !prober.Probe(symbol, seeds.ForTraining(rng), obs) {
			return nil
		}
		return obs
	})
	if len(labels) == 0 {
		return nil, errors.New("the environment could show no symbol to label")
	}
	return labels, nil
}
