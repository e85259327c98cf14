package diagnose

import (
	"slices"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/rscheck"
)

// The causes of a grounding that is wrong. Each has its own remedy.
const (
	// Unreadable means that the same frame comes both with an atom and without it, so that no grounder of frames could be right.
	Unreadable = "unreadable"
	// Unrewarded means that no reward of the episodes depended on an atom.
	Unrewarded = "unrewarded"
	// Unchecked means that the grounder fits the rewards of the play that it learns from, which leave it free elsewhere.
	Unchecked = "unchecked"
	// Mismatch means that the environment pays otherwise than the tasks would for the true symbols, so that the truth does not fit the rewards.
	Mismatch = "mismatch"
	// Learning means that it does not yet fit those rewards.
	Learning = "learning"
)

// Cause says why a grounder misreads some atoms.
type Cause struct {
	Name string `json:"name"`
	// Atoms lists the misread atoms that it is the cause for.
	Atoms []string `json:"atoms"`
	// TransitionsHelp says of an Unreadable atom that the frame before and the action do show it.
	TransitionsHelp bool `json:"transitions_help,omitempty"`
}

// findCause returns the cause that must be removed first, for a diagnosis whose verdict is not grounded. There may be no episodes.
func findCause(d Diagnosis, symbols []string, machines []*automaton.Probabilistic, episodes []Episode) *Cause {
	weak := weakAtoms(d.Atoms)
	unreadable := unreadableAtoms(weak, symbols, episodes)
	if unreadable.Atoms != nil {
		return &unreadable
	}
	// An atom that the tasks ignore is the news only where nothing else is wrong.
	named := slices.DeleteFunc(slices.Clone(weak), func(atom string) bool { return slices.Contains(d.Unknown, atom) })
	if len(named) == 0 {
		return &Cause{Name: Unrewarded, Atoms: weak}
	}
	if d.Verdict == rscheck.Shortcut {
		return &Cause{Name: Unchecked, Atoms: named}
	}
	unrewarded := slices.DeleteFunc(slices.Clone(named), func(atom string) bool { return rewarded(atom, symbols, machines, episodes) })
	if len(unrewarded) > 0 {
		return &Cause{Name: Unrewarded, Atoms: unrewarded}
	}
	// Random play may be misread for ever, since training does not go there.
	var trained Agreement
	succeeded := false
	for _, g := range d.Groups {
		if g.Play != "random" {
			trained.Agreed += g.Agreed
			trained.Episodes += g.Episodes
			succeeded = succeeded || g.Outcome == "success"
		}
	}
	if succeeded && trained.holds() {
		return &Cause{Name: Unchecked, Atoms: named}
	}
	if paysOtherwise(machines, episodes) {
		return &Cause{Name: Mismatch, Atoms: named}
	}
	return &Cause{Name: Learning, Atoms: named}
}

// paysOtherwise reports whether the true symbols of several episodes would not have earned their rewards. Noisy rewards are not judged.
func paysOtherwise(machines []*automaton.Probabilistic, episodes []Episode) bool {
	const several = 2
	count := 0
	for _, e := range episodes {
		m := machines[e.Task]
		if m.Sharp() && !slices.Contains(e.True, envs.Unknown) && !m.Reproduces(e.True, e.Signals) {
			count++
		}
	}
	return count >= several
}

// weakAtoms returns the atoms under the floor or, if there are none, those that keep the mean under the threshold.
func weakAtoms(atoms []rscheck.AtomScore) []string {
	weak := []string{}
	for _, limit := range []float64{rscheck.Floor, rscheck.Threshold} {
		for _, atom := range atoms {
			if min(atom.Recall, atom.Precision) < limit {
				weak = append(weak, atom.Name)
			}
		}
		if len(weak) > 0 {
			break
		}
	}
	return weak
}

// unreadableAtoms finds those of some atoms on which the best reader of frames would miss the threshold.
func unreadableAtoms(atoms, symbols []string, episodes []Episode) Cause {
	var steps []envs.ToldStep
	for _, e := range episodes {
		for step := 1; step < len(e.Sights); step++ {
			steps = append(steps, envs.ToldStep{Sight: e.Sights[step], Symbol: e.True[step-1]})
		}
	}
	c := Cause{Name: Unreadable}
	for _, a := range envs.Ambiguities(symbols, steps) {
		if slices.Contains(atoms, a.Atom) && float64(a.ByFrame) > (1-rscheck.Threshold)*float64(a.Held) {
			c.Atoms = append(c.Atoms, a.Atom)
			c.TransitionsHelp = c.TransitionsHelp || a.TransitionsHelp()
		}
	}
	return c
}

// rewarded reports whether some episode would have been paid otherwise, had an atom never held in it.
func rewarded(atom string, symbols []string, machines []*automaton.Probabilistic, episodes []Episode) bool {
	without := make([]int, len(symbols))
	for s, symbol := range symbols {
		without[s] = automaton.IndexOf(symbols, automaton.Without(symbol, atom))
		if without[s] < 0 {
			without[s] = automaton.IndexOf(symbols, automaton.Empty)
		}
	}
	if slices.Contains(without, -1) {
		return true // An alphabet with no empty symbol has no way to say that the atom does not hold.
	}
	return slices.ContainsFunc(episodes, func(e Episode) bool {
		lacking := make([]int, len(e.True))
		for step, symbol := range e.True {
			lacking[step] = without[symbol]
		}
		return !machines[e.Task].Reproduces(lacking, e.Signals)
	})
}
