package envs

import (
	"slices"

	"github.com/nrm/nrm/automaton"
)

// ToldStep is a step whose true symbol is known.
type ToldStep struct {
	Sight
	Symbol int
}

// Ambiguity counts the mistakes that any reader must make on an atom, since the same sight came both with it and without it.
type Ambiguity struct {
	Atom string
	// Held is the number of steps on which the atom held. ByFrame and ByTransition are the fewest mistakes of a reader of each.
	Held, ByFrame, ByTransition int
}

// TransitionsHelp reports whether transitions settle most of what frames leave in doubt.
func (a Ambiguity) TransitionsHelp() bool { return 2*a.ByTransition < a.ByFrame }

// Ambiguities returns that of each atom of an alphabet which one frame came both with and without.
func Ambiguities(symbols []string, steps []ToldStep) (found []Ambiguity) {
	for _, atom := range automaton.AtomsOf(symbols) {
		holds := make([]bool, len(symbols))
		for s, symbol := range symbols {
			holds[s] = slices.Contains(automaton.Atoms(symbol), atom)
		}
		a := Ambiguity{Atom: atom, ByFrame: fewestMistakes(steps, holds, func(s Sight) uint64 { return s.Frame })}
		if a.ByFrame == 0 {
			continue
		}
		a.ByTransition = fewestMistakes(steps, holds, func(s Sight) uint64 { return s.Transition })
		for _, step := range steps {
			if holds[step.Symbol] {
				a.Held++
			}
		}
		found = append(found, a)
	}
	return found
}

// fewestMistakes counts the steps that are in the minority among those with the same key.
func fewestMistakes(steps []ToldStep, holds []bool, key func(Sight) uint64) (mistakes int) {
	with, without := map[uint64]int{}, map[uint64]int{}
	for _, step := range steps {
		if holds[step.Symbol] {
			with[key(step.Sight)]++
		} else {
			without[key(step.Sight)]++
		}
	}
	for sight, count := range with {
		mistakes += min(count, without[sight])
	}
	return mistakes
}
