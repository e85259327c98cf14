package agents

import (
	"slices"

	"github.com/nrm/nrm/agents/aids"
	"github.com/nrm/nrm/agents/belief"
	"github.com/nrm/nrm/internal/spell"
)

// Plain is the preset that turns off every aid, which leaves the method of the paper.
const Plain = "plain"

// Presets lists the values of Settings.Preset, the default first.
func Presets() []string { return []string{"default", Plain} }

func (s Settings) checkAids() error {
	if s.Preset != "" && !slices.Contains(Presets(), s.Preset) {
		return spell.Unknown("preset", s.Preset, Presets())
	}
	if err := aidRegistry.check(s.turnedOff()...); err != nil {
		return err
	}
	for _, aid := range lookUpAids(Aids()) {
		if aid.Required == nil || s.turnsOn(aid.Name) {
			continue
		}
		if err := aid.Required(s.describe()); err != nil {
			return err
		}
	}
	return nil
}

func (s Settings) turnsOn(aid string) bool {
	return s.Preset != Plain && !slices.Contains(s.turnedOff(), aid)
}

// aidsTurnedOn lists the aids that the settings leave on, whether or not they apply.
func (s Settings) aidsTurnedOn() []string {
	return slices.DeleteFunc(Aids(), func(aid string) bool { return !s.turnsOn(aid) })
}

// lookUpAids returns the registered aids of some names, in the order of their registration.
func lookUpAids(names []string) (found []aids.Aid) {
	for _, name := range Aids() {
		if slices.Contains(names, name) {
			aid, _ := aidRegistry.lookup(name)
			found = append(found, aid)
		}
	}
	return found
}

// describe returns what an aid is told of an agent with these settings, before its world is known.
func (s Settings) describe() *aids.Agent {
	kind := s.kind()
	return &aids.Agent{
		Seed: s.Seed, Settings: s.Settings, Temperature: s.Temperature, FailureWeight: s.FailureWeight, Advice: s.Advice, EnvReward: s.EnvReward,
		FineTune: s.FineTune, Encoding: s.Encoder, Sampled: s.Sample != "", LikelihoodAlone: s.likelihoodAlone(),
		HasBelief: kind.Tracker != nil, Grounds: kind.Grounds, Inspects: kind.Inspects, LearnsMachine: kind.LearnsMachine, NeuralPolicy: kind.Policy == nil,
	}
}

// Aids lists the aids that are turned on, and that apply as far as the settings tell. [Agent.Aids] knows the world too.
func (s Settings) Aids() []string {
	return aids.Choose(s.describe(), lookUpAids(s.aidsTurnedOn())).Names()
}

// Uses reports whether Aids lists an aid.
func (s Settings) Uses(aid string) bool { return slices.Contains(s.Aids(), aid) }

// Aids lists the aids that the agent has.
func (a *Agent) Aids() []string { return a.aids.Names() }

// DropAids has a trained agent play without some of its aids, to measure what they add outside training.
func (a *Agent) DropAids(names ...string) error {
	without := a.Settings
	without.Without = names
	if err := without.checkAids(); err != nil {
		return err
	}
	a.aids, a.episode = a.aids.Without(without.turnedOff()), nil
	return nil
}

// chooseAids gives an agent those of some aids that apply to it. It returns what they are told of the agent, which their Start needs.
func (a *Agent) chooseAids(names []string) *aids.Agent {
	described := a.Settings.describe()
	described.Taught = a.Settings.mitigates(labelsName) || a.Settings.FineTune || a.Frozen()
	described.World = aids.World{
		Spec: a.Spec, Tasks: a.tasks, Symbols: len(a.Symbols()), Encoder: a.network.Encoder(), Continuous: a.continuous(), Noisy: a.noisy,
		Independent: a.kind.Grounds && !a.kind.Inspects && a.kind.Tracker != nil && a.kind.Tracker(nil, 0) == belief.Grounded{},
	}
	a.aids = aids.Choose(described, lookUpAids(names))
	return described
}

// startAids chooses an agent's aids once all is known of its world, and gives them their state.
func (a *Agent) startAids(names []string) {
	described := a.chooseAids(names)
	a.aids.Start(described)
}
