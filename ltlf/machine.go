package ltlf

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/internal/mtdfa"
)

// Machine returns the reward machine of a formula over an alphabet, which is as for [Compile]. The reward "" is the default.
func Machine(f *Formula, symbols []string, reward automaton.Reward) (*automaton.Machine, error) {
	reward = cmp.Or(reward, automaton.Progress)
	if reward == automaton.Progress && automaton.HasSets(symbols) {
		return progressMachine(f, symbols)
	}
	d, err := Compile(f, symbols)
	if err != nil {
		return nil, err
	}
	return automaton.NewMachine(d, reward)
}

// progressMachine runs the formula's automaton over all sets of atoms on an alphabet, and pays by that automaton's costs.
// The machine may have more states than Compile's DFA: over key and door+key, only the cost tells whether F(key & F door) has seen the key.
func progressMachine(f *Formula, symbols []string) (*automaton.Machine, error) {
	if err := CheckSymbols(symbols, f.Atoms()); err != nil {
		return nil, err
	}
	s, err := CompileProps(spellOutSymbols(f, automaton.AtomsOf(symbols)), nil)
	if err != nil {
		return nil, fmt.Errorf("the progress reward needs the automaton over all sets of atoms, and the distance reward does not: %w", err)
	}
	levelOf := map[string]int32{}
	for level, atom := range s.atomAt {
		levelOf[s.Atoms[atom]] = int32(level)
	}
	holding := make([][]int32, len(symbols))
	for i, symbol := range symbols {
		for _, atom := range automaton.Atoms(symbol) {
			if level, named := levelOf[atom]; named {
				holding[i] = append(holding[i], level)
			}
		}
	}
	d, leaves, err := tabulate(s.a, symbols, func(symbol int, level int32) bool { return slices.Contains(holding[symbol], level) })
	if err != nil {
		return nil, err
	}

	stateCosts := s.a.Costs()
	cost := func(leaf mtdfa.Ref) int {
		if leaf.Accepts() {
			return 0
		}
		return stateCosts[leaf.State()]
	}
	// A state is dead if the alphabet cannot finish the task from it, so that episodes end alike under every reward.
	costed := automaton.CostedDFA{DFA: *d, Costs: d.Distances(d.Accepting)}
	for q, leaf := range leaves {
		if costed.Costs[q] != automaton.Unreachable {
			costed.Costs[q] = cost(leaf)
		}
	}
	for _, leaf := range s.states().Leaves {
		costed.Greatest = max(costed.Greatest, cost(leaf))
	}
	return costed.Machine(), nil
}

// spellOutSymbols replaces each atom that names a whole symbol, as "empty" and "a+b" do, with what that says of all the atoms.
func spellOutSymbols(f *Formula, atoms []string) *Formula {
	if f.Op != Atom {
		copied := *f
		copied.Args = make([]*Formula, len(f.Args))
		for i, arg := range f.Args {
			copied.Args[i] = spellOutSymbols(arg, atoms)
		}
		return &copied
	}
	own := automaton.Atoms(f.Name)
	if len(own) == 1 {
		return &Formula{Op: Atom, Name: own[0]}
	}
	all := apply(And)
	for _, atom := range atoms {
		literal := &Formula{Op: Atom, Name: atom}
		if !slices.Contains(own, atom) {
			literal = apply(Not, literal)
		}
		all.Args = append(all.Args, literal)
	}
	return all
}
