package agents

import (
	"errors"
	"fmt"
	"slices"

	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/internal/spell"
)

const labelsName = "labels"

// MaxLabels bounds an agent's labelled frames, which every checkpoint holds. A few of each symbol are enough.
const MaxLabels = 10_000

// Label is an observation and the symbol that it truly shows.
type Label struct {
	Symbol string `json:"symbol"`
	Obs    []byte `json:"obs"`
}

// LabelsUsed returns the number of labelled frames that the agent has been given, in training and in repairs.
func (a *Agent) LabelsUsed() int { return len(a.history.Labelled) }

// askWorld spends a budget of labels on the symbols in turn. A budget of 0 is one for each.
func (a *Agent) askWorld(prober envs.Prober, budget int) (labels []Label, err error) {
	rng := random(a.Settings.Seed, labelStream, 0)
	for {
		for symbol, name := range a.Symbols() {
			obs := make([]byte, a.Spec.Size())
			if (budget == 0 || len(labels) < budget) && prober.Probe(symbol, trainingSeed(rng), obs) {
				labels = append(labels, Label{name, obs})
			}
		}
		if len(labels) == 0 {
			return nil, errors.Join(errors.New("the environment could show no symbol to label"), envs.ProbeError(prober))
		} else if len(labels) >= budget {
			return labels, nil
		}
	}
}

// takeLabels is the one way by which a true symbol reaches a grounder, and counts each.
func (a *Agent) takeLabels(labels []Label) error {
	if len(labels)+a.LabelsUsed() > MaxLabels {
		return fmt.Errorf("an agent takes at most %d labels", MaxLabels)
	}
	h, e := &a.history, a.newEyes(1, 1)[0]
	for _, label := range labels {
		symbol := slices.Index(a.Symbols(), label.Symbol)
		if symbol < 0 {
			return spell.Unknown("symbol", label.Symbol, a.Symbols())
		} else if len(label.Obs) != a.Spec.Size() {
			return fmt.Errorf("a frame labelled %s has %d bytes, and an observation %d", label.Symbol, len(label.Obs), a.Spec.Size())
		}
		copy(e.show(0), label.Obs)
		e.look()
		h.Labelled, h.features = append(h.Labelled, symbol), append(h.features, e.features(0)...)
		if !slices.Contains(h.Pins, symbol) {
			h.Pins = append(h.Pins, symbol)
		}
	}
	return nil
}

const (
	labelWeight = 1
	// labelsPerLesson is the most labelled frames in one lesson; more than that take turns at random.
	labelsPerLesson = 16
)

// newSupervision returns the cross-entropy of the labelled frames.
func newSupervision(p *pupil) term {
	h, weight := &p.agent.history, p.weigh(labelWeight)
	return stateless(func(l *lesson) (loss float64) {
		chosen := l.rng.Perm(len(h.Labelled))[:min(len(h.Labelled), labelsPerLesson)]
		frames := make([][]float32, len(chosen))
		for i, label := range chosen {
			frames[i] = row(h.features, label, l.agent.encoder.size())
		}
		labelled := l.extra(frames)
		for i, label := range chosen {
			loss += labelled.pullToSymbol(i, h.Labelled[label], weight)
		}
		return loss
	})
}
