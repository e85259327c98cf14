package ltlf

import (
	"slices"

	"github.com/nrm/nrm/internal/bdd"
)

// NFA is a finite automaton that need be neither deterministic nor complete. As the
// Automaton of a Formula it is determinised, minimised, paid and compared as any formula is.
type NFA struct {
	Starts []int
	// States holds the moves out of each state.
	States [][]Move
}

// Move is a transition of an NFA.
type Move struct {
	// Guard is an index into the Args of the Formula. That argument must not be Temporal.
	Guard, To int
	// Accepts says that a trace which ends with this move is accepted.
	Accepts bool
}

// truthOfNFA returns, for each step, whether the NFA accepts the steps from there on.
func (f *Formula) truthOfNFA(trace [][]string) []bool {
	v := make([]bool, len(trace))
	var later []bool // of each state, at the following step
	for i := len(trace) - 1; i >= 0; i-- {
		now := make([]bool, len(f.NFA.States))
		for q, moves := range f.NFA.States {
			now[q] = slices.ContainsFunc(moves, func(m Move) bool {
				return (later == nil && m.Accepts || later != nil && later[m.To]) && f.Args[m.Guard].Holds(trace[i:i+1])
			})
		}
		v[i], later = slices.ContainsFunc(f.NFA.Starts, func(q int) bool { return now[q] }), now
	}
	return v
}

// nfaState is the operator of a term which says that an NFA accepts from one of its states.
const nfaState = endOfText + 1

type termMove struct {
	guard, to term
	accepts   bool
}

// lowerNFA makes each state an obligation, so that progression is the subset construction.
// Moves make cycles, which arguments cannot, so the Automaton term lists all their terms after that of the starts.
func (ts *terms) lowerNFA(f *Formula) term {
	guards, states := make([]term, len(f.Args)), make([]term, len(f.NFA.States))
	for i, guard := range f.Args {
		guards[i] = ts.lower(guard)
	}
	for q := range states {
		states[q] = ts.intern(nfaState, int32(len(ts.moves)+q))
	}
	for _, moves := range f.NFA.States {
		lowered := make([]termMove, len(moves))
		for i, m := range moves {
			lowered[i] = termMove{guards[m.Guard], states[m.To], m.Accepts}
		}
		ts.moves = append(ts.moves, lowered)
	}
	var rejects []term
	for _, q := range f.NFA.Starts {
		rejects = append(rejects, states[q].not())
	}
	return ts.intern(Automaton, 0, slices.Concat([]term{ts.and(rejects...).not()}, guards, states)...)
}

// move returns when one of the moves can be taken at this step, and leads to acceptance.
func (s *stepper) move(moves []termMove) bdd.Ref {
	f := bdd.False
	for _, m := range moves {
		ends := bdd.False
		if m.accepts {
			ends = bdd.True
		}
		f = s.m.Or(f, s.m.And(s.now(m.guard), s.m.Ite(s.goesOn, s.next(m.to), ends)))
	}
	return f
}
