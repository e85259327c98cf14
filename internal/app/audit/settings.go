package audit

import (
	"cmp"
	"errors"
	"slices"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/internal/spell"
)

// The values of Settings.Support.
const (
	Episodes = "episodes"
	All      = "all"
)

// Settings are the choices that flags and suite files share. A zero field is not set.
type Settings struct {
	Symbols   []string         `toml:"symbols"`
	Props     *bool            `toml:"props"`
	End       automaton.End    `toml:"end"`
	Dialect   string           `toml:"dialect"`
	Reward    automaton.Reward `toml:"reward"`
	Support   string           `toml:"support"`
	World     string           `toml:"world"`
	Traces    string           `toml:"traces"`
	Pin       []string         `toml:"pin"`
	Injective *bool            `toml:"injective"`
	Transfer  []string         `toml:"transfer"`
	FailOn    string           `toml:"fail_on"`
	Allow     []string         `toml:"allow"`
}

// or fills the fields that are not set from other settings.
// A world, traces and the support all each replace the others. The support episodes goes with a world or traces, and keeps them.
func (s Settings) or(other Settings) Settings {
	list := func(own, other []string) []string {
		if own != nil {
			return own
		}
		return other
	}
	if s.Support != All && s.World+s.Traces == "" {
		s.Support, s.World, s.Traces = cmp.Or(s.Support, other.Support), other.World, other.Traces
	}
	s.Props, s.End = cmp.Or(s.Props, other.Props), cmp.Or(s.End, other.End)
	s.Symbols, s.Pin = list(s.Symbols, other.Symbols), list(s.Pin, other.Pin)
	s.Transfer, s.Allow = list(s.Transfer, other.Transfer), list(s.Allow, other.Allow)
	s.Dialect, s.Reward = cmp.Or(s.Dialect, other.Dialect), cmp.Or(s.Reward, other.Reward)
	s.Injective, s.FailOn = cmp.Or(s.Injective, other.Injective), cmp.Or(s.FailOn, other.FailOn)
	return s
}

func (s Settings) check() error {
	switch {
	case s.Support != "" && s.Support != Episodes && s.Support != All:
		return spell.Unknown("support", s.Support, []string{Episodes, All})
	case s.World != "" && s.Traces != "":
		return errors.New("a world and traces are two supports: give one")
	case s.Support == All && s.World+s.Traces != "":
		return errors.New("the support all is every trace, so it takes no world and no traces")
	case s.FailOn != "" && !slices.Contains(Gates(), s.FailOn):
		return spell.Unknown("gate", s.FailOn, Gates())
	case s.FailOn == failOnTransfer && len(s.Transfer) == 0:
		return errors.New("--fail-on transfer needs a task to transfer to: add --transfer TASK")
	}
	return s.End.Check()
}
