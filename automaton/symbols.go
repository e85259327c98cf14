package automaton

import (
	"slices"
	"strings"
)

// Empty is the symbol in which no atom holds.
const Empty = "empty"

// Atoms returns the atoms that hold in a symbol, sorted and with no repeats. A symbol is written
// "a", "a+b" or "empty". A name such as "c++", in which some + joins nothing, is one atom.
func Atoms(symbol string) []string {
	atoms := strings.Split(symbol, "+")
	for i, atom := range atoms {
		if len(atoms) > 1 {
			atoms[i] = strings.TrimSpace(atom)
		}
	}
	if slices.Contains(atoms, "") {
		return []string{symbol}
	}
	return asSet(atoms)
}

// SymbolOf returns the symbol in which just these atoms hold, in its one spelling: sorted, with no repeats.
func SymbolOf(atoms []string) string {
	if atoms = asSet(slices.Clone(atoms)); atoms == nil {
		return Empty
	}
	return strings.Join(atoms, "+")
}

func asSet(atoms []string) []string {
	slices.Sort(atoms)
	if atoms = slices.DeleteFunc(slices.Compact(atoms), func(atom string) bool { return atom == Empty }); len(atoms) == 0 {
		return nil
	}
	return atoms
}

// Canonical returns a symbol as SymbolOf spells it, so that "b+a" is "a+b".
func Canonical(symbol string) string {
	if !strings.Contains(symbol, "+") {
		return symbol
	}
	return SymbolOf(Atoms(symbol))
}

// IndexOf returns the number of a symbol in an alphabet, however either spells it, or −1.
func IndexOf(symbols []string, symbol string) int {
	if s := slices.Index(symbols, symbol); s >= 0 {
		return s
	}
	symbol = Canonical(symbol)
	return slices.IndexFunc(symbols, func(other string) bool { return Canonical(other) == symbol })
}

// Holds reports whether an atom of a task holds in a symbol. An atom that spells a whole
// symbol, as "empty" and "a+b" do, holds in that symbol alone.
func Holds(symbol, atom string) bool {
	return symbol == atom || strings.Contains(symbol, "+") && (slices.Contains(Atoms(symbol), atom) || Canonical(symbol) == Canonical(atom))
}

// AtomsOf returns the atoms of an alphabet, in order of first appearance.
func AtomsOf(symbols []string) (atoms []string) {
	seen := map[string]bool{}
	for _, symbol := range symbols {
		for _, atom := range Atoms(symbol) {
			if !seen[atom] {
				seen[atom], atoms = true, append(atoms, atom)
			}
		}
	}
	return atoms
}

// HasSets reports whether some symbol holds two atoms or more.
func HasSets(symbols []string) bool {
	return slices.ContainsFunc(symbols, func(symbol string) bool { return strings.Contains(symbol, "+") && len(Atoms(symbol)) > 1 })
}
