// Package tasks puts built-in tasks, LTLf formulas, other tools' automata and models, and
// hand-written reward machines behind one type, and chooses the alphabet that they are read over.
package tasks

import (
	"errors"
	"fmt"
	"slices"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/ltlf"
)

// Task is something for an agent to do.
type Task struct {
	// Name is the task as it was typed, or its file's name.
	Name string
	// Formula is nil for a hand-written machine. For an automaton from a file, its Op is ltlf.Automaton.
	Formula *ltlf.Formula
	// Source is the text of a machine or an automaton, for ParseText to read again. It is "" where String is a formula.
	Source string
	// Assumed says what was assumed where the task's file is silent, a sentence each.
	Assumed []string
	// World names a built-in task's home world, or is "" for the default.
	World string
	// Symbols is the alphabet that a built-in task or a file brings, or nil.
	Symbols []string
	// About describes a built-in task in a few words.
	About string
	// End says what acceptance does to an episode of Machine. The zero value ends it. Under EndRepeat, the machine is that of its Lap, if it has one.
	End automaton.End

	written *handWritten
}

// String returns the task as it was read.
func (t *Task) String() string {
	if t.written != nil {
		return "the hand-written machine " + t.Name
	}
	return t.Formula.String()
}

// WithEnd returns a copy of the task with another End.
func (t *Task) WithEnd(end automaton.End) *Task {
	ended := *t
	ended.End = end
	return &ended
}

// Atoms returns the atoms that the task names, in order of first use.
func (t *Task) Atoms() []string {
	if t.written != nil {
		return slices.Clone(t.written.atoms)
	}
	return t.Formula.Atoms()
}

// Machine returns the task's reward machine over an alphabet. The reward ""
// is the default, and the only one that a hand-written machine takes.
func (t *Task) Machine(symbols []string, reward automaton.Reward) (*automaton.Machine, error) {
	if t.written != nil {
		g, err := t.Graph(symbols, false, reward)
		if err != nil {
			return nil, err
		}
		return g.Machine().WithEnd(t.End)
	}
	m, err := ltlf.Machine(t.episodeFormula(), symbols, reward)
	if err != nil {
		return nil, err
	}
	return m.WithEnd(t.End)
}

// Graph returns the task's automaton with named states and guarded edges. Without
// props it has the states of Machine. With props any set of the symbols may hold at a step.
func (t *Task) Graph(symbols []string, props bool, reward automaton.Reward) (*automaton.Graph, error) {
	switch {
	case t.written != nil:
		return t.writtenGraph(symbols, props, reward)
	case props:
		s, err := t.symbolic(symbols, reward)
		if err != nil {
			return nil, err
		}
		return s.Graph()
	}
	m, err := t.Machine(symbols, reward)
	if err != nil {
		return nil, err
	}
	return m.Graph(), nil
}

// StateNames returns the names of a hand-written machine's states, in the order of Machine's.
// It returns nil for a formula, whose states have only numbers, and wherever Machine fails.
func (t *Task) StateNames(symbols []string) (names []string) {
	if t.Formula != nil {
		return nil
	}
	if g, err := t.Graph(symbols, false, ""); err == nil {
		for _, state := range g.States {
			names = append(names, state.Name)
		}
	}
	return names
}

// Count returns the number of states of Graph, and how many of them accept, without spelling out a formula's edges.
func (t *Task) Count(symbols []string, props bool, reward automaton.Reward) (states, accepting int, err error) {
	switch {
	case t.written != nil:
		g, err := t.writtenGraph(symbols, props, reward)
		if err != nil {
			return 0, 0, err
		}
		states, accepting = g.Count()
		return states, accepting, nil
	case props:
		s, err := t.symbolic(symbols, reward)
		if err != nil {
			return 0, 0, err
		}
		states, accepting = s.Count()
		return states, accepting, nil
	}
	m, err := t.Machine(symbols, reward)
	if err != nil {
		return 0, 0, err
	}
	for _, outcome := range m.Outcomes {
		if outcome == automaton.Success {
			accepting++
		}
	}
	return m.States(), accepting, nil
}

func (t *Task) symbolic(atoms []string, reward automaton.Reward) (*ltlf.Symbolic, error) {
	if reward != "" {
		return nil, errors.New("a reward needs a list of symbols, such as a,b,a+b,empty, so it does not go with props")
	}
	return ltlf.CompileProps(t.Formula, atoms)
}

func (t *Task) writtenGraph(symbols []string, props bool, reward automaton.Reward) (g *automaton.Graph, err error) {
	if reward != "" {
		return nil, fmt.Errorf("a choice of reward does not apply to %s, which has rewards of its own", t)
	}
	if !props {
		err = ltlf.CheckSymbols(symbols, t.written.atoms)
	} else if len(symbols)+len(t.written.atoms) > 0 {
		err = ltlf.CheckAtoms(symbols, t.written.atoms)
	}
	if err == nil {
		g, err = t.written.graph(slices.Clone(symbols), props)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", t.Name, err)
	}
	return g, nil
}

// Notes returns what a user should know about how the task's machine behaves, a sentence each.
func (t *Task) Notes(m *automaton.Machine) []string {
	var notes []string
	for _, atom := range t.Atoms() {
		if findBuiltin(atom) != nil && t.Formula != nil {
			notes = append(notes, atom+" is read as a symbol here, not as the built-in task: write out that task's formula to build on it.")
		}
	}
	if notes == nil && t.Formula != nil && t.Formula.Op == ltlf.Atom {
		notes = append(notes, fmt.Sprintf("%[1]s is no built-in task, so it is read as a formula: the first step must be %[1]s (F %[1]s asks for it at any time).", t.Formula))
	}
	notes = append(notes, t.Assumed...)
	if t.Formula != nil && looksBackFromStart(t.Formula) {
		notes = append(notes, "A formula is read at the first step, so a past operator outside every future one sees that step alone: F(last & ...) reads it at the last.")
	}
	d := automaton.DFA{Table: m.Table, Accepting: make([]bool, m.States())}
	for q, outcome := range m.Outcomes {
		d.Accepting[q] = outcome == automaton.Success
	}
	switch {
	case slices.Contains(d.Accepting, true):
	case automaton.HasSets(m.Symbols):
		notes = append(notes, "No trace of these symbols satisfies this task.")
	default:
		notes = append(notes, "No trace satisfies this task with one symbol per step.")
	}
	if m.End == "" && d.CanLoseAcceptance() {
		notes = append(notes, "Acceptance could be lost again, but episodes stop at the first acceptance.")
	}
	if s := slices.Index(m.Symbols, automaton.Empty); s >= 0 && m.SucceedsOnRepeating(s) {
		notes = append(notes, "Empty steps alone satisfy this task, so any agent would look solved: add a goal, such as & F goal.")
	}
	return notes
}

func looksBackFromStart(f *ltlf.Formula) bool {
	return f.Op.Past() || !f.Op.Future() && slices.ContainsFunc(f.Args, looksBackFromStart)
}
