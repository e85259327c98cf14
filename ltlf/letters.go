package ltlf

import (
	"math/bits"
	"slices"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/internal/bdd"
)

// letters says how a step is spelled in bits, which are the top levels of every
// diagram. To the compiler an atom is only the set of letters in which it holds.
type letters struct {
	bits int32
	// levels holds each atom's own bit, where any set of atoms may hold.
	levels []int
	// Otherwise the letters are the sets of the formula's atoms that some symbol holds, numbered in binary.
	// count is their number; spare codes repeat the last. holders lists, in order, those in which each atom holds.
	count   int32
	holders [][]int32
}

// listLetters returns the letters of an alphabet, and the letter of each symbol.
func listLetters(atoms, symbols []string) (l letters, letterOf []int32) {
	named := map[string][]int{}
	for i, atom := range atoms {
		named[automaton.Canonical(atom)] = append(named[automaton.Canonical(atom)], i)
	}
	sets := make([][]int, len(symbols))
	for s, symbol := range symbols {
		for _, name := range namesOf(symbol) {
			sets[s] = append(sets[s], named[name]...)
		}
		// With the last atom first, sets sort as binary numbers do, so among all subsets each atom is one bit.
		slices.SortFunc(sets[s], func(a, b int) int { return b - a })
	}
	distinct := slices.CompactFunc(slices.SortedFunc(slices.Values(sets), slices.Compare), slices.Equal)
	l = letters{bits: int32(bits.Len(uint(len(distinct) - 1))), count: int32(len(distinct)), holders: make([][]int32, len(atoms))}
	for letter, set := range distinct {
		for _, atom := range set {
			l.holders[atom] = append(l.holders[atom], int32(letter))
		}
	}
	for _, set := range sets {
		letter, _ := slices.BinarySearchFunc(distinct, set, slices.Compare)
		letterOf = append(letterOf, int32(letter))
	}
	return l, letterOf
}

// namesOf lists, in their canonical spelling, the atoms for which automaton.Holds is true in a symbol.
func namesOf(symbol string) []string {
	return slices.Compact(append(automaton.Atoms(symbol), automaton.Canonical(symbol)))
}

func (l *letters) listed() bool { return l.count > 0 }

// holding returns the letters in which an atom holds.
func (l *letters) holding(m *bdd.Manager, atom int32) bdd.Ref {
	if !l.listed() {
		return m.Var(int32(l.levels[atom]))
	}
	holders := l.holders[atom]
	// within returns the holders among the codes that share their first bits, down to a level, with the code from.
	var within func(level, from int32) bdd.Ref
	within = func(level, from int32) bdd.Ref {
		size := int32(1) << (l.bits - level)
		first, last := min(from, l.count-1), min(from+size, l.count)-1
		i, _ := slices.BinarySearch(holders, first)
		j, _ := slices.BinarySearch(holders, last+1)
		switch int32(j - i) {
		case 0:
			return bdd.False
		case last - first + 1:
			return bdd.True
		}
		return m.Node(level, within(level+1, from), within(level+1, from+size/2))
	}
	return within(0, 0)
}

// bit returns one bit of a letter's number, the highest at level 0.
func (l *letters) bit(letter, level int32) bool { return letter>>(l.bits-1-level)&1 == 1 }
