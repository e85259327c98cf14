package agents

import (
	"errors"
	"iter"
	"slices"

	"github.com/nrm/nrm/agents/belief"
	"github.com/nrm/nrm/agents/grounding"
	"github.com/nrm/nrm/agents/internal/seeds"
	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/neural/archive"
	"github.com/nrm/nrm/neural/networks"
)

// This file is for an agent with no policy, whose grounder package offline trains from data.

// ErrNoPolicy is the error for playing such an agent.
var ErrNoPolicy = errors.New("its grounder was learned from data, and it has no policy")

// NewUnplayed returns an untrained agent for observations with no actions. Its encoder is fitted on some frames, unless they are nil.
func NewUnplayed(spec envs.Spec, machines []*automaton.Machine, settings Settings, frames iter.Seq[[]byte]) (*Agent, error) {
	if settings.Agent != defaultKind || settings.Sample != "" {
		return nil, errors.New("data trains the grounder of the " + defaultKind + " agent alone, on tasks that are given")
	}
	a, err := buildAgent(spec, machines, settings, false)
	if err == nil && frames != nil {
		a.network.Encoder().Fit(frames, seeds.Encoder.Rand(settings.Seed, 0))
	}
	return a, err
}

// Plays reports whether the agent has a policy.
func (a *Agent) Plays() bool { return a.policy != nil }

// Encoder returns what turns the agent's observations into features.
func (a *Agent) Encoder() networks.Encoder { return a.network.Encoder() }

// Grounders returns the agent's grounder, and then the other members of an ensemble.
func (a *Agent) Grounders() []*grounding.Grounder { return a.grounders }

// Awareness returns the agent's, or nil.
func (a *Agent) Awareness() belief.Awareness { return a.awareness }

// GroundingMethod returns what the agent's settings ask of a [grounding.Trainer].
func (a *Agent) GroundingMethod() ([]grounding.NewLoss, grounding.Settings) {
	return groundingMethod(a)
}

// TakeLabels adds labelled frames to those of the labels mitigation, which it turns on, and counts them.
func (a *Agent) TakeLabels(labels []Label) error {
	if len(labels) > 0 && !a.Settings.mitigates(labelsName) {
		a.Settings.Mitigate = append(slices.Clip(a.Settings.Mitigate), labelsName)
	}
	return takeLabels(a, labels)
}

// WantsLabels reports whether the settings ask for labelled frames.
func (s Settings) WantsLabels() bool { return s.mitigates(labelsName) }

// Pins lists the symbols that have been labelled.
func (a *Agent) Pins() []int { return a.history.Pins }

// DropAwareness leaves the agent its own grounder alone.
func (a *Agent) DropAwareness() { dropAwareness(a) }

// SaveTo is Save, to an archive that may hold more.
func (a *Agent) SaveTo(file *archive.Archive) { saveAgent(file, a) }
