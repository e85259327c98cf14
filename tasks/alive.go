package tasks

import (
	"fmt"
	"slices"

	"github.com/nrm/nrm/internal/scc"
	"github.com/nrm/nrm/ltlf"
)

// Tools for infinite words encode a finite trace with one more proposition, which holds during the trace and
// never after it. Spot's ltlfilt --from-ltlf calls it alive. This file finds such a proposition and removes it.

// marker is a proposition that tells whether the trace is still going on.
type marker struct {
	atom string
	// during is its value while the trace lasts.
	during bool
}

// usualMarkers are those of Spot's manual. One with another name might be an atom of the task.
var usualMarkers = []marker{{"alive", true}, {"dead", false}}

// decodeFiniteTraces returns the task that the automaton encodes, or nil if it is no such encoding.
func (h *hoa) decodeFiniteTraces(name string, declaresInfinite bool) (*Task, error) {
	if h.tool == "nrm" {
		return nil, nil
	}
	useful := h.canAccept(func(ltlf.Move) bool { return true })
	atoms := h.propositionNames()
	for _, m := range usualMarkers {
		// A monitor, whose condition is t, cannot demand that the trace ends.
		if slices.Contains(atoms, m.atom) && h.splitsAt(m, useful) && (h.condition == "t" || h.mustEnd(m)) {
			return h.decode(name, m), nil
		}
	}
	if !declaresInfinite || len(atoms) < 2 {
		return nil, nil
	}
	for _, atom := range atoms {
		for _, m := range []marker{{atom, true}, {atom, false}} {
			if h.splitsAt(m, useful) && h.mustEnd(m) {
				return nil, fmt.Errorf("the automaton is for infinite words, and %q may be an atom of the task or may only mark where a finite trace ends\n"+
					"hint: give the formula itself; or, if it is such a mark, rename it to alive (to dead, if it holds after the end)", atom)
			}
		}
	}
	return nil, nil
}

// allows returns the test of whether a move might be taken when an atom has a value.
func (h *hoa) allows(atom string, value bool) func(ltlf.Move) bool {
	known := map[int]bool{}
	return func(m ltlf.Move) bool {
		allowed, found := known[m.Guard]
		if !found {
			allowed = fixAtom(h.guards[m.Guard], atom, value).Op != ltlf.False
			known[m.Guard] = allowed
		}
		return allowed
	}
}

// splitsAt reports whether every accepted word starts with the marker's value for the trace, and never returns to it.
// It looks only at the useful states, from which some word is accepted.
func (h *hoa) splitsAt(m marker, useful []bool) bool {
	during, after := h.allows(m.atom, m.during), h.allows(m.atom, !m.during)
	type visit struct {
		state        int
		begun, ended bool
	}
	var queue []visit
	seen := map[visit]bool{}
	reach := func(v visit) {
		if useful[v.state] && !seen[v] {
			seen[v] = true
			queue = append(queue, v)
		}
	}
	for _, q := range h.Starts {
		reach(visit{state: q})
	}
	someEnd := false
	for i := 0; i < len(queue); i++ {
		v := queue[i]
		someEnd = someEnd || v.ended
		for _, move := range h.States[v.state] {
			if !useful[move.To] {
				continue
			}
			if v.ended && during(move) || !v.begun && after(move) {
				return false
			}
			if during(move) {
				reach(visit{move.To, true, false})
			}
			if after(move) {
				reach(visit{move.To, true, true})
			}
		}
	}
	return someEnd
}

// mustEnd reports whether no word is accepted in which the trace lasts for ever.
func (h *hoa) mustEnd(m marker) bool {
	endless := h.canAccept(h.allows(m.atom, m.during))
	return !slices.ContainsFunc(h.Starts, func(q int) bool { return endless[q] })
}

// decode returns the task that accepts a trace if the automaton accepts it with the marker of its end.
func (h *hoa) decode(name string, m marker) *Task {
	mayEnd := h.canAccept(h.allows(m.atom, !m.during))
	f := h.formula(name, func(_ int, move ltlf.Move) bool { return mayEnd[move.To] })
	f.Args = make([]*ltlf.Formula, len(h.guards))
	for i, guard := range h.guards {
		f.Args[i] = fixAtom(guard, m.atom, m.during)
	}
	return &Task{
		Name:    name,
		Formula: f,
		Symbols: slices.DeleteFunc(h.propositionNames(), func(atom string) bool { return atom == m.atom }),
		Assumed: []string{fmt.Sprintf("The automaton encodes finite traces as infinite words, so %s only marks where a trace ends and is not a symbol.", m.atom)},
	}
}

// canAccept returns, for each state, whether some infinite word is accepted from it by the allowed moves alone.
func (h *hoa) canAccept(allowed func(ltlf.Move) bool) []bool {
	predecessors := make([][]int, len(h.States))
	for q, moves := range h.States {
		for _, m := range moves {
			if allowed(m) {
				predecessors[m.To] = append(predecessors[m.To], q)
			}
		}
	}
	component := scc.Components(predecessors)
	accepts := make([]bool, len(h.States))
	var queue []int
	for q, moves := range h.States {
		accepts[q] = slices.ContainsFunc(moves, func(m ltlf.Move) bool {
			return allowed(m) && h.marksMove(q, m) && component[m.To] == component[q]
		})
		if accepts[q] {
			queue = append(queue, q)
		}
	}
	for i := 0; i < len(queue); i++ {
		for _, q := range predecessors[queue[i]] {
			if !accepts[q] {
				accepts[q] = true
				queue = append(queue, q)
			}
		}
	}
	return accepts
}

// fixAtom returns a guard with a value in place of an atom, and with the constants that result worked out.
func fixAtom(guard *ltlf.Formula, atom string, value bool) *ltlf.Formula {
	constant := func(holds bool) *ltlf.Formula {
		if holds {
			return &ltlf.Formula{Op: ltlf.True}
		}
		return &ltlf.Formula{Op: ltlf.False}
	}
	switch guard.Op {
	case ltlf.Atom:
		if guard.Name == atom {
			return constant(value)
		}
	case ltlf.Not:
		arg := fixAtom(guard.Args[0], atom, value)
		if arg.Op == ltlf.True || arg.Op == ltlf.False {
			return constant(arg.Op == ltlf.False)
		}
		return literal(arg, false)
	case ltlf.And, ltlf.Or:
		neutral, decisive := constant(guard.Op == ltlf.And), constant(guard.Op == ltlf.Or)
		var args []*ltlf.Formula
		for _, arg := range guard.Args {
			arg = fixAtom(arg, atom, value)
			if arg.Op == decisive.Op {
				return decisive
			}
			if arg.Op != neutral.Op {
				args = append(args, arg)
			}
		}
		return join(guard.Op, args)
	}
	return guard
}
