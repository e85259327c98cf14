package automaton

import (
	"slices"
	"testing"
)

func TestSymbolsAreSets(t *testing.T) {
	for symbol, atoms := range map[string][]string{
		"a": {"a"}, "b+a": {"a", "b"}, "b + a+b": {"a", "b"}, "empty": nil, "a+empty": {"a"}, "c++": {"c++"}, "+": {"+"}, "red key": {"red key"},
	} {
		if got := Atoms(symbol); !slices.Equal(got, atoms) || SymbolOf(atoms) != Canonical(symbol) {
			t.Errorf("%q has the atoms %q, and is spelled %q", symbol, got, Canonical(symbol))
		}
	}
	if IndexOf([]string{"a", "b+a"}, "a+b") != 1 || !Holds("a+b", "b") || !Holds("a+b", "b+a") || Holds("a+b+c", "a+b") || Holds("a+b", Empty) {
		t.Error("a set is not found by its atoms")
	}
}
