package induce

import (
	"slices"

	"github.com/nrm/nrm/automaton"
)

// harden gives each transition the signal that it gave most often, or none if it was never
// taken, and minimises the machines. A symbol out of use does what the commonest does.
func (e *evidence) harden(h *hypothesis, symbols []string) (machines []*automaton.Machine) {
	frames, columns := make([]int, e.symbols), make([]int, e.symbols)
	for i, k := range e.kinds {
		frames[h.symbolOf[i]] += k.frames
	}
	for s := range columns {
		if columns[s] = s; frames[s] == 0 {
			columns[s] = commonest(frames)
		}
	}
	for task, t := range h.tables {
		// Two terminal states follow the running ones, in the order of their outcomes.
		m := &automaton.Machine{Table: automaton.Table{Symbols: symbols}}
		m.Outcomes = append(make([]automaton.Outcome, t.states()), automaton.Success, automaton.Failure)
		m.Next, m.Rewards = make([]int32, len(m.Outcomes)*t.width), make([]float64, len(m.Outcomes)*t.width)
		for i, counts := range e.signalCounts(h, t, task) {
			m.Next[i] = int32(i / t.width)
			if most := commonest(counts); counts[most] > 0 {
				signal := e.signals[most]
				if m.Next[i], m.Rewards[i] = int32(t.next[i]), signal.Reward; signal.Terminated {
					m.Next[i] = int32(slices.Index(m.Outcomes, outcome(signal)))
				}
			}
		}
		machines = append(machines, m.Rename(symbols, columns).Minimize())
	}
	return machines
}

// signalCounts returns, for each transition of a table, how often it gave each signal in a task's episodes.
func (e *evidence) signalCounts(h *hypothesis, t table, task int) [][]int32 {
	counts := make([]int32, len(t.next)*len(e.signals))
	e.count(counts, h.symbolOf, t, e.traces[task])
	return slices.Collect(slices.Chunk(counts, len(e.signals)))
}
