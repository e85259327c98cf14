package grounding

import (
	"slices"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/internal/vec"
	"github.com/nrm/nrm/neural"
)

// Alphabet is the symbols that a grounder reads, and how its network scores them.
//
// The network has an output z for each atom and one for empty, and the logit of a set S is z(empty) + Σ (z(a) − z(empty))
// over the atoms a of S. With one atom a step that is an output for each symbol, and over all sets it is independent atoms.
type Alphabet struct {
	Symbols []string
	// Unmet lists the sets that no play is known to show. They are read only on strong evidence.
	Unmet []string
	// OutputPerSet gives each set an unrelated output of its own, as early grounders had.
	OutputPerSet bool
}

// unmetLogit is taken from the logit of an unmet set. Without it, an atom is read beside another wherever no reward checks it.
const unmetLogit = 12

// SumsAtoms reports whether some symbol's logit is a sum of several outputs.
func (a Alphabet) SumsAtoms() bool { return !a.OutputPerSet && automaton.HasSets(a.Symbols) }

// Outputs names the outputs of the network.
func (a Alphabet) Outputs() []string {
	if !a.SumsAtoms() {
		return a.Symbols
	}
	return append(automaton.AtomsOf(a.Symbols), automaton.Empty)
}

// CanRead reports whether a grounder of the alphabet can read a symbol with no new weights.
func (a Alphabet) CanRead(symbol string) bool {
	if !a.SumsAtoms() {
		return automaton.IndexOf(a.Symbols, symbol) >= 0
	}
	outputs := a.Outputs()
	return !slices.ContainsFunc(automaton.Atoms(symbol), func(atom string) bool { return !slices.Contains(outputs, atom) })
}

// sums turns the logits of atoms into those of symbols. It is not trained, but a repair may exchange the columns of its symbols.
type sums struct {
	weights neural.Weights
	// terms has a row for each output, and offsets has one row. Both have a column for each symbol.
	terms, offsets *neural.Param
}

func newSums(a Alphabet) *sums {
	outputs, k := a.Outputs(), len(a.Symbols)
	s := &sums{}
	s.terms, s.offsets = s.weights.Param(0, len(outputs), k), s.weights.Param(0, 1, k)
	s.weights.Init(nil)
	for column, symbol := range a.Symbols {
		atoms := automaton.Atoms(symbol)
		for _, atom := range atoms {
			s.terms.Values()[slices.Index(outputs, atom)*k+column] = 1
		}
		s.terms.Values()[(len(outputs)-1)*k+column] = float32(1 - len(atoms))
		if slices.Contains(a.Unmet, symbol) {
			s.offsets.Values()[column] = -unmetLogit
		}
	}
	return s
}

func (s *sums) apply(b *neural.Builder, outputs *graph.Node) *graph.Node {
	return graph.Add(graph.Einsum("no,os->ns", outputs, s.terms.Node(b)), s.offsets.Node(b))
}

// outputOf returns the output by which the grounder reads an atom, or empty. It is −1 for a name that the grounder lacks.
func (g *Grounder) outputOf(name string) int {
	symbol := automaton.IndexOf(g.design.Symbols, name)
	if g.sums == nil {
		return symbol
	} else if symbol < 0 {
		return slices.Index(g.design.Outputs(), name)
	}
	var column []float64
	for row := range slices.Chunk(g.sums.terms.Values(), g.Symbols()) {
		column = append(column, float64(row[symbol]))
	}
	return vec.Argmax(column)
}

// atomsOfSymbols says, for each symbol, whether it holds the atom of each output. No symbol holds the output of empty.
func (g *Grounder) atomsOfSymbols() [][]bool {
	holds := make([][]bool, g.Symbols())
	for symbol := range holds {
		for output, name := range g.design.Outputs() {
			counts := output == symbol
			if g.sums != nil {
				counts = g.sums.terms.Values()[output*g.Symbols()+symbol] > 0
			}
			holds[symbol] = append(holds[symbol], counts && name != automaton.Empty)
		}
	}
	return holds
}

// Alphabet returns that of the model's grounders.
func (m *Model) Alphabet() Alphabet { return m.Grounders[0].design.Alphabet }

// SetUnknown names the atoms that no reward has constrained. Where the model sums atoms, its
// Report then shares each probability evenly among the symbols that differ in those atoms alone.
func (m *Model) SetUnknown(atoms []string) {
	m.unknown, m.undecided = atoms, nil
	if len(atoms) == 0 || !m.Alphabet().SumsAtoms() {
		return
	}
	groups := map[string]int{}
	for s, symbol := range m.Symbols() {
		known := automaton.Without(symbol, atoms...)
		group, seen := groups[known]
		if !seen {
			group = len(m.undecided)
			groups[known] = group
			m.undecided = append(m.undecided, nil)
		}
		m.undecided[group] = append(m.undecided[group], s)
	}
}

// Unknown lists the atoms of which the model can have learned nothing. A model that has been given labels has none.
func (m *Model) Unknown() []string {
	if m.LabelsUsed() > 0 || len(m.Pins) > 0 {
		return nil
	}
	return m.unknown
}

// Hedges reports whether the model's Report may differ from its first grounder's reading.
func (m *Model) Hedges() bool { return m.Aware() || m.undecided != nil && m.Unknown() != nil }

// shareUnknown returns a reading that says nothing of the unknown atoms.
func (m *Model) shareUnknown(reading []float64) []float64 {
	shared := make([]float64, len(reading))
	for _, group := range m.undecided {
		total := 0.0
		for _, s := range group {
			total += reading[s]
		}
		for _, s := range group {
			shared[s] = total / float64(len(group))
		}
	}
	return shared
}
