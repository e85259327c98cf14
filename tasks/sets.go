package tasks

import (
	"slices"

	"gonum.org/v1/gonum/stat/combin"

	"github.com/nrm/nrm/automaton"
)

const (
	// mostTriedSets is every set of 8 atoms, or every pair of 23. Each is a column of the machines that are compared.
	mostTriedSets = 256
	// mostFurtherSets is every set of 6 atoms. Each makes a policy and an audit a little larger.
	mostFurtherSets = 64
)

// NamedAtoms returns the atoms that some tasks name, in order of first use.
func NamedAtoms(all ...*Task) []string {
	var named []string
	for _, t := range all {
		named = append(named, t.Atoms()...)
	}
	return automaton.AtomsOf(named)
}

// FurtherSets returns the sets that an alphabet needs so that, whichever atoms hold together, it has a symbol
// that the tasks treat the same. Where that takes very many, it returns the smallest.
func FurtherSets(symbols []string, reward automaton.Reward, all ...*Task) ([]string, error) {
	tried := slices.Concat(symbols, smallestSets(NamedAtoms(all...), symbols))
	var machines []*automaton.Machine
	for _, t := range all {
		own := reward
		if t.Formula == nil {
			own = ""
		}
		m, err := t.Machine(tried, own)
		if err != nil {
			return nil, err
		}
		machines = append(machines, m)
	}
	var kept []int
	var further []string
	for s, symbol := range tried {
		if s < len(symbols) {
			kept = append(kept, s)
			continue
		}
		covered := slices.ContainsFunc(kept, func(t int) bool { return automaton.SameSteps(machines, s, t) })
		if !covered && len(further) < mostFurtherSets {
			kept = append(kept, s)
			further = append(further, symbol)
		}
	}
	return further, nil
}

// smallestSets returns up to mostTriedSets sets of some atoms that an alphabet lacks, in order of size.
func smallestSets(atoms, symbols []string) (sets []string) {
	for size := 1; size <= len(atoms); size++ {
		choices := combin.NewCombinationGenerator(len(atoms), size)
		for choices.Next() {
			if len(sets) == mostTriedSets {
				return sets
			}
			var set []string
			for _, i := range choices.Combination(nil) {
				set = append(set, atoms[i])
			}
			symbol := automaton.SymbolOf(set)
			if automaton.IndexOf(symbols, symbol) < 0 {
				sets = append(sets, symbol)
			}
		}
	}
	return sets
}
