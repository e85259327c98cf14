package tasks

import (
	"fmt"
	"slices"
	"strings"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/ltlf"
)

// handWritten is a reward machine as a file gives it, before an alphabet is chosen. State 0 starts.
type handWritten struct {
	states []writtenState
	index  map[string]int
	// unmatched is the state that a step enters when no guard holds, or stay.
	unmatched int
	atoms     []string
	// ordered says that of several guards that hold the first is taken. Otherwise they are an error.
	ordered bool
}

const stay = -1

type writtenState struct {
	name    string
	outcome automaton.Outcome
	rules   []rule
}

// rule is one transition as it was written.
type rule struct {
	place  string // "line 4" or "transition 2"
	guard  *ltlf.Formula
	to     int
	reward float64
}

func newHandWritten(start string) *handWritten {
	h := &handWritten{index: map[string]int{}, unmatched: stay}
	h.state(start)
	return h
}

// state returns the number of a state, which it adds if it is new.
func (h *handWritten) state(name string) int {
	q, ok := h.index[name]
	if !ok {
		q, h.index[name] = len(h.states), len(h.states)
		h.states = append(h.states, writtenState{name: name})
	}
	return q
}

// terminal adds a terminal state that the file does not name.
func (h *handWritten) terminal(name string, outcome automaton.Outcome) int {
	for _, taken := h.index[name]; taken; _, taken = h.index[name] {
		name += "'"
	}
	q := h.state(name)
	h.states[q].outcome = outcome
	return q
}

func (h *handWritten) add(from int, r rule) {
	h.states[from].rules = append(h.states[from].rules, r)
	for _, atom := range r.guard.Atoms() {
		if !slices.Contains(h.atoms, atom) {
			h.atoms = append(h.atoms, atom)
		}
	}
}

// maxSets bounds the sets of atoms that a machine brings, since each state is tried on each.
const maxSets = 256

// alphabet returns the symbols that the machine brings: nil if one atom a step can satisfy
// each guard, and else the atoms and the sets that the other guards ask for.
func (h *handWritten) alphabet() []string {
	var sets []string
	for _, state := range h.states {
		for _, r := range state.rules {
			sets = append(sets, setsNeeded(r.guard)...)
		}
	}
	if sets = distinct(sets); len(sets) == 0 || len(sets) > maxSets {
		return nil
	}
	symbols := distinct(slices.Concat(h.atoms, sets))
	if h.ordered {
		return symbols
	}
	// Guards that overlap on a set were not written for it.
	if _, err := h.graph(symbols, false); err != nil {
		return nil
	}
	return symbols
}

// setsNeeded returns the least sets of atoms that satisfy a guard, or nil if one atom or none does.
func setsNeeded(guard *ltlf.Formula) (sets []string) {
	atoms := guard.Atoms()
	holdsOn := func(step ...string) bool { return guard.Holds([][]string{step}) }
	if holdsOn() || slices.ContainsFunc(atoms, func(atom string) bool { return holdsOn(atom) }) {
		return nil
	}
	cubes, _ := ltlf.Cubes(guard, atoms) // A guard too large for this brings no sets.
	for _, cube := range cubes {
		sets = append(sets, automaton.SymbolOf(holding(cube, atoms)))
	}
	return sets
}

// holding returns the atoms that a cube says hold.
func holding(cube automaton.Cube, atoms []string) (step []string) {
	for _, l := range cube {
		if l.Holds {
			step = append(step, atoms[l.Atom])
		}
	}
	return step
}

