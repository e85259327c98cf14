package agents

import (
	"errors"
	"slices"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/neural"
	"github.com/nrm/nrm/rscheck"
)

// history is what has been done to an agent's grounder, apart from training on the agent's own rewards.
type history struct {
	// Labelled holds the symbol of each labelled frame that the agent was given, and features their rows.
	Labelled []int `json:"labelled,omitempty"`
	features []float32
	// Pins lists the symbols that have been labelled, for this agent or for the one that its grounder came from.
	Pins []int `json:"pins,omitempty"`
	// Teachers are the tasks that a frozen grounder learned from. It is nil for one that learns.
	Teachers []*automaton.Machine `json:"teachers,omitempty"`
	// Dialect holds, for each task, what the policy calls each state. It is nil until a repair renames symbols.
	Dialect [][]int `json:"dialect,omitempty"`
}

// Frozen reports whether the agent's grounder came from another agent, and does not learn.
func (a *Agent) Frozen() bool { return a.history.Teachers != nil }

// taught is the problem whose admitted maps are the groundings that the agent's grounder could have.
func (a *Agent) taught() rscheck.Problem {
	if a.Frozen() {
		return rscheck.Problem{Machines: a.history.Teachers, Pins: a.history.Pins}
	}
	return rscheck.Problem{Machines: a.Machines, Pins: a.history.Pins}
}

// translate writes a belief as the policy knows it.
func (h *history) translate(to, belief []float64, task int) {
	if h.Dialect == nil {
		copy(to, belief)
		return
	}
	clear(to)
	for q, mass := range belief {
		to[h.Dialect[task][q]] += mass
	}
}

// keepGrounder saves or restores the grounder, its history and its awareness.
func (a *Agent) keepGrounder(archive *neural.Archive) {
	h := &a.history
	a.grounder.weights.Keep(archive, "grounder")
	neural.KeepValue(archive, "history", h)
	if !a.historyFits() {
		archive.Fail(errors.New("the grounder's history does not fit the tasks"))
		return
	}
	if archive.Restoring() {
		h.features = make([]float32, len(h.Labelled)*a.encoder.size())
	}
	neural.KeepArray(archive, "labelled", h.features)
	if a.awareness != nil {
		a.awareness.keep(archive, "awareness")
	}
	if archive.Restoring() && archive.Err() == nil {
		archive.Fail(a.solveMixture())
	}
}

func (a *Agent) historyFits() bool {
	h := &a.history
	below := func(n int, all []int) bool { return len(all) == 0 || slices.Min(all) >= 0 && slices.Max(all) < n }
	return len(h.Labelled) <= MaxLabels && below(len(a.Symbols()), slices.Concat(h.Labelled, h.Pins)) &&
		!slices.ContainsFunc(h.Teachers, func(m *automaton.Machine) bool { return m.Check() != nil || !slices.Equal(m.Symbols, a.Symbols()) }) &&
		(h.Dialect == nil || slices.EqualFunc(h.Dialect, a.Machines, func(names []int, m *automaton.Machine) bool {
			return len(names) == m.States() && below(m.States(), names)
		}))
}
