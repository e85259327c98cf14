package ltlf

import (
	"slices"
	"strings"

	"github.com/nrm/nrm/automaton"
)

// Guard returns the formula, in the default syntax, that says when an edge of a Graph is taken.
func Guard(g *automaton.Graph, e automaton.Edge) string {
	switch {
	case g.Props:
		return sumOfCubes(g.Symbols, e.Cubes)
	case len(e.Symbols) == len(g.Symbols):
		return True.String()
	case automaton.HasSets(g.Symbols):
		atoms := automaton.AtomsOf(g.Symbols)
		return sumOfCubes(atoms, cover(g.Symbols, atoms, e.Symbols))
	}
	// Name the symbols of the edge or, if they are fewer, those of the others.
	var names []string
	if 2*len(e.Symbols) <= len(g.Symbols) {
		for _, s := range e.Symbols {
			names = append(names, QuoteAtom(g.Symbols[s]))
		}
		return strings.Join(names, " | ")
	}
	for s, symbol := range g.Symbols {
		if _, on := slices.BinarySearch(e.Symbols, s); !on {
			names = append(names, QuoteAtom(symbol))
		}
	}
	return "!" + strings.Join(names, " & !")
}

func sumOfCubes(atoms []string, cubes []automaton.Cube) string {
	var b strings.Builder
	for i, cube := range cubes {
		if i > 0 {
			b.WriteString(" | ")
		}
		if len(cube) == 0 {
			return True.String()
		}
		for j, l := range cube {
			if j > 0 {
				b.WriteString(" & ")
			}
			if !l.Holds {
				b.WriteByte('!')
			}
			b.WriteString(QuoteAtom(atoms[l.Atom]))
		}
	}
	return b.String()
}

// cover returns short cubes that hold in the chosen symbols, which are sorted, and in no other of the alphabet.
func cover(symbols, atoms []string, chosen []int) (cubes []automaton.Cube) {
	sets := make([][]string, len(symbols))
	for s, symbol := range symbols {
		sets[s] = automaton.Atoms(symbol)
	}
	holds := func(cube automaton.Cube, s int) bool {
		return !slices.ContainsFunc(cube, func(l automaton.Literal) bool { return slices.Contains(sets[s], atoms[l.Atom]) != l.Holds })
	}
	tooWide := func(cube automaton.Cube) bool {
		for s := range symbols {
			if _, on := slices.BinarySearch(chosen, s); !on && holds(cube, s) {
				return true
			}
		}
		return false
	}
	for _, s := range chosen {
		if slices.ContainsFunc(cubes, func(cube automaton.Cube) bool { return holds(cube, s) }) {
			continue
		}
		cube := make(automaton.Cube, len(atoms))
		for i, atom := range atoms {
			cube[i] = automaton.Literal{Atom: i, Holds: slices.Contains(sets[s], atom)}
		}
		// Negations go first, since a guard reads best by what holds.
		for _, positive := range []bool{false, true} {
			for i := len(cube) - 1; i >= 0; i-- {
				if wider := slices.Delete(slices.Clone(cube), i, i+1); cube[i].Holds == positive && !tooWide(wider) {
					cube = wider
				}
			}
		}
		cubes = append(cubes, cube)
	}
	return cubes
}