// graph returns the states that can be reached over an alphabet, in breadth-first order.
func (h *handWritten) graph(symbols []string, props bool) (*automaton.Graph, error) {
	if len(h.states)*len(symbols) > ltlf.MaxTable {
		return nil, fmt.Errorf("the table of states × symbols has over %d entries: %w", ltlf.MaxTable, automaton.ErrLimit)
	}
	edgesOf := func(q int) ([]automaton.Edge, error) { return h.propEdges(q, symbols) }
	if !props {
		steps := make([][]string, len(symbols))
		for s, symbol := range symbols {
			steps[s] = slices.DeleteFunc(slices.Clone(h.atoms), func(atom string) bool { return !automaton.Holds(symbol, atom) })
		}
		edgesOf = func(q int) ([]automaton.Edge, error) { return h.listedEdges(q, symbols, steps) }
	}
	all := make([][]automaton.Edge, len(h.states))
	for q := range h.states {
		edges, err := edgesOf(q)
		if err != nil {
			return nil, err
		}
		all[q] = slices.DeleteFunc(edges, func(e automaton.Edge) bool { return len(e.Symbols)+len(e.Cubes) == 0 })
	}
	g := &automaton.Graph{Symbols: symbols, Props: props, Pays: true}
	order, number := []int{0}, map[int]int{0: 0}
	for i := 0; i < len(order); i++ {
		edges := all[order[i]]
		for j, e := range edges {
			if _, seen := number[e.To]; !seen {
				number[e.To] = len(order)
				order = append(order, e.To)
			}
			edges[j].To = number[e.To]
		}
		state := h.states[order[i]]
		g.States = append(g.States, automaton.State{Name: state.name, Outcome: state.outcome, Edges: edges})
	}
	return g, nil
}

// bareEdges returns an edge with no guard for each rule of a state, and last the one for all other steps.
func (h *handWritten) bareEdges(q int) []automaton.Edge {
	var edges []automaton.Edge
	for _, r := range h.states[q].rules {
		edges = append(edges, automaton.Edge{To: r.to, Reward: r.reward})
	}
	if h.unmatched == stay || h.states[q].outcome != automaton.Running {
		return append(edges, automaton.Edge{To: q})
	}
	return append(edges, automaton.Edge{To: h.unmatched})
}

// listedEdges takes, for each symbol, the atoms that hold in it.
func (h *handWritten) listedEdges(q int, symbols []string, steps [][]string) ([]automaton.Edge, error) {
	rules, edges := h.states[q].rules, h.bareEdges(q)
	for s := range symbols {
		taken := len(rules)
		for i, r := range rules {
			if taken < i && h.ordered || !r.guard.Holds(steps[s:s+1]) {
				continue
			}
			if taken < i {
				return nil, h.overlap(q, taken, i, symbols[s:s+1])
			}
			taken = i
		}
		edges[taken].Symbols = append(edges[taken].Symbols, s)
	}
	return edges, nil
}

func (h *handWritten) propEdges(q int, atoms []string) (edges []automaton.Edge, err error) {
	rules, edges := h.states[q].rules, h.bareEdges(q)
	never := apply(ltlf.False)
	matched := apply(ltlf.Or, never, never)
	unmatched := apply(ltlf.Not, matched)
	for i, r := range rules {
		both, err := ltlf.Cubes(apply(ltlf.And, matched, r.guard), atoms)
		if err != nil {
			return nil, err
		}
		guard := r.guard
		if len(both) > 0 && h.ordered {
			guard = apply(ltlf.And, guard, unmatched)
		} else if len(both) > 0 {
			step := holding(both[0], atoms)
			return nil, h.overlap(q, slices.IndexFunc(rules, func(r rule) bool { return r.guard.Holds([][]string{step}) }), i, step)
		}
		if edges[i].Cubes, err = ltlf.Cubes(guard, atoms); err != nil {
			return nil, err
		}
		matched.Args = append(matched.Args, r.guard)
	}
	edges[len(rules)].Cubes, err = ltlf.Cubes(unmatched, atoms)
	return edges, err
}

func (h *handWritten) overlap(q, i, j int, step []string) error {
	a, b := h.states[q].rules[i], h.states[q].rules[j]
	return fmt.Errorf("guards overlap in state %s: %s (%s) and %s (%s) both hold on %s",
		h.states[q].name, a.guard, a.place, b.guard, b.place, FormatStep(step))
}

// firstLines returns up to n lines of a text that are neither blank nor comments.
func firstLines(text string, n int) (lines []string) {
	for line := range strings.Lines(text) {
		if line = withoutComment(line); line != "" {
			if lines = append(lines, line); len(lines) == n {
				break
			}
		}
	}
	return lines
}

func withoutComment(line string) string {
	line, _, _ = strings.Cut(line, "#")
	return strings.TrimSpace(line)
}
