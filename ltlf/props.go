package ltlf

import (
	"slices"
	"sync"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/internal/mtdfa"
)

// Symbolic is a minimal, complete DFA at each of whose steps any set of atoms
// may hold. State 0 starts. A letter lists the numbers of the atoms that hold.
// It is safe for concurrent use.
type Symbolic struct {
	// Atoms names the atoms by number.
	Atoms  []string
	atomAt []int // by level
	a      *mtdfa.Automaton
	// states is put off until it is needed, since counting takes less.
	states func() *mtdfa.Numbering
}

// CompileProps returns the minimal DFA of a formula when any set of the atoms
// may hold at each step. They must include the formula's own; nil means just those.
func CompileProps(f *Formula, atoms []string) (*Symbolic, error) {
	if len(atoms) == 0 {
		atoms = f.Atoms()
	} else if err := CheckAtoms(atoms, f.Atoms()); err != nil {
		return nil, err
	}
	c := newCompiler(f, atoms)
	c.letters = letters{bits: int32(len(c.line)), levels: c.place}
	s := &Symbolic{Atoms: slices.Clone(atoms), atomAt: c.line}
	var err error
	if s.a, err = c.compile(); err != nil {
		return nil, err
	}
	s.states = sync.OnceValue(s.a.Number)
	return s, nil
}

// Count returns the number of states, and how many of them accept.
func (s *Symbolic) Count() (states, accepting int) { return s.a.CountLeaves() }

// Step returns the successor of state q on a letter.
func (s *Symbolic) Step(q int, letter []int) int {
	states := s.states()
	return states.Of(s.a.Step(states.Leaves[q].State(), func(level int32) bool { return slices.Contains(letter, s.atomAt[level]) }))
}

// Outcome returns Success if state q accepts, Failure if no accepting state can be reached from it, and else Running.
func (s *Symbolic) Outcome(q int) automaton.Outcome {
	switch leaf := s.states().Leaves[q]; {
	case leaf.Accepts():
		return automaton.Success
	case s.a.Roots[leaf.State()] == leaf:
		return automaton.Failure
	}
	return automaton.Running
}

// Witness returns a shortest accepted trace, or nil if there is none.
func (s *Symbolic) Witness() [][]int {
	var trace [][]int
	for _, levels := range s.a.Witness() {
		letter := make([]int, len(levels))
		for i, level := range levels {
			letter[i] = s.atomAt[level]
		}
		slices.Sort(letter)
		trace = append(trace, letter)
	}
	return trace
}
