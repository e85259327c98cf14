package envs

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/internal/spell"
)

// Compiler returns the machines of some tasks over any alphabet.
type Compiler func(symbols []string) ([]*automaton.Machine, error)

// alphabet gives what a world tells its number among the machines' symbols.
type alphabet struct {
	world   vocabulary
	symbols []string
	numbers map[string]int // by a symbol's spelling in the alphabet, and by its canonical one
	compile Compiler       // may be nil
	// dropped holds the atoms of a world of sets that the alphabet leaves out. They are taken out of whatever it tells.
	dropped []string

	mutex sync.Mutex
	late  map[string]int // for other spellings, and for sets outside the alphabet
}

// newAlphabet checks that machines suit a world, and returns their number for each of its symbols.
func newAlphabet(world vocabulary, machines []*automaton.Machine) (a *alphabet, symbolOf []int32, err error) {
	if len(machines) == 0 {
		return nil, nil, fmt.Errorf("world %s was given no task", world.name)
	}
	a = &alphabet{world: world, symbols: machines[0].Symbols, numbers: map[string]int{}, late: map[string]int{}}
	for _, m := range machines {
		if !slices.Equal(m.Symbols, a.symbols) {
			return nil, nil, fmt.Errorf("the tasks have different alphabets: %v and %v", a.symbols, m.Symbols)
		}
	}
	if err := world.CheckSymbols(namedSymbols(machines)); err != nil {
		return nil, nil, err
	}
	atoms := automaton.AtomsOf(world.symbols)
	for s, symbol := range a.symbols {
		if !slices.ContainsFunc(automaton.Atoms(symbol), func(atom string) bool { return !slices.Contains(atoms, atom) }) {
			a.numbers[symbol], a.numbers[automaton.Canonical(symbol)] = s, s
		}
	}
	a.numbers[""] = a.numbers[automaton.Empty]
	if world.tellsSets {
		kept := automaton.AtomsOf(a.symbols)
		a.dropped = slices.DeleteFunc(atoms, func(atom string) bool { return slices.Contains(kept, atom) })
	}
	for _, symbol := range world.symbols {
		s, ok := a.numbers[automaton.Without(symbol, a.dropped...)]
		if !ok {
			return nil, nil, fmt.Errorf("world %s shows the symbol %q, which is not in the alphabet %s", world.name, symbol, strings.Join(a.symbols, ", "))
		}
		symbolOf = append(symbolOf, int32(s))
	}
	return a, symbolOf, nil
}

// namedSymbols returns the symbols that some machine tells from empty.
func namedSymbols(machines []*automaton.Machine) (named []string) {
	empty := slices.Index(machines[0].Symbols, automaton.Empty)
	for s, symbol := range machines[0].Symbols {
		if empty < 0 || !automaton.SameSteps(machines, s, empty) {
			named = append(named, symbol)
		}
	}
	return named
}

// told returns the symbol of a step, in any spelling.
func (r *Result) told() string {
	if len(r.Atoms) > 0 {
		return strings.Join(r.Atoms, "+")
	}
	return r.Symbol
}

func (a *alphabet) number(result *Result) (s int, err error) {
	told := result.told()
	if len(a.dropped) > 0 {
		told = automaton.Without(told, a.dropped...)
	}
	s, ok := a.numbers[told]
	if ok {
		return s, nil
	}
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if s, ok = a.late[told]; ok {
		return s, nil
	}
	if s, ok = a.numbers[automaton.Canonical(told)]; !ok {
		if s, err = a.standIn(automaton.Canonical(told)); err != nil {
			return 0, err
		}
	}
	a.late[told] = s
	return s, nil
}

// ErrUnlistedSet says that an environment told a set of atoms for which no symbol can stand.
var ErrUnlistedSet = errors.New("not in the alphabet")

// standIn returns the symbol to read in place of a set outside the alphabet: of
// those that every task treats just as it would the set, the nearest in its atoms.
func (a *alphabet) standIn(set string) (int, error) {
	if err := a.world.checkTold(set); err != nil {
		return 0, err
	}
	refusal := fmt.Errorf("it told the symbol %s, which is %w: list it among the environment's symbols, and train a new run", set, ErrUnlistedSet)
	if a.compile == nil {
		return 0, refusal
	}
	machines, err := a.compile(append(slices.Clone(a.symbols), set))
	if err != nil {
		return 0, errors.Join(refusal, err)
	}
	nearest, least, atoms := -1, math.MaxInt, automaton.Atoms(set)
	for s, symbol := range a.symbols {
		own := automaton.Atoms(symbol)
		union := automaton.Atoms(automaton.SymbolOf(slices.Concat(own, atoms)))
		differing := 2*len(union) - len(own) - len(atoms)
		if differing < least && automaton.SameSteps(machines, s, len(a.symbols)) {
			nearest, least = s, differing
		}
	}
	if nearest < 0 {
		return 0, refusal
	}
	return nearest, nil
}

// checkTold returns an error if a step's symbol has an atom that the world did not list.
func (v *vocabulary) checkTold(symbol string) error {
	known := automaton.AtomsOf(v.symbols)
	for _, atom := range automaton.Atoms(symbol) {
		if !slices.Contains(known, atom) {
			return spell.Unknown("symbol", atom, append(known, automaton.Empty))
		}
	}
	return nil
}
