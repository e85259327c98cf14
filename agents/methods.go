package agents

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/nrm/nrm/agents/belief"
	"github.com/nrm/nrm/agents/grounding"
	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/neural/networks"
	"github.com/nrm/nrm/rl"
)

// Method is a loss or a mitigation. A grounder minimises the sum of the terms of its loss and of its mitigations.
type Method struct {
	// Loss makes the term. A mitigation may have none.
	Loss grounding.NewLoss
	// Soft says that with this term the loss need not come near 0 for the grounder to be right.
	Soft bool
	// Awareness, if not nil, gives the agent several readings of an episode, to say what it cannot know.
	// If it has a method Loss that is a [grounding.NewLoss], that term trains it.
	Awareness func(symbols int) (belief.Awareness, error)
	// Members is the number of grounders that it needs, if more than one.
	Members int
}

type namedMethod struct {
	name string
	Method
}

// methods returns the loss, and then the mitigations in the order of their registration, whatever order they were given in.
func (s Settings) methods() []namedMethod {
	loss, _ := lossRegistry.lookup(s.Loss)
	chosen := []namedMethod{{s.Loss, loss}}
	for _, name := range Mitigations() {
		if s.mitigates(name) {
			method, _ := mitigationRegistry.lookup(name)
			chosen = append(chosen, namedMethod{name, method})
		}
	}
	return chosen
}

func (s Settings) mitigates(name string) bool { return slices.Contains(s.Mitigate, name) }

func (s Settings) likelihoodAlone() bool { return s.Loss == defaultLoss && len(s.Mitigate) == 0 }

func (s Settings) checkMethods() error {
	if err := cmp.Or(lossRegistry.check(s.Loss), mitigationRegistry.check(s.Mitigate...)); err != nil {
		return err
	}
	aware := ""
	for _, m := range s.methods() {
		if m.Awareness != nil && aware != "" {
			return fmt.Errorf("%s and %s are two ways to the same awareness: choose one", aware, m.name)
		} else if m.Awareness != nil {
			aware = m.name
		}
	}
	switch kind, plain := s.kind(), s.likelihoodAlone(); {
	case s.methods()[0].Loss == nil:
		return fmt.Errorf("the loss %s was registered with no Loss", s.Loss)
	case !kind.Grounds && !plain:
		return fmt.Errorf("the %s agent has no grounder, so it takes no loss and no mitigation", s.Agent)
	case kind.LearnsMachine && !plain:
		return fmt.Errorf("the %s agent takes no other loss and no mitigation: they need a fixed machine and alphabet, and it learns its own", s.Agent)
	case s.Labels != 0 && !s.mitigates(labelsName):
		return &SettingError{"labels is the budget of the labels mitigation", "mitigate", labelsName}
	}
	return cmp.Or(rl.CheckRange("labels", s.Labels, 0, grounding.MaxLabels), rl.CheckRange("mitigation_weight", s.MitigationWeight, 0, 1000))
}

// newModel returns an untrained grounding model, with whatever the settings' methods add to one grounder.
func (s Settings) newModel(spec envs.Spec, network networks.Network, symbols []string, training grounding.Settings) (model *grounding.Model, err error) {
	var awareness belief.Awareness
	members := 1
	for _, m := range s.methods() {
		members = max(members, m.Members)
		if m.Awareness == nil {
			continue
		}
		awareness, err = m.Awareness(len(symbols))
		if err != nil {
			return nil, err
		}
	}
	model = grounding.NewModel(s.Input(spec), network, s.alphabet(symbols), members, training)
	model.Awareness = awareness
	return model, nil
}

// losses returns the terms that a model's grounders minimise.
func (s Settings) losses(model *grounding.Model) (terms []grounding.NewLoss) {
	for _, m := range s.methods() {
		if m.Loss != nil {
			terms = append(terms, m.Loss)
		}
	}
	type learner interface {
		Loss(grounding.Setup) grounding.Loss
	}
	if awareness, learns := model.Awareness.(learner); learns {
		terms = append(terms, awareness.Loss)
	}
	return terms
}

// dropAwareness leaves a model its first grounder alone, and the settings without the mitigation that gave it more.
func (s *Settings) dropAwareness(model *grounding.Model) {
	model.SetAwareness(nil)
	s.Mitigate = slices.DeleteFunc(slices.Clone(s.Mitigate), func(name string) bool {
		m, _ := mitigationRegistry.lookup(name)
		return m.Awareness != nil
	})
}

// mix gives a model a mixture in place of any other awareness.
func (s *Settings) mix(model *grounding.Model) {
	s.dropAwareness(model)
	s.Mitigate = append(s.Mitigate, mixtureName)
	model.SetAwareness(&belief.Mixture{})
}

// alphabet returns how a grounder with these settings scores some symbols.
func (s Settings) alphabet(symbols []string) grounding.Alphabet {
	return grounding.Alphabet{Symbols: symbols, Unmet: s.UnmetSets, OutputPerSet: s.outputPerSet}
}

// noteUnknown tells a model which atoms the tasks that it learns from ignore. A sampler's tasks name every atom.
func (s Settings) noteUnknown(model *grounding.Model, h *history, machines []*automaton.Machine) {
	if model == nil || s.Sample != "" || s.LearnsMachine() {
		return
	}
	taught, _ := h.taught(machines)
	ignored := automaton.IgnoredAtoms(taught)
	// The machine of a static task only names the symbols.
	if len(ignored) < len(automaton.AtomsOf(model.Symbols())) {
		model.SetUnknown(ignored)
	}
}
