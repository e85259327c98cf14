package envs

import (
	"cmp"
	"context"
	"slices"

	"github.com/nrm/nrm/automaton"
)

// These are steps of random play. All are counts and not times, so that each load finds the same sets.
const (
	// mostListSteps and leastListSteps bound the play that shows whether a world tells lists of atoms.
	mostListSteps, leastListSteps = 500, 64
	// findSlots is low, since each is a copy of what may be a large simulator.
	findSlots = 4
)

// MostFoundSets ends the search for sets. A world with so many has atoms that combine freely, and no list of its sets would be whole.
const MostFoundSets = 1024

// FindSets returns the environment with the sets of atoms that random play meets added to its symbols.
// The play is brief for one that tells only single names.
func (c *Custom) FindSets(ctx context.Context) (*Custom, error) {
	if c.symbols == nil {
		return c, nil
	}
	with := *c
	listener, _, err := c.record(ctx, c.definition, func(l *setListener, _ *recording) bool { return l.undecided() })
	if err == nil && listener.tellsLists {
		listener, with.recording, err = c.record(ctx, c.definition.spread(), func(l *setListener, _ *recording) bool { return l.searching() })
	}
	if err != nil {
		return nil, err
	}

	slices.SortFunc(listener.sets, func(a, b string) int {
		return cmp.Or(len(automaton.Atoms(a))-len(automaton.Atoms(b)), cmp.Compare(a, b))
	})
	at := len(c.symbols)
	if c.symbols[at-1] == automaton.Empty {
		at--
	}
	with.tellsSets = listener.tellsLists
	with.symbols, with.found = slices.Concat(c.symbols[:at], listener.sets, c.symbols[at:]), slices.Concat(c.found, listener.sets)
	if err := with.readSymbols(); err != nil {
		return nil, c.blame(err)
	}
	return &with, nil
}

// TellsSets reports whether FindSets saw an environment tell lists of atoms. Such an environment may yet show any set.
// Its tasks' alphabet may leave out some of its atoms, which are then taken out of every set.
func TellsSets(env Environment) bool {
	custom, ok := env.(*Custom)
	return ok && custom.tellsSets
}

// setListener notes the symbols that a Simulator tells, and passes on none.
type setListener struct {
	Simulator
	world *vocabulary
	seen  map[string]bool
	sets  []string // those that the world does not list

	steps, lastNew int
	tellsLists     bool
}

func (l *setListener) Step(moves []Move, results []Result) error {
	if err := l.Simulator.Step(moves, results); err != nil {
		return err
	}
	for i := range results {
		told, isList := results[i].told(), results[i].Atoms != nil
		results[i].Symbol, results[i].Atoms = "", nil
		l.steps, l.tellsLists = l.steps+1, l.tellsLists || isList
		if l.seen[told] || told == automaton.Empty {
			continue
		}
		if err := l.world.checkTold(told); err != nil {
			return err
		}
		set := automaton.Canonical(told)
		if automaton.IndexOf(l.world.symbols, set) < 0 && !slices.Contains(l.sets, set) {
			l.sets, l.lastNew, l.tellsLists = append(l.sets, set), l.steps, true
		}
		l.seen[told] = true
	}
	return nil
}

// undecided reports whether it is yet to be seen if the world tells lists.
func (l *setListener) undecided() bool {
	toldAName := len(l.seen) > 1
	return !l.tellsLists && (l.steps < leastListSteps || !toldAName && l.steps < mostListSteps)
}

// searching goes on until the second half of the play has brought no new set.
func (l *setListener) searching() bool {
	return l.steps < max(RecordedSteps, 2*l.lastNew) && len(l.sets) < MostFoundSets
}

// WithCompiler returns the environment with a way to tell what its tasks make of a set of atoms outside their alphabet.
// Such a set is then read as a symbol that they treat just the same. With no Compiler, or no such symbol, it is an error.
func (c *Custom) WithCompiler(compile Compiler) *Custom {
	with := *c
	with.compile = compile
	return &with
}
