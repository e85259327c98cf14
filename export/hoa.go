package export

import (
	"bufio"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/nrm/nrm/automaton"
)

// HOA writes the Hanoi Omega-Automata format, with accepting states as a Büchi
// set, which is how Spot stores automata on finite words. HOA has no rewards.
//
// Over a list of symbols, each of their atoms is a proposition, and only the letters that are symbols have edges.
func HOA(w io.Writer, g *automaton.Graph) error {
	atoms, properties := g.Symbols, "deterministic complete"
	if !g.Props {
		atoms, properties = automaton.AtomsOf(g.Symbols), "deterministic"
	}
	b := bufio.NewWriter(w)
	fmt.Fprintf(b, "HOA: v1\ntool: \"nrm\"\nStates: %d\nStart: 0\nAP: %d", len(g.States), len(atoms))
	for _, atom := range atoms {
		fmt.Fprint(b, " ", quoted(atom))
	}
	fmt.Fprintln(b)
	if !g.Props {
		for s, symbol := range g.Symbols {
			cube := make(automaton.Cube, len(atoms))
			for i, atom := range atoms {
				cube[i] = automaton.Literal{Atom: i, Holds: automaton.Holds(symbol, atom)}
			}
			fmt.Fprintf(b, "Alias: @s%d %s\n", s, hoaCube(cube))
		}
	}
	fmt.Fprintf(b, "acc-name: Buchi\nAcceptance: 1 Inf(0)\nproperties: trans-labels explicit-labels state-acc %s\n--BODY--\n", properties)
	for q, state := range g.States {
		fmt.Fprintf(b, "State: %d", q)
		if state.Name != strconv.Itoa(q) {
			fmt.Fprint(b, " ", quoted(state.Name))
		}
		if state.Outcome == automaton.Success {
			fmt.Fprint(b, " {0}")
		}
		fmt.Fprintln(b)
		for _, e := range state.Edges {
			var sum []string
			for _, s := range e.Symbols {
				sum = append(sum, "@s"+strconv.Itoa(s))
			}
			for _, cube := range e.Cubes {
				sum = append(sum, hoaCube(cube))
			}
			fmt.Fprintf(b, "[%s] %d\n", strings.Join(sum, " | "), e.To)
		}
	}
	fmt.Fprintln(b, "--END--")
	return b.Flush()
}

func hoaCube(cube automaton.Cube) string {
	if len(cube) == 0 {
		return "t"
	}
	literals := make([]string, len(cube))
	for i, l := range cube {
		if literals[i] = strconv.Itoa(l.Atom); !l.Holds {
			literals[i] = "!" + literals[i]
		}
	}
	return strings.Join(literals, "&")
}
