package diagnose

import (
	"cmp"
	"maps"
	"slices"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/rscheck"
)

// StateReadings is how one symbol was read in one state, over some episodes.
type StateReadings struct {
	rscheck.Place
	Steps int
	// Misreadings holds the commonest first.
	Misreadings []Misreading
}

// Misreading counts the steps that were read as another symbol.
type Misreading struct {
	As, Steps int
	// Checked says that, in some episode, reading the symbol so in this state would change a reward.
	Checked bool
}

// byState splits the confusion of some episodes by the true state, in the order of tasks, states and symbols.
func byState(machines []*automaton.Machine, episodes []Episode) (all []StateReadings) {
	found, checks := map[rscheck.Place]*StateReadings{}, make([]*rscheck.TraceChecks, len(episodes))
	each := func(visit func(r *StateReadings, episode, step int)) {
		for i, e := range episodes {
			if checks[i] == nil {
				checks[i] = rscheck.NewTraceChecks(machines[e.Task], e.True)
			}
			for step, symbol := range e.True {
				at := rscheck.Place{Task: e.Task, State: checks[i].State(step), Symbol: symbol}
				if found[at] == nil {
					found[at] = &StateReadings{Place: at}
				}
				visit(found[at], i, step)
			}
		}
	}
	each(func(r *StateReadings, episode, step int) { r.add(episodes[episode].Read[step]) })
	each(func(r *StateReadings, episode, step int) {
		for i, m := range r.Misreadings {
			r.Misreadings[i].Checked = m.Checked || !checks[episode].Unchecked(step, m.As)
		}
	})
	for _, at := range slices.SortedFunc(maps.Keys(found), rscheck.Place.Compare) {
		slices.SortFunc(found[at].Misreadings, func(a, b Misreading) int { return cmp.Or(b.Steps-a.Steps, a.As-b.As) })
		all = append(all, *found[at])
	}
	return all
}

func (r *StateReadings) add(read int) {
	if r.Steps++; read == r.Symbol {
		return
	}
	i := slices.IndexFunc(r.Misreadings, func(m Misreading) bool { return m.As == read })
	if i < 0 {
		i, r.Misreadings = len(r.Misreadings), append(r.Misreadings, Misreading{As: read})
	}
	r.Misreadings[i].Steps++
}
