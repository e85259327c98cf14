package agents

import (
	"errors"
	"fmt"
	"slices"

	"github.com/nrm/nrm/agents/internal/seeds"
	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/internal/spell"
)

// MaxLabels bounds an agent's labelled frames, which every checkpoint holds. A few of each symbol are enough.
const MaxLabels = 10_000

// Label is an observation and the symbol that it truly shows.
type Label struct {
	Symbol string `json:"symbol"`
	Obs    []byte `json:"obs"`
}

// LabelsUsed returns the number of labelled frames that the agent has been given, in training and in repairs.
func (a *Agent) LabelsUsed() int { return len(a.history.labels.Symbols) }

// askWorld spends an agent's budget of labels on the symbols in turn. A budget of 0 is one for each.
func askWorld(a *Agent, prober envs.Prober) (labels []Label, err error) {
	if err := envs.ProbeError(prober); err != nil {
		return nil, err
	}
	rng, budget := seeds.Labels.Rand(a.Settings.Seed, 0), a.Settings.Labels
	for {
		for symbol, name := range a.Symbols() {
			obs := make([]byte, a.Spec.Size())
			if (budget == 0 || len(labels) < budget) && prober.Probe(symbol, seeds.ForTraining(rng), obs) {
				labels = append(labels, Label{name, obs})
			}
		}
		if len(labels) == 0 {
			return nil, errors.New("the environment could show no symbol to label")
		} else if len(labels) >= budget {
			return labels, nil
		}
	}
}

// takeLabels is the one way by which a true symbol reaches a grounder, and counts each.
func takeLabels(a *Agent, labels []Label) error {
	if len(labels)+a.LabelsUsed() > MaxLabels {
		return fmt.Errorf("an agent takes at most %d labels", MaxLabels)
	} else if len(labels) == 0 {
		return nil
	}
	h, p := &a.history, newReadings(a, nil, 1, 1)[0]
	for _, label := range labels {
		symbol := automaton.IndexOf(a.Symbols(), label.Symbol)
		if symbol < 0 {
			return spell.Unknown("symbol", label.Symbol, a.Symbols())
		} else if len(label.Obs) != a.Spec.Size() {
			return fmt.Errorf("a frame labelled %s has %d bytes, and an observation %d", label.Symbol, len(label.Obs), a.Spec.Size())
		}
		copy(p.next(0), label.Obs)
		if err := p.update(); err != nil {
			return err
		}
		h.labels.Symbols, h.labels.Features = append(h.labels.Symbols, symbol), append(h.labels.Features, p.grounderInput(0)...)
		if !slices.Contains(h.Pins, symbol) {
			h.Pins = append(h.Pins, symbol)
		}
	}
	return nil
}
