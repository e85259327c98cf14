package picture

import (
	"cmp"
	"slices"
	"strings"

	"github.com/nrm/nrm/automaton"
)

// labelItems names the symbols that lead from one state to another, with what the states do not
// tell: a hand-written reward, or a lap. It leaves out loops that do neither: most symbols are such.
func labelItems(m *automaton.Machine, from, to int) (items []string) {
	var effects []string
	taken := map[string][]bool{}
	for s := range m.Symbols {
		reward := m.Reward(from, s)
		effect := when(m.HandWritten() && reward != 0, " "+signed(reward)) + when(m.Lap(from, s), " (lap)")
		if m.Step(from, s) != to || from == to && effect == "" {
			continue
		}
		if taken[effect] == nil {
			effects, taken[effect] = append(effects, effect), make([]bool, len(m.Symbols))
		}
		taken[effect][s] = true
	}
	for _, effect := range effects {
		for _, item := range describe(m.Symbols, taken[effect], len(effects) == 1 && effect == "") {
			items = append(items, item+effect)
		}
	}
	return items
}

// describe names the symbols that are taken: by their atoms if symbols are sets, and by
// those that are not taken if that is allowed and shorter.
func describe(symbols []string, taken []bool, mayInvert bool) []string {
	var items, others []string
	for s, name := range symbols {
		if taken[s] {
			items = append(items, name)
		} else {
			others = append(others, name)
		}
	}
	switch {
	case len(others) == 0 && len(items) > 2:
		return []string{"any"}
	case len(others) > 0 && automaton.HasSets(symbols):
		return guards(items, others)
	case mayInvert && len(items) > 2 && len(others) < len(items)-1:
		others[0] = "all but " + others[0]
		return others
	}
	return items
}

// guards returns conjunctions of literals that together hold of some sets of atoms and of none of the others.
// Each is that of one set, less every literal that it can do without, as in Espresso's expand step.
func guards(some, others []string) (items []string) {
	atoms := automaton.AtomsOf(slices.Concat(some, others))
	truths := func(symbols []string) (all [][]bool) {
		for _, symbol := range symbols {
			holds := make([]bool, len(atoms))
			for _, atom := range automaton.Atoms(symbol) {
				holds[slices.Index(atoms, atom)] = true
			}
			all = append(all, holds)
		}
		return all
	}
	for left, out := truths(some), truths(others); len(left) > 0; {
		set, dropped := left[0], make([]bool, len(atoms))
		fits := func(holds []bool) bool {
			for i := range holds {
				if !dropped[i] && holds[i] != set[i] {
					return false
				}
			}
			return true
		}
		var literals []string
		for _, positive := range []bool{false, true} {
			for i, atom := range atoms {
				if set[i] != positive {
					continue
				}
				if dropped[i] = true; slices.ContainsFunc(out, fits) {
					dropped[i], literals = false, append(literals, when(!positive, "!")+atom)
				}
			}
		}
		slices.SortFunc(literals, func(a, b string) int { return cmp.Compare(strings.TrimPrefix(a, "!"), strings.TrimPrefix(b, "!")) })
		items, left = append(items, strings.Join(literals, " & ")), slices.DeleteFunc(left[1:], fits)
	}
	return items
}
