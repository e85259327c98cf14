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
	// Symbols returns its symbols, empty included, or nil if it does not tell them.
	Symbols() []string
	// CheckSymbols returns an error that names the first of the symbols that it is known to lack.
	CheckSymbols(symbols []string) error
	// Source joins it to the machines of some tasks, which share one alphabet.
	Source(machines []*automaton.Machine, obs Observation) (Source, error)
}

// vocabulary is an environment's name and the symbols that it shows.
type vocabulary struct {
	name    string
	symbols []string // nil if it does not tell them
}

// Name returns a built-in world's name, a world file's path, or the name or command of a user's environment.
func (v *vocabulary) Name() string { return v.name }

// Symbols returns the symbols in their written order, with empty last unless it was
// written elsewhere. It is nil for an environment that gives only rewards.
func (v *vocabulary) Symbols() []string { return slices.Clone(v.symbols) }

// CheckSymbols returns an error that names the first of the symbols that the environment is known to lack.
func (v *vocabulary) CheckSymbols(symbols []string) error {
	for _, symbol := range symbols {
		if v.symbols == nil || slices.Contains(v.symbols, symbol) {
			continue
		}
		hint := ""
		if nearest, ok := spell.Nearest(symbol, v.symbols); ok {
			hint = fmt.Sprintf(" (did you mean %q?)", nearest)
		}
		return fmt.Errorf("world %s has no symbol %q%s: its symbols are %s", v.name, symbol, hint, strings.Join(v.symbols, ", "))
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

// numbersIn returns the number in an alphabet of each of the environment's symbols.
func (v *vocabulary) numbersIn(alphabet []string) ([]int32, error) {
	numbers := make([]int32, len(v.symbols))
	for k, symbol := range v.symbols {
		if numbers[k] = int32(slices.Index(alphabet, symbol)); numbers[k] < 0 {
			return nil, fmt.Errorf("world %s shows the symbol %q, which is not in the alphabet %s", v.name, symbol, strings.Join(alphabet, ", "))
		}
	}
	return numbers, nil
}

// join checks that machines suit the environment, and returns their number for each of its symbols.
func (v *vocabulary) join(machines []*automaton.Machine) ([]int32, error) {
	if len(machines) == 0 {
		return nil, fmt.Errorf("world %s was given no task", v.name)
	}
	alphabet := machines[0].Symbols
	for _, m := range machines {
		if !slices.Equal(m.Symbols, alphabet) {
			return nil, fmt.Errorf("the tasks have different alphabets: %v and %v", alphabet, m.Symbols)
		}
	}
	if err := v.CheckSymbols(namedSymbols(machines)); err != nil {
		return nil, err
	}
	return v.numbersIn(alphabet)
}

// namedSymbols returns the symbols that some machine tells from empty.
func namedSymbols(machines []*automaton.Machine) (named []string) {
	empty := slices.Index(machines[0].Symbols, automaton.Empty)
	for s, symbol := range machines[0].Symbols {
		if empty < 0 || slices.ContainsFunc(machines, func(m *automaton.Machine) bool { return !alike(m, s, empty) }) {
			named = append(named, symbol)
		}
	}
	return named
}

// alike reports whether a machine does the same on two symbols in every state.
func alike(m *automaton.Machine, s, t int) bool {
	for q := range m.States() {
		if m.Step(q, s) != m.Step(q, t) || m.Reward(q, s) != m.Reward(q, t) {
			return false
		}
	}
	return true
}
