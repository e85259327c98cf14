// Package agents trains and runs agents on tasks given as reward machines.
//
// The default agent, a neural reward machine (Umili, Argenziano and Capobianco,
// 2024), is never told a symbol. On each step:
//
//	features = encoder(frame)                 package networks
//	symbols  = softmax(grounder(features))    package grounding
//	belief   = machine.Step(belief, symbols)  package belief
//	action   ~ policy(features, belief)       package rl
//
// [Trainer.Round] and Worker.takeStep are the whole method of training. Package losses holds what a grounder
// minimises, and package aids what is added to the paper's method.
//
// A program adds its own parts by [RegisterLoss], [RegisterMitigation], [RegisterNetwork],
// [RegisterKind], [RegisterAid] and [RegisterCallback]. Their names then work wherever the built-in ones do.
package agents

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/nrm/nrm/agents/aids"
	"github.com/nrm/nrm/agents/belief"
	"github.com/nrm/nrm/agents/grounding"
	"github.com/nrm/nrm/agents/induce"
	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/neural/networks"
	"github.com/nrm/nrm/rl"
)

// Agent is a policy and, for the kinds that have one, a grounder. Its fields are for reading.
type Agent struct {
	Settings Settings
	Spec     envs.Spec
	// Machines holds the reward machine of each task. They share one alphabet.
	// Under Settings.LearnsMachine they are its latest guesses.
	Machines []*automaton.Machine
	// Steps is the number of steps that it has learned from.
	Steps int
	// Rewards says how an environment's own rewards were found to follow from the machines'. It is nil where the machines pay.
	Rewards *automaton.RewardModel

	kind  Kind
	tasks []*belief.Task
	// pooled says that the tasks are draws of one sampler, and so have one success rate.
	pooled bool
	// noisy says that its environment never shows a frame twice.
	noisy   bool
	network networks.Network
	actions rl.Distribution
	policy  Policy
	// model is nil with no grounder. A baseline may have one that serves training alone.
	model *grounding.Model
	aids  *aids.Set
	// successAverage is [aids.Round.SuccessAverage]. It stays with the agent, so that training goes on gently after a repair.
	successAverage float64
	history        history
	learned        learnedMachines
	probes         *playedProber // Nil until transitions have been probed.
	episode        *controller   // That of Reset and Act.
}

// newAgent returns an untrained agent whose encoder has yet to be fitted, and whose aids have yet to be started.
func newAgent(spec envs.Spec, machines []*automaton.Machine, settings Settings) (a *Agent, err error) {
	if err := cmp.Or(settings.Check(), checkMachines(machines), checkSizes(spec), settings.checkActions(spec)); err != nil {
		return nil, err
	}
	if !hasActions(spec) {
		return nil, fmt.Errorf("an environment's number of actions must be positive: %+v", spec)
	}
	a = &Agent{Settings: settings, Spec: spec, kind: settings.kind(), actions: distributionOf(spec, settings.Algo), pooled: settings.Sample != ""}
	if a.kind.LearnsMachine {
		err = a.learned.adopt(a, machines, induce.Emissions{})
	} else {
		a.setTasks(machines)
	}
	if err != nil {
		return nil, err
	}
	a.network, err = settings.newNetwork(spec, len(settings.alphabet(a.Symbols()).Outputs()), hintsOfOutputs(a))
	if err != nil {
		return nil, err
	}
	if a.Generalises() {
		a.network = networks.Gated(a.network)
	}
	described := a.chooseAids(settings.aidsTurnedOn())
	if described.TrainsGrounder {
		a.model, err = settings.newModel(spec, a.network, a.Symbols(), a.playSettings())
		if err != nil {
			return nil, err
		}
	}
	if a.kind.Policy == nil {
		a.policy = newNeuralPolicy(a)
		return a, nil
	}
	a.policy, err = a.kind.Policy(a)
	return a, err
}

// newNetwork returns the network that the settings name, or that their kind of agent has.
func (s Settings) newNetwork(spec envs.Spec, outputs int, hints networks.Hints) (networks.Network, error) {
	construct := s.kind().Network
	if construct == nil {
		construct, _ = networkRegistry.lookup(s.Network)
	}
	return construct(s.Input(spec), networks.Options{
		Symbols: outputs, Features: s.Features, Cellwise: s.mitigates(disentangleName), Encoder: s.Encoder, Thresholds: s.hasThresholds(), Hints: hints,
	})
}

