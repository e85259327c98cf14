package run

import (
	"fmt"
	"slices"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/ltlf"
	"github.com/nrm/nrm/tasks"
)

// compile is the envs.Compiler of the run's tasks. It needs nothing but the manifest.
func (m *Manifest) compile(symbols []string) (machines []*automaton.Machine, err error) {
	machines = make([]*automaton.Machine, len(m.Machines))
	for i, own := range m.Machines {
		if own.HandWritten() && m.Tasks[i].Source == "" {
			machines[i], err = extend(own, m.Tasks[i].Atoms, symbols)
		} else {
			machines[i], err = m.recompile(i, symbols)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", m.Tasks[i].Name, err)
		}
	}
	return machines, nil
}

// parse reads a stored task again. It cannot read an early run's hand-written machine, which has no Source.
func (t Task) parse() (*tasks.Task, error) {
	if t.Source != "" {
		return tasks.ParseText(t.Name, t.Source, ltlf.Default)
	}
	formula, err := ltlf.Parse(t.Text, ltlf.Default)
	return &tasks.Task{Formula: formula}, err
}

func (m *Manifest) recompile(i int, symbols []string) (*automaton.Machine, error) {
	own := m.Machines[i]
	task, err := m.Tasks[i].parse()
	if err != nil {
		return nil, err
	}
	if own.HandWritten() {
		return task.WithEnd(own.End).Machine(symbols, "")
	}
	return task.WithEnd(own.End).Machine(symbols, m.Reward)
}

// extend returns an early run's hand-written machine over other symbols. Its guards were not
// stored, so each symbol must agree with one of its own on all the atoms that they name.
func extend(m *automaton.Machine, atoms, symbols []string) (*automaton.Machine, error) {
	columns := make([]int, len(symbols))
	for s, symbol := range symbols {
		if columns[s] = slices.Index(m.Symbols, symbol); columns[s] < 0 && len(atoms) > 0 {
			columns[s] = slices.IndexFunc(m.Symbols, func(own string) bool {
				return !slices.ContainsFunc(atoms, func(atom string) bool { return automaton.Holds(own, atom) != automaton.Holds(symbol, atom) })
			})
		}
		if columns[s] < 0 {
			return nil, fmt.Errorf("the machine has no transitions for %s", symbol)
		}
	}
	return m.Rename(symbols, columns), nil
}
