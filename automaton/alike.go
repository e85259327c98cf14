package automaton

import "slices"

// SameSteps reports whether some machines all do the same on two symbols, in every state in which an episode reads one.
// Unlike [Alike], it tells apart two states that behave the same.
func SameSteps(machines []*Machine, s, t int) bool {
	for _, m := range machines {
		for q := range m.States() {
			reads := q == 0 || !m.Terminal(q)
			if reads && (m.Step(q, s) != m.Step(q, t) || m.Reward(q, s) != m.Reward(q, t) || m.Lap(q, s) != m.Lap(q, t)) {
				return false
			}
		}
	}
	return true
}

// Without returns a symbol with some atoms taken out, as SymbolOf spells it.
func Without(symbol string, atoms ...string) string {
	return SymbolOf(slices.DeleteFunc(Atoms(symbol), func(atom string) bool { return slices.Contains(atoms, atom) }))
}

// IgnoredAtoms returns the atoms of an alphabet on which no reward of some machines depends.
func IgnoredAtoms(machines []*Machine) (ignored []string) {
	symbols, numbers := machines[0].Symbols, map[string]int{}
	for s, symbol := range symbols {
		numbers[Canonical(symbol)] = s
	}
	classes, _ := Alike(machines...)
	matters := func(atom string, s int) bool {
		rest, listed := numbers[Without(symbols[s], atom)]
		if listed {
			return classes[s] != classes[rest]
		}
		// The atom may be all that tells this set from every other symbol.
		for t, other := range symbols {
			if !Holds(other, atom) && classes[s] == classes[t] {
				return false
			}
		}
		return true
	}
	for _, atom := range AtomsOf(symbols) {
		used := false
		for s, symbol := range symbols {
			used = used || Holds(symbol, atom) && matters(atom, s)
		}
		if !used {
			ignored = append(ignored, atom)
		}
	}
	return ignored
}

// EndsAlike reports whether two machines over one alphabet end each trace on the same step, with the same outcome.
func (m *Machine) EndsAlike(other *Machine) bool {
	pairs := [][2]int{{0, 0}}
	seen := map[[2]int]bool{pairs[0]: true}
	for i := 0; i < len(pairs); i++ {
		p, q := pairs[i][0], pairs[i][1]
		if m.Outcomes[p] != other.Outcomes[q] {
			return false
		}
		if m.Terminal(p) {
			continue
		}
		for s := range m.Symbols {
			next := [2]int{m.Step(p, s), other.Step(q, s)}
			if !seen[next] {
				seen[next] = true
				pairs = append(pairs, next)
			}
		}
	}
	return true
}
