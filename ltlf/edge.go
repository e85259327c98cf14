package ltlf

import (
	"slices"
	"strings"

	"github.com/nrm/nrm/automaton"
)

// Guard returns the formula, in the default syntax, that says when an edge of a Graph is taken.
func Guard(g *automaton.Graph, e automaton.Edge) string {
	var b strings.Builder
	for i, cube := range e.Cubes {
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
			b.WriteString(QuoteAtom(g.Symbols[l.Atom]))
		}
	}
	if g.Props {
		return b.String()
	}
	if len(e.Symbols) == len(g.Symbols) {
		return True.String()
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
