package ltlf

import (
	"errors"
	"fmt"
	"slices"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/internal/bdd"
	"github.com/nrm/nrm/internal/mtdfa"
	"github.com/nrm/nrm/internal/spell"
)

const (
	// MaxStates bounds an automaton, and those built on the way to it.
	MaxStates = mtdfa.MaxStates
	// MaxTable bounds states × symbols, so that a table and its rewards stay under 1 GB.
	MaxTable = 1 << 26
)

// Compile returns the minimal DFA of a formula when exactly one of the symbols
// is read at each step. A symbol is a set of atoms, and each of the
// formula's must hold in some symbol. States are numbered in breadth-first order.
func Compile(f *Formula, symbols []string) (*automaton.DFA, error) {
	atoms := f.Atoms()
	if err := CheckSymbols(symbols, atoms); err != nil {
		return nil, err
	}
	c := newCompiler(f, atoms)
	var letterOf []int32
	c.letters, letterOf = listLetters(atoms, symbols)
	a, err := c.compile()
	if err != nil {
		return nil, err
	}
	d, _, err := tabulate(a, symbols, func(symbol int, level int32) bool { return c.letters.bit(letterOf[symbol], level) })
	return d, err
}

// CheckSymbols returns an error unless the symbols are named and distinct, and each atom holds in one of them.
func CheckSymbols(symbols, atoms []string) error {
	if len(symbols) == 0 {
		return errors.New("the alphabet has no symbols")
	}
	listed, holds := make(map[string]bool, len(symbols)), make(map[string]bool, len(symbols))
	for _, symbol := range symbols {
		if symbol == "" {
			return errors.New("a symbol of the alphabet has no name")
		}
		if symbol = automaton.Canonical(symbol); listed[symbol] {
			return fmt.Errorf("the alphabet lists %q twice", symbol)
		}
		listed[symbol] = true
		for _, name := range namesOf(symbol) {
			holds[name] = true
		}
	}
	for _, atom := range atoms {
		switch {
		case holds[automaton.Canonical(atom)]:
		case automaton.HasSets(symbols):
			return spell.Unknown("atom", atom, automaton.AtomsOf(symbols))
		default:
			return spell.Unknown("symbol", atom, symbols)
		}
	}
	return nil
}

// CheckAtoms is CheckSymbols for a list of atoms, of which any set may hold: it must name each of a task's own.
func CheckAtoms(listed, own []string) error {
	if err := CheckSymbols(listed, own); err != nil {
		return err
	}
	if automaton.HasSets(listed) {
		for _, atom := range own {
			if !slices.Contains(listed, atom) {
				return spell.Unknown("atom", atom, listed)
			}
		}
	}
	return nil
}

// compile translates the whole formula, with a refusal as an error.
func (c *compiler) compile() (a *mtdfa.Automaton, err error) {
	defer func() {
		switch fault := recover(); fault {
		case nil:
		case mtdfa.TooLarge{States: true}:
			err = fmt.Errorf("the automaton, or one on the way to it, has over %d states: %w", MaxStates, automaton.ErrLimit)
		case bdd.Full{}:
			err = fmt.Errorf("a temporal subformula needs over %d decision nodes, or as much work: %w", maxFunctionNodes, automaton.ErrLimit)
		case mtdfa.TooLarge{}:
			err = fmt.Errorf("the automaton's transitions need over %d decision nodes: %w", mtdfa.MaxNodes, automaton.ErrLimit)
		default:
			panic(fault)
		}
	}()
	return c.translate(c.root), nil
}

// tabulate spells out the transitions, given the bits of each symbol's letter. It also returns the leaf of each state.
func tabulate(a *mtdfa.Automaton, symbols []string, bit func(symbol int, level int32) bool) (*automaton.DFA, []mtdfa.Ref, error) {
	d := &automaton.DFA{Table: automaton.Table{Symbols: slices.Clone(symbols)}}
	d.Next = make([]int32, 0, min((len(a.Roots)+2)*len(symbols), MaxTable))
	states := a.NewNumbering()
	for q := 0; q < len(states.Leaves); q++ {
		if max(len(states.Leaves), len(a.Roots))*len(symbols) > MaxTable {
			return nil, nil, fmt.Errorf("the table of states × symbols has over %d entries: %w", MaxTable, automaton.ErrLimit)
		}
		from := states.Leaves[q]
		d.Accepting = append(d.Accepting, from.Accepts())
		for symbol := range symbols {
			to := a.Step(from.State(), func(level int32) bool { return bit(symbol, level) })
			d.Next = append(d.Next, int32(states.Of(to)))
		}
	}
	return d, states.Leaves, nil
}
