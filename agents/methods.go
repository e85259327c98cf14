package agents

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/nrm/nrm/agents/aids"
	"github.com/nrm/nrm/agents/belief"
	"github.com/nrm/nrm/agents/grounding"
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
	switch kind, plain := s.kind(), s.Loss == defaultLoss && len(s.Mitigate) == 0; {
	case s.methods()[0].Loss == nil:
		return fmt.Errorf("the loss %s was registered with no Loss", s.Loss)
	case !kind.Grounds && !plain:
		return fmt.Errorf("the %s agent has no grounder, so it takes no loss and no mitigation", s.Agent)
	case kind.LearnsMachine && !plain:
		return fmt.Errorf("the %s agent takes no other loss and no mitigation: they need a fixed machine and alphabet, and it learns its own", s.Agent)
	case s.Labels != 0 && !s.mitigates(labelsName):
		return &SettingError{"labels is the budget of the labels mitigation", "mitigate", labelsName}
	}
	return cmp.Or(rl.CheckRange("labels", s.Labels, 0, MaxLabels), rl.CheckRange("mitigation_weight", s.MitigationWeight, 0, 1000))
}

// addGrounders gives a new agent its grounder, and whatever its methods add to that.
func addGrounders(a *Agent) (err error) {
	design, members := grounding.Design{Network: a.network, Symbols: a.Symbols(), Seed: a.Settings.Seed}, 1
	if a.Settings.Uses(aids.EmptyBias) {
		design.EmptyBias = aids.EmptyLogit
	}
	for _, m := range a.Settings.methods() {
		members = max(members, m.Members)
		if m.Awareness != nil {
			if a.awareness, err = m.Awareness(len(a.Symbols())); err != nil {
				return err
			}
		}
	}
	for member := range members {
		a.grounders = append(a.grounders, design.New(member))
	}
	return nil
}

// newGroundingTrainer returns the trainer of an agent's grounders.
func newGroundingTrainer(a *Agent) *grounding.Trainer {
	terms, settings := groundingMethod(a)
	t := grounding.NewTrainer(a.probabilistic(), terms, settings, a.grounders...)
	t.Buffer.Uniform, t.Buffer.Merges = !a.Settings.Uses(aids.Strata), networks.CellEncoderOf(a.network.Encoder()) != nil
	t.Buffer.CountsOnce = a.Settings.Uses(aids.Repeats)
	return t
}

// rarelyBelow is the [grounding.Settings.RarelyBelow] of a grounder on raw pixels. At twice that, one in digits learned more slowly.
const rarelyBelow = 0.1

func groundingMethod(a *Agent) ([]grounding.NewLoss, grounding.Settings) {
	s := a.Settings
	settings := grounding.Settings{
		Seed: s.Seed, Shards: s.Shards, Steps: s.GrounderSteps, LearningRate: s.GrounderLearningRate, Weight: s.MitigationWeight,
		Labels: &a.history.labels, Converge: a.Aware(), Frozen: a.Frozen(), Restarts: s.Uses(aids.Restarts),
		Inexact: a.kind.LearnsMachine || a.Spec.OwnRewards,
	}
	if s.Uses(aids.Jitter) {
		settings.Jitter = networks.JitterOf(a.network.Encoder())
	}
	if s.learnsEncoder() {
		settings.RarelyBelow = rarelyBelow
	}
	if s.learnsEncoder() && s.Uses(aids.Annealing) {
		settings.DecaySteps, settings.Average = aids.GrounderDecaySteps, true
	}
	var terms []grounding.NewLoss
	for _, m := range s.methods() {
		settings.Soft = settings.Soft || m.Soft
		if m.Loss != nil {
			terms = append(terms, m.Loss)
		}
	}
	if learns, ok := a.awareness.(interface {
		Loss(grounding.Setup) grounding.Loss
	}); ok {
		terms = append(terms, learns.Loss)
	}
	return terms, settings
}

// dropAwareness leaves an agent its own grounder alone.
func dropAwareness(a *Agent) {
	a.grounders, a.awareness = a.grounders[:1], nil
	a.Settings.Mitigate = slices.DeleteFunc(slices.Clone(a.Settings.Mitigate), func(name string) bool {
		m, _ := mitigationRegistry.lookup(name)
		return m.Awareness != nil
	})
}
