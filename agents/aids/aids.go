// Package aids holds what training adds to the method of the paper. Each aid is one
// file, has a name that turns it off, and is told no true symbol or state.
//
// An [Aid] says where it applies, and makes the [Hooks] through which it acts. A
// program adds an aid of its own with agents.RegisterAid.
package aids

import (
	"github.com/nrm/nrm/agents/belief"
	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/neural/networks"
	"github.com/nrm/nrm/rl"
)

// Aid describes one training aid. Only Name and New are needed.
type Aid struct {
	// Name turns the aid off in --without, and stands for it in runs and reports.
	Name string
	// Applies reports whether an agent can use the aid. If it is nil, every agent can.
	Applies func(a *Agent) bool
	// NeedsBelief reports whether the aid needs a belief in training. An agent that has none
	// then gets a grounder and a belief for training alone, which its policy never sees.
	NeedsBelief func(a *Agent) bool
	// Required returns an error if an agent cannot do without the aid.
	Required func(a *Agent) error
	// New returns the hooks for one agent. They share the aid's state.
	New func(a *Agent) Hooks
}

// BuiltIn lists the built-in aids, in the order in which their hooks run.
func BuiltIn() []Aid {
	return []Aid{
		// These act on the belief, and on what the policy is told of it.
		runningAid, cautionAid, correctionAid, repeatsAid, helpHarmAid,
		// These change the rewards and the episodes. Each sees the reward as the aids before it have left it.
		shapingAid, earnedAid, subgoalsAid, failureScheduleAid, forfeitAid, hazardVisitsAid, earlyCutsAid,
		// These change how the policy learns and explores.
		annealingAid, klLimitAid, discountAid, smoothNoiseAid, teacherAid, noveltyAid, frontierAid, counterfactualAid,
		// These change how the policy acts outside training.
		replanningAid, temperatureAid, shieldAid,
		// These turn on settings of the grounder.
		restartsAid, strataAid, emptyBiasAid, jitterAid, thresholdsAid, regionsAid, motionAid, forecastAid, hardFramesAid, edgesAid,
	}
}

// Names lists the names of the built-in aids.
func Names() (names []string) {
	for _, aid := range BuiltIn() {
		names = append(names, aid.Name)
	}
	return names
}

// Agent is what an aid is told of the agent that it serves.
type Agent struct {
	// Seed and the fields up to Encoding are settings of the same names.
	Seed uint64
	rl.Settings
	Temperature, FailureWeight, Advice, EnvReward float64
	FineTune                                      bool
	// Encoding names the encoder of pictures.
	Encoding string
	// Taught says that the grounder starts out knowing its symbols, from labels or from another run. It is false where a run is described from its settings alone.
	Taught bool
	// Sampled says that each training episode has a new task.
	Sampled bool

	// HasBelief says that the policy is shown a belief, and Grounds that this belief comes from a grounder.
	HasBelief, Grounds bool
	// Inspects says that the agent is a declared baseline, which is told the true symbols and states.
	Inspects bool
	// TrainsGrounder says that training has a grounder, which may serve the aids or the encoder alone.
	TrainsGrounder bool
	// LikelihoodAlone says that a grounder has the default loss, and no mitigation.
	LikelihoodAlone bool
	// LearnsMachine says that the agent is told no task.
	LearnsMachine bool
	// NeuralPolicy says that the policy is the usual network, and no table or policy of a user's.
	NeuralPolicy bool

	// Aids holds the aids that have been chosen before this one. It holds all of them once a hook runs.
	Aids *Set

	// World is empty where a run is described from its settings alone. Applies must allow for that.
	World
}

// World is what an aid is told of the agent's environment and tasks.
type World struct {
	Spec envs.Spec
	// Tasks holds the tasks that the agent was made with. An Episode has its own, which may be another.
	Tasks []*belief.Task
	// Symbols is the size of the alphabet.
	Symbols int
	Encoder networks.Encoder
	// Continuous says that the states seem to be continuous, and Noisy that no frame is ever shown twice.
	Continuous, Noisy bool
	// Independent says that the belief takes the readings of an episode's frames for independent, as the paper's does.
	Independent bool
}

// endsAtAcceptance reports whether the episodes of the agent's tasks end when they succeed.
func (w *World) endsAtAcceptance() bool {
	return len(w.Tasks) == 0 || endsAtAcceptance(w.Tasks[0].Machine)
}

func endsAtAcceptance(m *automaton.Machine) bool {
	return m.End == "" || m.End == automaton.EndAccept
}

func trainsGrounder(a *Agent) bool { return a.TrainsGrounder }

func hasNeuralPolicy(a *Agent) bool { return a.NeuralPolicy }

func learnsOnPolicy(a *Agent) bool { return a.NeuralPolicy && !a.OffPolicy() }
