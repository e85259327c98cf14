// Package automaton holds deterministic finite automata, the reward machines
// made from them, and the probabilistic machine that runs on uncertain symbols.
//
// All of them read exactly one symbol per step and start in state 0. A symbol is a set of atoms.
package automaton

import "errors"

// ErrLimit is wrapped by every error that refuses an input for its size.
var ErrLimit = errors.New("limit reached")

// Table is a complete transition table. State 0 starts.
type Table struct {
	Symbols []string `json:"symbols"`
	// Next holds the successor of state q on symbol s at q*len(Symbols)+s.
	Next []int32 `json:"next"`
}

// States returns the number of states.
func (t *Table) States() int { return len(t.Next) / len(t.Symbols) }

// Step returns the successor of state q on symbol s.
func (t *Table) Step(q, s int) int { return int(t.Next[q*len(t.Symbols)+s]) }

// Row returns the successors of state q, one per symbol.
func (t *Table) Row(q int) []int32 {
	k := len(t.Symbols)
	return t.Next[q*k : (q+1)*k]
}

// Unreachable is the distance of a state with no way to a goal.
const Unreachable = -1

// Distances returns the fewest steps from each state to a goal state.
func (t *Table) Distances(goal []bool) []int {
	before := make([][]int32, t.States())
	for q := range before {
		for _, r := range t.Row(q) {
			if n := len(before[r]); n == 0 || before[r][n-1] != int32(q) {
				before[r] = append(before[r], int32(q))
			}
		}
	}
	distance := make([]int, len(before))
	var queue []int32
	for q := range distance {
		distance[q] = Unreachable
		if goal[q] {
			distance[q] = 0
			queue = append(queue, int32(q))
		}
	}
	for i := 0; i < len(queue); i++ {
		for _, q := range before[queue[i]] {
			if distance[q] == Unreachable {
				distance[q] = distance[queue[i]] + 1
				queue = append(queue, q)
			}
		}
	}
	return distance
}

// DFA is a complete deterministic finite automaton.
type DFA struct {
	Table
	Accepting []bool `json:"accepting"`
}

// Accepts reports whether the run on a trace of symbol numbers ends in an accepting state.
func (d *DFA) Accepts(trace []int) bool {
	q := 0
	for _, s := range trace {
		q = d.Step(q, s)
	}
	return d.Accepting[q]
}

// CanLoseAcceptance reports whether some step leads out of the accepting states.
func (d *DFA) CanLoseAcceptance() bool {
	for q, accepting := range d.Accepting {
		for _, r := range d.Row(q) {
			if accepting && !d.Accepting[r] {
				return true
			}
		}
	}
	return false
}
