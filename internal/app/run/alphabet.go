package run

import (
	"slices"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/tasks"
)

// chooseAlphabet returns the symbols of a request's tasks in the run's environment. Where that tells lists of atoms, any set may
// turn up later. So the alphabet also has the sets that the tasks treat in a way of their own, though random play has not met them.
func (r *Run) chooseAlphabet(request Request) ([]string, error) {
	shown := r.env.Symbols()
	if !envs.TellsSets(r.env) || len(request.Symbols) > 0 || len(request.Tasks) == 0 {
		return request.alphabet(shown)
	}
	namesEmpty := slices.ContainsFunc(request.Tasks, func(t *tasks.Task) bool { return slices.Contains(t.Atoms(), automaton.Empty) })
	if len(shown) > envs.MostFoundSets && !namesEmpty {
		// There are too many sets to list, and no reward depends on the atoms that no task names.
		named := tasks.NamedAtoms(request.Tasks...)
		r.Dropped = slices.DeleteFunc(automaton.AtomsOf(shown), func(atom string) bool { return slices.Contains(named, atom) })
		return tasks.Subsets(named, nil)
	}
	symbols, err := request.alphabet(shown)
	// The distance reward counts steps over the alphabet, so a further set would change what the others pay.
	if err != nil || request.reward() == automaton.Distance {
		return symbols, err
	}
	// A task that cannot be compiled over the further sets, as when it would be too large, does without them.
	r.Settings.UnmetSets, _ = tasks.FurtherSets(symbols, request.reward(), request.Tasks...)
	at := len(symbols)
	if symbols[at-1] == automaton.Empty {
		at--
	}
	return slices.Insert(symbols, at, r.Settings.UnmetSets...), nil
}

// OverMetSymbols returns the run without the sets that no play has shown, as `nrm audit` sees its tasks. It is for audits alone.
// Where a task cannot be done without those sets, it returns the run itself.
func (r *Run) OverMetSymbols() *Run {
	if len(r.Settings.UnmetSets) == 0 {
		return r
	}
	symbols := slices.DeleteFunc(slices.Clone(r.Symbols()), func(symbol string) bool { return slices.Contains(r.Settings.UnmetSets, symbol) })
	machines, err := r.compile(symbols)
	if err != nil || slices.ContainsFunc(machines, func(m *automaton.Machine) bool { return trainable(m) != nil }) {
		return r
	}
	met := *r
	met.Machines, met.source = machines, nil
	return &met
}
