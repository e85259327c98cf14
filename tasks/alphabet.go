package tasks

import (
	"fmt"
	"slices"
	"strings"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/ltlf"
)

// Alphabet returns the symbols that tasks are read over: the given ones exactly,
// else a world's, else all that the tasks bring or name, and then "empty".
// A given set of atoms is spelled as automaton.Canonical spells it, or as the world does.
// It is an error for a task to name an atom that holds in none of the symbols.
func Alphabet(given, world []string, all ...*Task) ([]string, error) {
	symbols, source := slices.Clone(given), "the given symbols"
	for s, symbol := range symbols {
		if symbols[s] = automaton.Canonical(symbol); automaton.IndexOf(world, symbol) >= 0 {
			symbols[s] = world[automaton.IndexOf(world, symbol)]
		}
	}
	if len(given) == 0 {
		symbols, source = slices.Clone(world), "the world"
	}
	if len(symbols) == 0 {
		return union(all), nil
	}
	if err := ltlf.CheckSymbols(symbols, nil); err != nil {
		return nil, err
	}
	for _, t := range all {
		if err := ltlf.CheckSymbols(symbols, t.Atoms()); err != nil {
			return nil, fmt.Errorf("the task names a symbol that is not in %s: %w", source, err)
		}
	}
	return symbols, nil
}

func union(all []*Task) []string {
	var symbols []string
	for _, t := range all {
		symbols = append(symbols, t.Symbols...)
		for _, atom := range t.Atoms() {
			if !slices.ContainsFunc(t.Symbols, func(symbol string) bool { return automaton.Holds(symbol, atom) }) {
				symbols = append(symbols, atom)
			}
		}
	}
	return append(slices.DeleteFunc(distinct(symbols), isEmpty), automaton.Empty)
}

func isEmpty(symbol string) bool { return symbol == automaton.Empty }

// Props returns the atoms that tasks are read over when any set of them may
// hold at a step: those of the given symbols, else all that the tasks bring or name.
func Props(given []string, all ...*Task) ([]string, error) {
	var named, atoms []string
	for _, t := range all {
		named = append(named, t.Atoms()...)
		atoms = append(append(atoms, automaton.AtomsOf(t.Symbols)...), t.Atoms()...)
	}
	if len(given) == 0 {
		return distinct(atoms), nil
	}
	if _, err := Alphabet(given, nil, all...); err != nil {
		return nil, err
	}
	atoms = nil
	for _, symbol := range given {
		if slices.Contains(named, symbol) || !strings.Contains(symbol, "+") {
			atoms = append(atoms, symbol)
		} else {
			atoms = append(atoms, automaton.Atoms(symbol)...)
		}
	}
	return distinct(atoms), nil
}

// MaxProps bounds the atoms of which Subsets lists every set: 65,536 symbols.
const MaxProps = 16

// Subsets is like Alphabet, but returns every set of that alphabet's atoms, with "empty" last.
func Subsets(given, world []string, all ...*Task) ([]string, error) {
	symbols, err := Alphabet(given, world, all...)
	if err != nil {
		return nil, err
	}
	atoms := automaton.AtomsOf(symbols)
	if len(atoms) > MaxProps {
		return nil, fmt.Errorf("there are %d atoms, and every set of them can be a symbol only up to %d: list the sets that occur: %w", len(atoms), MaxProps, automaton.ErrLimit)
	}
	sets := [][]string{nil}
	for _, atom := range atoms {
		if strings.Contains(atom, "+") {
			return nil, fmt.Errorf("the atom %q cannot be in a set, since + joins a set's atoms: rename it", atom)
		}
		for _, set := range sets {
			sets = append(sets, append(slices.Clip(set), atom))
		}
	}
	slices.SortStableFunc(sets, func(a, b []string) int { return len(a) - len(b) })
	symbols = nil
	for _, set := range sets[1:] {
		symbols = append(symbols, automaton.SymbolOf(set))
	}
	return append(symbols, automaton.Empty), nil
}

func distinct(names []string) []string {
	seen := map[string]bool{}
	return slices.DeleteFunc(names, func(name string) bool {
		repeated := seen[automaton.Canonical(name)]
		seen[automaton.Canonical(name)] = true
		return repeated
	})
}
