package tasks

import (
	"fmt"
	"slices"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/internal/scc"
	"github.com/nrm/nrm/ltlf"
)

// HOA is a format for infinite words. Tools store automata on finite ones in it
// with no mark to say so, and this file tells the two kinds apart.

// omegaProperties are those that Spot's translators for infinite words declare, and its ltlf2dfa does not.
var omegaProperties = []string{"stutter-invariant", "stutter-sensitive", "terminal", "very-weak", "weak", "inherently-weak"}

func infinite(reason string, args ...any) error {
	return fmt.Errorf("the automaton only makes sense on infinite words: %s\nhint: give the formula itself, or an automaton from a tool for finite traces, such as Spot's ltlf2dfa",
		fmt.Sprintf(reason, args...))
}

func (h *hoa) task(name string) (t *Task, err error) {
	i := slices.IndexFunc(h.properties, func(p string) bool { return slices.Contains(omegaProperties, p) })
	t, err = h.decodeFiniteTraces(name, i >= 0)
	if t != nil || err != nil {
		return t, err
	}
	t = &Task{Name: name, Symbols: h.alphabet()}
	if i >= 0 {
		t.Assumed = []string{"The automaton is one for infinite words. A trace is accepted if it ends on an accepting cycle."}
		t.Formula, err = h.onCycles(name, h.properties[i])
		return t, err
	}
	t.Formula, err = h.onFiniteWords(name)
	return t, err
}

func (h *hoa) propositionNames() []string { return join(ltlf.And, h.atoms).Atoms() }

// alphabet returns the propositions or, for a file of our own with an alias for each, its symbols.
func (h *hoa) alphabet() (symbols []string) {
	if h.tool != "nrm" || h.aliases == nil {
		return h.propositionNames()
	}
	for _, alias := range h.aliases {
		literals := []*ltlf.Formula{alias}
		if alias.Op == ltlf.And {
			literals = alias.Args
		}
		var atoms []string
		for _, l := range literals {
			if l.Op == ltlf.Atom {
				atoms = append(atoms, l.Name)
			}
		}
		symbols = append(symbols, automaton.SymbolOf(atoms))
	}
	return distinct(symbols)
}

// marksMove is acceptance as HOA defines it, where the mark of a state stands for one on each move out of it.
func (h *hoa) marksMove(from int, m ltlf.Move) bool {
	return h.condition == "t" || m.Accepts || h.marked[from]
}

// onFiniteWords accepts a trace if its last move is marked or, where only states are, the state that it ends in.
// If the automaton's name is a formula, as Spot's are, the two must agree.
func (h *hoa) onFiniteWords(name string) (*ltlf.Formula, error) {
	readings := []*ltlf.Formula{h.formula(name, h.marksMove)}
	hasMark := func(moves []ltlf.Move) bool {
		return slices.ContainsFunc(moves, func(m ltlf.Move) bool { return m.Accepts })
	}
	if h.condition != "t" && !slices.ContainsFunc(h.States, hasMark) {
		// The other reading stays for the name to choose: autfilt moves marks from the edges to the states that they leave.
		readings = slices.Insert(readings, 0, h.formula(name, func(_ int, m ltlf.Move) bool { return h.marked[m.To] }))
	}
	named := h.namedFormula()
	if named == nil {
		return readings[0], nil
	}
	var differs [][]string
	for _, reading := range slices.Backward(readings) {
		var err error
		// A formula too large to compile says nothing against the automaton.
		if differs, err = ltlf.Separate(reading, named, nil, true); err != nil {
			return readings[0], nil
		} else if differs == nil {
			return reading, nil
		}
	}
	steps := make([]string, len(differs))
	for i, atoms := range differs {
		steps[i] = FormatStep(atoms)
	}
	return nil, infinite("it is named %.200q, and differs from that formula on the finite trace %.200s (if the name is out of date, remove it)", h.name, JoinSteps(steps))
}

// namedFormula returns nil unless the name is a formula over the automaton's propositions.
func (h *hoa) namedFormula() *ltlf.Formula {
	f, err := ltlf.Parse(h.name, ltlf.Spot)
	if err != nil {
		return nil
	}
	atoms := f.Atoms()
	if len(atoms) == 0 && !f.Temporal() || !isSubset(atoms, h.propositionNames()) {
		return nil
	}
	return f
}

func isSubset(some, all []string) bool {
	return len(distinct(slices.Concat(all, some))) == len(distinct(all))
}

// onCycles reads an automaton for infinite words. It has a meaning on finite ones if it is weak, so that where
// a run is says whether staying there would be accepted, and if it need not guess that it will stay.
// Marks outside cycles mean nothing on infinite words, and are ignored.
func (h *hoa) onCycles(name, property string) (*ltlf.Formula, error) {
	component := h.components()
	accepting, rejecting := map[int]bool{}, map[int]bool{}
	for q, moves := range h.States {
		for _, m := range moves {
			if c := component[q]; c == component[m.To] && h.marksMove(q, m) {
				accepting[c] = true
			} else if c == component[m.To] {
				rejecting[c] = true
			}
		}
	}
	mayGuess := !slices.Contains(h.properties, "deterministic") && h.condition != "t"
	for q, moves := range h.States {
		forGood := slices.ContainsFunc(moves, func(m ltlf.Move) bool { return m.To == q && h.guards[m.Guard].Op == ltlf.True })
		switch c := component[q]; {
		case accepting[c] && rejecting[c]:
			return nil, infinite("it was built for them (it declares the property %s), and asks for something to happen again and again", property)
		case accepting[c] && mayGuess && !forGood:
			return nil, infinite("it was built for them (it declares the property %s), and guesses that something will hold for ever", property)
		}
	}
	return h.formula(name, func(_ int, m ltlf.Move) bool { return accepting[component[m.To]] }), nil
}

// components returns the number of each state's strongly connected component.
func (h *hoa) components() []int {
	successors := make([][]int, len(h.States))
	for q, moves := range h.States {
		for _, m := range moves {
			successors[q] = append(successors[q], m.To)
		}
	}
	return scc.Components(successors)
}
