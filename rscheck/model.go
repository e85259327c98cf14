package rscheck

import (
	"context"
	"encoding/binary"
	"math/big"
	"slices"

	"github.com/nrm/nrm/automaton"
)

// maxSteps bounds the steps of a support walked together with a machine. It
// allows a million states at 32 symbols, in about 400 MB.
const maxSteps = 1 << 25

// class is the number of a set of symbols that every task treats alike. The
// search chooses a class for each symbol, since any member would do as well.
type class int16

// rules switches parts of the search off, so that their worth can be measured.
type rules struct{ noTerminal, noSelfLoops, noSymmetry, noLookahead bool }

// model is a set of problems made ready for the search.
type model struct {
	// colourOf is the same for two symbols whose columns have one colour in every rigid task.
	colourOf []int
	rules
	problems  []Problem
	symbols   []string
	classOf   []class
	members   [][]int
	tasks     []*task
	pins      []int
	injective bool
	// only holds the one class that each symbol may be read as, or none. Nil limits no symbol.
	only []class
	// budget bounds the work of a search, unless it is 0.
	budget int
	// symmetries is made when first needed, and serves every later search.
	symmetries *symmetries
}

// task is one machine with its supported traces.
type task struct {
	*reduced
	// byClass is the machine's table with a column for each class.
	byClass []cell
	// rigid says that every trace is supported and every difference shows. The
	// remapped machine is then the same minimal machine, so an admitted map is
	// an automorphism of it, and keeps the colours of states and columns.
	rigid bool
	truth
}

// with returns a model that holds further problems too.
func (m *model) with(ctx context.Context, problems ...Problem) (*model, error) {
	all := slices.Concat(m.problems, problems)
	if err := validate(all...); err != nil {
		return nil, err
	}
	more := &model{rules: m.rules, problems: all, symbols: all[0].Symbols()}
	for _, t := range m.tasks {
		more.tasks = append(more.tasks, new(*t))
	}
	for _, p := range problems {
		for _, machine := range p.Machines {
			t, err := m.newTask(ctx, machine, p)
			if err != nil {
				return nil, &Incomplete{big.NewInt(1), err}
			}
			more.tasks = append(more.tasks, t)
		}
	}
	for _, p := range all {
		more.pins = append(more.pins, p.Pins...)
		more.injective = more.injective || p.Injective
	}
	more.classify()
	return more, nil
}

// fresh returns a copy to search with. A model learns symmetries as it goes, so goroutines must not share one.
func (m *model) fresh() *model {
	own := *m
	own.symmetries = nil
	return &own
}

// within returns a copy that reads symbols only as given.
func (m *model) within(only []class) *model {
	own := m.fresh()
	own.only = slices.Clone(only)
	return own
}

func (m *model) newTask(ctx context.Context, machine *automaton.Machine, p Problem) (*task, error) {
	r, err := reduce(ctx, machine, !p.All)
	if err != nil {
		return nil, err
	}
	t := &task{reduced: r, rigid: p.Support == nil && (p.All || r.endsShow) && !m.noLookahead}
	// Where termination shows, both runs end together and stopping there only saves work.
	// Under EndHorizon the sink then stands for lasting acceptance too, where a trace goes on.
	stop := !p.All && (!r.endsShow || !m.noTerminal && machine.End != automaton.EndHorizon)
	if p.Support == nil {
		t.truth = freeTruth(r, r.column, stop)
		return t, nil
	}
	t.truth, err = walkTruth(ctx, r, p.Support, stop)
	return t, err
}

// partition numbers the groups of symbols that have the same key in every task, in order of their first members.
func (m *model) partition(key func(t *task, s int) int) []int {
	groups, numbers := make([]int, len(m.symbols)), map[string]int32{}
	var keys []byte
	for s := range groups {
		keys = keys[:0]
		for _, t := range m.tasks {
			keys = binary.AppendVarint(keys, int64(key(t, s)))
		}
		groups[s] = int(intern(numbers, string(keys)))
	}
	return groups
}

// classify groups the symbols that have the same column in every task.
func (m *model) classify() {
	m.classOf = make([]class, len(m.symbols))
	m.colourOf = m.partition(func(t *task, s int) int {
		if !t.rigid {
			return 0
		}
		return int(t.columnColour[t.column[s]])
	})
	for s, c := range m.partition(func(t *task, s int) int { return t.column[s] }) {
		if c == len(m.members) {
			m.members = append(m.members, nil)
		}
		m.classOf[s], m.members[c] = class(c), append(m.members[c], s)
	}
	for _, t := range m.tasks {
		t.byClass = t.columns(m.classColumns(t))
	}
}

// classColumns returns a task's column for each class.
func (m *model) classColumns(t *task) []int {
	columns := make([]int, len(m.members))
	for c, members := range m.members {
		columns[c] = t.column[members[0]]
	}
	return columns
}

// candidates returns the classes that symbol s could be read as, before any search.
func (m *model) candidates(s int) (classes []class) {
	if m.only != nil && m.only[s] != none {
		return []class{m.only[s]}
	}
	for c, members := range m.members {
		if m.colourOf[s] == m.colourOf[members[0]] {
			classes = append(classes, class(c))
		}
	}
	return classes
}
