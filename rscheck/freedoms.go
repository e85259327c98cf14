package rscheck

import (
	"fmt"
	"slices"
	"strings"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/internal/words"
)

// Routes holds, for each state of a machine, the last step of a shortest trace to it.
type Routes struct {
	symbols      []string
	from, symbol []int
}

// NewRoutes returns those of a machine. They lead through a terminal state only where there is no other way.
func NewRoutes(m *automaton.Machine) Routes {
	r := Routes{m.Symbols, slices.Repeat([]int{none}, m.States()), make([]int, m.States())}
	reached := []int{0}
	for _, pastTheEnd := range []bool{false, true} {
		for i := 0; i < len(reached); i++ {
			for s, next := range m.Row(reached[i]) {
				if next != 0 && r.from[next] == none && (pastTheEnd || !m.Terminal(reached[i])) {
					r.from[next], r.symbol[next], reached = reached[i], s, append(reached, int(next))
				}
			}
		}
	}
	return r
}

// To returns a shortest trace to a state.
func (r Routes) To(q int) (trace []int) {
	for ; r.from[q] != none; q = r.from[q] {
		trace = append(trace, r.symbol[q])
	}
	slices.Reverse(trace)
	return trace
}

// Where names a state by the way to it: "at the start", or "after key then door".
func (r Routes) Where(q int) string {
	if q == 0 {
		return "at the start"
	}
	return "after " + strings.Join(namesOf(r.symbols, r.To(q)), " then ")
}

func namesOf(alphabet []string, symbols []int) []string {
	names := make([]string, len(symbols))
	for i, s := range symbols {
		names[i] = alphabet[s]
	}
	return names
}

// Lines says in plain sentences where a grounder that can tell the state is free: one for each symbol of each task,
// with first those that are never checked again. It leaves out a reading that no state checks and that one of the maps makes.
func (c *Checks) Lines(maps *Maps) []string {
	var lasting, others []string
	for task, table := range c.tables {
		routes, suffix := NewRoutes(table.machine), "."
		if len(c.tables) > 1 {
			suffix = fmt.Sprintf(" (task %d).", task+1)
		}
		before := predecessors(table.machine)
		for s, name := range c.problem.Symbols() {
			if q := c.lastChecked(task, s, before); q != none {
				lasting = append(lasting, capital(fmt.Sprintf("%s, nothing checks %s again: it can be read as %s%s", routes.Where(q), name, automaton.Empty, suffix)))
			} else if line := c.line(task, s, routes, maps); line != "" {
				others = append(others, capital(line+suffix))
			}
		}
	}
	return append(lasting, others...)
}

func capital(text string) string { return strings.ToUpper(text[:1]) + text[1:] }

// predecessors lists the other running states that lead to each.
func predecessors(m *automaton.Machine) [][]int32 {
	before := make([][]int32, m.States())
	for q := range int32(m.States()) {
		for _, next := range m.Row(int(q)) {
			if list := before[next]; next != q && !m.Terminal(int(q)) && (list == nil || list[len(list)-1] != q) {
				before[next] = append(list, q)
			}
		}
	}
	return before
}

// lastChecked returns the first state in which s is met, and from which on it is never told from empty,
// though it is somewhere; or none.
func (c *Checks) lastChecked(task, s int, before [][]int32) int {
	empty, order := slices.Index(c.problem.Symbols(), automaton.Empty), c.tables[task].traversals[task].order
	if empty == none {
		return none
	}
	ahead := make([]bool, len(before))
	var queue []int32
	for _, q := range order {
		if ahead[q] = c.Checked(Place{task, int(q), s}, empty); ahead[q] {
			queue = append(queue, q)
		}
	}
	for i := 0; i < len(queue); i++ {
		for _, q := range before[queue[i]] {
			if !ahead[q] {
				ahead[q], queue = true, append(queue, q)
			}
		}
	}
	for _, q := range order {
		if queue != nil && !ahead[q] && c.Met(Place{task, int(q), s}) {
			return int(q)
		}
	}
	return none
}

// line names the first state where a symbol is free, and counts the rest.
func (c *Checks) line(task, s int, routes Routes, maps *Maps) string {
	table, symbols := c.tables[task], c.problem.Symbols()
	unreported := make([]uint64, table.words)
	for t := range symbols {
		if maps.Pair(s, t).Sign() == 0 {
			unreported[t/64] |= 1 << (t % 64)
		}
	}
	for q := range table.machine.States() {
		for i, word := range table.against(q, s) {
			unreported[i] |= word
		}
	}
	var states []int
	for _, q := range table.traversals[task].order {
		for i, word := range table.against(int(q), s) {
			if unreported[i]&^word != 0 && c.Met(Place{task, int(q), s}) {
				states = append(states, int(q))
				break
			}
		}
	}
	if states == nil {
		return ""
	}
	as := slices.DeleteFunc(c.Free(Place{task, states[0], s}), func(t int) bool { return !has(unreported, t) })
	line := fmt.Sprintf("%s, %s can be read as %s", routes.Where(states[0]), symbols[s], words.Some(namesOf(symbols, as), "or"))
	if len(states) > 1 {
		line += fmt.Sprintf("; it is free in %d states", len(states))
	}
	return line
}
