package envs

import (
	"fmt"
	"slices"
	"strings"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/internal/spell"
)

// Environment is a place to do tasks in, before any task is chosen: a [*World] or a [*Custom].
type Environment interface {
	// Name returns the environment as the user gave it.
	Name() string
	// Symbols returns its symbols, each a set of atoms, empty included, or nil if it does not tell them.
	Symbols() []string
	// CheckSymbols returns an error that names the first of the atoms that it is known to lack.
	CheckSymbols(atoms []string) error
	// Source joins it to the machines of some tasks, which share one alphabet.
	Source(machines []*automaton.Machine, obs Observation) (Source, error)
}

// vocabulary is an environment's name and the symbols that it shows.
type vocabulary struct {
	name    string
	symbols []string // nil if it does not tell them
	// tellsSets says that it tells lists of atoms, so that any set may yet turn up.
	tellsSets bool
}

// Name returns a built-in world's name, a world file's path, or the name or command of a user's environment.
func (v *vocabulary) Name() string { return v.name }

// Symbols returns the symbols in their written order, with empty last unless it was
// written elsewhere. It is nil for an environment that gives only rewards.
func (v *vocabulary) Symbols() []string { return slices.Clone(v.symbols) }

// CheckSymbols returns an error that names the first of the atoms that the environment is known to lack.
func (v *vocabulary) CheckSymbols(atoms []string) error {
	known, what := automaton.AtomsOf(v.symbols), "symbol"
	listed := v.symbols
	if automaton.HasSets(v.symbols) {
		listed, what = known, "atom"
	}
	for _, atom := range automaton.AtomsOf(atoms) {
		if v.symbols == nil || slices.Contains(known, atom) {
			continue
		}
		hint := ""
		if nearest, ok := spell.Nearest(atom, listed); ok {
			hint = fmt.Sprintf(" (did you mean %q?)", nearest)
		}
		return fmt.Errorf("world %s has no %s %q%s: its %[2]ss are %[5]s", v.name, what, atom, hint, strings.Join(listed, ", "))
	}
	return nil
}

// blame names the environment in an error of its making.
func (v *vocabulary) blame(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("environment %q: %w", v.name, err)
}