func (s Settings) hasThresholds() bool { return s.turnsOn(aids.Thresholds) != s.otherThresholds }

// followThresholds has the settings lay out a grounder as a stored one is.
func (s *Settings) followThresholds(has bool) { s.otherThresholds = has != s.turnsOn(aids.Thresholds) }

func hasActions(spec envs.Spec) bool { return spec.Actions+spec.ControlSize() > 0 }

func checkMachines(machines []*automaton.Machine) error {
	if len(machines) == 0 {
		return errors.New("an agent needs at least one task")
	}
	for _, m := range machines {
		if err := m.Check(); err != nil {
			return err
		}
		if !slices.Equal(m.Symbols, machines[0].Symbols) {
			return errors.New("the tasks must share one alphabet")
		}
	}
	return nil
}

func checkSizes(s envs.Spec) error {
	hasArray := s.Height != 0 || s.Width != 0 || s.Channels != 0
	if s.Size() < 1 || min(s.Floats, s.Actions, s.Controls) < 0 || slices.ContainsFunc(s.Choices, func(n int) bool { return n < 1 }) ||
		hasArray && (min(s.Height, s.Width, s.Channels, s.Patch) < 1 || s.Height%s.Patch != 0 || s.Width%s.Patch != 0) {
		return fmt.Errorf("an environment's sizes must be positive, and its patch must divide its height and width: %+v", s)
	}
	return nil
}

func distributionOf(spec envs.Spec, algo string) rl.Distribution {
	switch {
	case algo == rl.SAC:
		return rl.Squashed(spec.Controls)
	case spec.Controls > 0 && len(spec.Choices) > 0:
		return rl.Mixed{Choices: spec.Choices, Controls: rl.Gaussian(spec.Controls)}
	case spec.Controls > 0:
		return rl.Gaussian(spec.Controls)
	case len(spec.Choices) > 0:
		return rl.Categorical(spec.Choices)
	}
	return rl.Categorical{spec.Actions}
}

// setTasks makes some known machines the agent's own.
func (a *Agent) setTasks(machines []*automaton.Machine) {
	a.Machines, a.tasks = machines, nil
	for _, m := range machines {
		a.tasks = append(a.tasks, belief.NewTask(m))
	}
}

func endsAtAcceptance(m *automaton.Machine) bool {
	return cmp.Or(m.End, automaton.EndAccept) == automaton.EndAccept
}

// Symbols returns the alphabet of the agent's tasks.
func (a *Agent) Symbols() []string { return a.Machines[0].Symbols }

// Grounds reports whether the agent reads symbols with a grounder.
func (a *Agent) Grounds() bool { return a.kind.Grounds }

// Aware reports whether the agent reads episodes under several hypotheses.
func (a *Agent) Aware() bool { return a.awareness() != nil }

func (a *Agent) awareness() belief.Awareness {
	if a.model == nil {
		return nil
	}
	return a.model.Awareness
}

// continuous reports whether the states of the agent's world seem to be.
func (a *Agent) continuous() bool {
	return a.Spec.Controls > 0 || a.Spec.Floats > 0 || a.Spec.FloatArray && a.Spec.Height*a.Spec.Width == 1 || a.Settings.Encoder == networks.Centred
}

// probabilistic returns each task's machine, as it runs on uncertain symbols.
func (a *Agent) probabilistic() (all []*automaton.Probabilistic) {
	for _, task := range a.tasks {
		all = append(all, task.Probabilistic)
	}
	return all
}

// checkNames returns an error unless an agent has a grounder of the true symbols.
func checkNames(a *Agent) error { return a.Settings.checkNames() }

func (s Settings) checkNames() error {
	switch kind := s.kind(); {
	case !kind.Grounds:
		return errors.New("the " + s.Agent + " agent has no grounder")
	case kind.LearnsMachine:
		return errors.New("this goes by the symbols' true names, and the " + s.Agent + " agent makes up its own")
	}
	return nil
}

// checkSpec returns an error unless networks that were made for one environment fit another.
func checkSpec(made, given envs.Spec) error {
	describe := func(s envs.Spec) string {
		s.Patch = made.Patch
		return fmt.Sprintf("observations of %s, and %s actions", s.DescribeObservations(), s.DescribeActions())
	}
	if describe(made) != describe(given) {
		return fmt.Errorf("the agent was made for %s, but this world has %s", describe(made), describe(given))
	}
	return nil
}
