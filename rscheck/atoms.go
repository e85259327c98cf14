package rscheck

import (
	"slices"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/internal/words"
)

// AtomSummary says what the admitted maps do to the atoms of symbols that are sets.
type AtomSummary struct {
	// Safe lists the atoms that no admitted map adds to a symbol or takes from one.
	Safe []string `json:"safe"`
	// Swaps lists the pairs of atoms that an admitted map exchanges in every symbol, moving nothing else.
	Swaps     [][2]string `json:"swaps"`
	Unchecked []Unchecked `json:"unchecked"`
}

// Unchecked says that an atom can be misread in each of some symbols, and that no task tells
// apart two of them that differ only in it.
type Unchecked struct {
	Atom string `json:"atom"`
	// They are the symbols that hold While, or those that lack Without, or all if neither is set.
	While   string `json:"while,omitempty"`
	Without string `json:"without,omitempty"`
}

// atomSets holds the atoms of each symbol, and the number of each symbol by its canonical spelling.
type atomSets struct {
	*Maps
	sets    [][]string
	numbers map[string]int
}

func (m *Maps) atomSummary() *AtomSummary {
	a := atomSets{Maps: m, numbers: map[string]int{}}
	images := make([][]int, len(m.pinned))
	for s, symbol := range m.model.symbols {
		a.sets, a.numbers[automaton.Canonical(symbol)], images[s] = append(a.sets, automaton.Atoms(symbol)), s, m.possible(s)
	}
	sum := &AtomSummary{Safe: []string{}, Swaps: [][2]string{}, Unchecked: []Unchecked{}}
	atoms := automaton.AtomsOf(m.model.symbols)
	for i, atom := range atoms {
		misread := make([]bool, len(images))
		for s := range images {
			misread[s] = slices.ContainsFunc(images[s], func(t int) bool { return a.has(s, atom) != a.has(t, atom) })
		}
		if !slices.Contains(misread, true) {
			sum.Safe = append(sum.Safe, atom)
			continue
		}
		sum.Unchecked = append(sum.Unchecked, a.unchecked(atom, atoms, misread)...)
		for _, other := range atoms[i+1:] {
			if a.swappable(atom, other) {
				sum.Swaps = append(sum.Swaps, [2]string{atom, other})
			}
		}
	}
	return sum
}

func (a atomSets) has(s int, atom string) bool { return slices.Contains(a.sets[s], atom) }

// flipped returns the symbol that differs from s in just some atoms, if the alphabet has it.
func (a atomSets) flipped(s int, atoms ...string) (t int, ok bool) {
	set := slices.DeleteFunc(slices.Concat(a.sets[s], atoms), func(atom string) bool { return a.has(s, atom) && slices.Contains(atoms, atom) })
	t, ok = a.numbers[automaton.SymbolOf(set)]
	return t, ok
}

func (a atomSets) unchecked(atom string, atoms []string, misread []bool) (found []Unchecked) {
	among := func(chosen func(s int) bool) (some bool) {
		for s := range a.sets {
			if !chosen(s) {
				continue
			}
			t, paired := a.flipped(s, atom)
			if !misread[s] || paired && a.model.classOf[s] != a.model.classOf[t] {
				return false
			}
			some = some || paired
		}
		return some
	}
	if among(func(int) bool { return true }) {
		return []Unchecked{{Atom: atom}}
	}
	for _, other := range atoms {
		if other != atom && among(func(s int) bool { return a.has(s, other) }) {
			found = append(found, Unchecked{Atom: atom, While: other})
		}
		if other != atom && among(func(s int) bool { return !a.has(s, other) }) {
			found = append(found, Unchecked{Atom: atom, Without: other})
		}
	}
	return found
}

// swappable reports whether exchanging two atoms is an admitted map, and one that some task could notice.
func (a atomSets) swappable(first, second string) bool {
	image, matters := identity[int](len(a.sets)), false
	for s := range image {
		if a.has(s, first) == a.has(s, second) {
			continue
		}
		t, ok := a.flipped(s, first, second)
		if !ok || a.pinned[s] {
			return false
		}
		image[s], matters = t, matters || a.model.classOf[s] != a.model.classOf[t]
	}
	return matters && a.holds(image)
}

func (s *AtomSummary) lines() (lines []string) {
	if s == nil {
		return nil
	}
	for _, pair := range s.Swaps {
		lines = append(lines, "The atoms "+pair[0]+" and "+pair[1]+" can be swapped.")
	}
	for _, u := range s.Unchecked {
		line := u.Atom + " is never checked"
		if u.While != "" {
			line += " while " + u.While + " holds"
		} else if u.Without != "" {
			line += " unless " + u.Without + " holds"
		}
		lines = append(lines, line+".")
	}
	switch len(s.Safe) {
	case 0:
		return lines
	case 1:
		return append(lines, "The atom "+s.Safe[0]+" is never misread.")
	}
	return append(lines, "The atoms "+words.List(s.Safe, "and")+" are never misread.")
}
