package grounding

import (
	"fmt"
	"slices"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/internal/spell"
)

// MaxLabels bounds a model's labelled frames, which every checkpoint holds. A few of each symbol are enough.
const MaxLabels = 10_000

// Label is an observation and the symbol that it truly shows.
type Label struct {
	Symbol string `json:"symbol"`
	Obs    []byte `json:"obs"`
}

// Labels holds labelled frames: a symbol for each row of features.
type Labels struct {
	Symbols  []int
	Features []float32
}

// SpendBudget takes labelled frames of the symbols in turn, until a budget is spent or no frame is left.
// A budget of 0 is one for each symbol. Show returns another frame of a symbol, or nil if it has none.
func SpendBudget(symbols []string, budget int, show func(symbol int) []byte) (labels []Label) {
	for {
		before := len(labels)
		for symbol, name := range symbols {
			if budget > 0 && len(labels) == budget {
				return labels
			}
			if obs := show(symbol); obs != nil {
				labels = append(labels, Label{name, obs})
			}
		}
		if budget == 0 || len(labels) == before {
			return labels
		}
	}
}

// LabelsUsed returns the number of labelled frames that the model has been given, in training and in repairs.
func (m *Model) LabelsUsed() int { return len(m.Labels.Symbols) }

// TakeLabels is the one way by which a true symbol reaches a grounder, and counts each. The encoder must have been fitted.
func (m *Model) TakeLabels(labels []Label) error {
	if len(labels)+m.LabelsUsed() > MaxLabels {
		return fmt.Errorf("a grounder takes at most %d labels", MaxLabels)
	}
	if len(labels) == 0 {
		return nil
	}
	encoder := m.newFrameEncoders(1, 1)[0]
	for _, label := range labels {
		symbol := automaton.IndexOf(m.Symbols(), label.Symbol)
		if symbol < 0 {
			return spell.Unknown("symbol", label.Symbol, m.Symbols())
		}
		if len(label.Obs) != m.Spec.Size() {
			return fmt.Errorf("a frame labelled %s has %d bytes, and an observation %d", label.Symbol, len(label.Obs), m.Spec.Size())
		}
		m.Labels.Symbols = append(m.Labels.Symbols, symbol)
		m.Labels.Features = append(m.Labels.Features, encoder.Features(Listed(label.Obs))[0]...)
		if !slices.Contains(m.Pins, symbol) {
			m.Pins = append(m.Pins, symbol)
		}
	}
	return nil
}
