package tasks

import (
	"cmp"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/ltlf"
)

// partStates bounds the product of two parts that Factored joins. It compiles in a few milliseconds, and a belief over it steps in microseconds.
const partStates = 512

// Factored is Machine for a task that may be too large a conjunction for its product to be built.
// It joins conjuncts while their product stays small, and returns the [automaton.Conjunction] of what is left.
func (t *Task) Factored(symbols []string, reward automaton.Reward) (*automaton.Machine, error) {
	if t.Formula == nil || cmp.Or(t.End, automaton.EndAccept) != automaton.EndAccept {
		return t.Machine(symbols, reward)
	}
	var parts []*automaton.Machine
	var joined []*ltlf.Formula // The conjuncts of the last part.
	for _, conjunct := range conjuncts(t.Formula) {
		m, err := (&Task{Formula: conjunct}).Machine(symbols, reward)
		if err != nil {
			return nil, err
		}
		last := len(parts) - 1
		if last < 0 || parts[last].States()*m.States() > partStates {
			parts, joined = append(parts, m), []*ltlf.Formula{conjunct}
			continue
		}
		joined = append(joined, conjunct)
		if parts[last], err = (&Task{Formula: join(ltlf.And, joined)}).Machine(symbols, reward); err != nil {
			return nil, err
		}
	}
	return automaton.Conjunction(parts...), nil
}

func conjuncts(f *ltlf.Formula) (list []*ltlf.Formula) {
	if f.Op != ltlf.And {
		return []*ltlf.Formula{f}
	}
	for _, arg := range f.Args {
		list = append(list, conjuncts(arg)...)
	}
	return list
}
