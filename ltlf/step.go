package ltlf

import (
	"cmp"
	"slices"

	"github.com/nrm/nrm/internal/bdd"
)

// stepper says when terms hold at a step, given the letter, whether the trace
// ends there, and the obligations: the atoms and temporal terms that may be
// demanded of the following step. Its user chooses the variables for those.
type stepper struct {
	*terms
	m       *bdd.Manager
	goesOn  bdd.Ref
	holding func(atom int32) bdd.Ref
	// recall returns whether what a past term asks of the previous step held there.
	recall func(t term) bdd.Ref
	// nexts starts with the function of each obligation.
	nows, nexts map[term]bdd.Ref
}

// variables lists the terms that stand as variables in the translation of one term.
type variables struct {
	// all holds the obligations and the atoms, each beside those that it depends on.
	all      []term
	demanded map[term]bool // the obligations
	untils   int
	past     []term // the Yesterdays and Sinces
}

func (ts *terms) variables(t term) *variables {
	v := &variables{demanded: map[term]bool{}}
	spread := map[term]bool{}
	var demand func(t term)
	demand = func(t term) {
		n := ts.node(t)
		if t = t.plain(); !n.boolean() {
			v.demanded[t] = true
		} else if !spread[t] {
			spread[t] = true
			for _, arg := range n.args {
				demand(arg)
			}
		}
	}
	demand(t)
	ts.visit(t, func(t term) {
		switch n := ts.node(t); n.op {
		case Next:
			demand(n.args[0])
		case Until:
			demand(t)
			v.untils++
		case nfaState:
			demand(t)
		case Yesterday, Since:
			v.past = append(v.past, t)
		}
		v.all = append(v.all, t)
	})
	v.all = slices.DeleteFunc(v.all, func(t term) bool { return !v.demanded[t] && ts.node(t).op != Atom })
	// With inner terms on top, states that differ only in them share the costly successors of the outer ones.
	slices.Reverse(v.all)
	return v
}

// next returns the function which demands that t hold at the following step.
func (s *stepper) next(t term) bdd.Ref {
	f, ok := s.nexts[t.plain()]
	if !ok {
		f = s.boolean(s.m, t.plain(), s.next)
		s.nexts[t.plain()] = f
	}
	return f ^ bdd.Ref(t&1)
}

// now returns when t holds at this step.
func (s *stepper) now(t term) bdd.Ref {
	f, ok := s.nows[t.plain()]
	if !ok {
		switch n := s.node(t); n.op {
		case Atom:
			f = s.holding(n.atom)
		case Next:
			f = s.m.And(s.goesOn, s.next(n.args[0]))
		case Until:
			f = s.until(t.plain())
		case Yesterday:
			f = s.recall(t.plain())
		case Since:
			f = s.m.Or(s.now(n.args[1]), s.m.And(s.now(n.args[0]), s.recall(t.plain())))
		case Automaton:
			f = s.now(n.args[0])
		case nfaState:
			f = s.move(s.moves[n.atom])
		default:
			f = s.boolean(s.m, t.plain(), s.now)
		}
		s.nows[t.plain()] = f
	}
	return f ^ bdd.Ref(t&1)
}

// until returns when a U b holds at this step: b does, or a does and the whole is put off.
//
// Putting it off implies the conjuncts of b that can wait. So where the others
// hold, b alone decides, and each stage of a sequence costs one node instead of
// a pass over all later stages.
func (s *stepper) until(t term) bdd.Ref {
	a, b := s.node(t).args[0], s.node(t).args[1]
	putOff := s.m.And(s.m.And(s.goesOn, s.next(t)), s.now(a))
	conjuncts := []term{b}
	if n := s.node(b); n.op == And && !b.negated() {
		conjuncts = n.args
	}
	urgent := slices.DeleteFunc(slices.Clone(conjuncts), func(c term) bool { return s.canWait(c, a) })
	if len(urgent) == len(conjuncts) {
		return s.m.Or(putOff, s.now(b))
	}
	return s.m.Ite(s.all(s.m, urgent, s.now), s.now(b), putOff)
}

// boolean applies the operator of a plain True, And or Iff to the values of its arguments.
func (ts *terms) boolean(m *bdd.Manager, t term, value func(term) bdd.Ref) bdd.Ref {
	n := ts.node(t)
	if n.op == Iff {
		return m.Iff(value(n.args[0]), value(n.args[1]))
	}
	return ts.all(m, n.args, value)
}

// all returns the conjunction of the values of some terms.
func (ts *terms) all(m *bdd.Manager, args []term, value func(term) bdd.Ref) bdd.Ref {
	var present, future []bdd.Ref
	for _, arg := range args {
		if ts.node(arg).temporal() {
			future = append(future, value(arg))
		} else {
			present = append(present, value(arg))
		}
	}
	// What a letter demands of the future can be exponential in letters that the present rules out.
	return conjoin(m, conjoin(m, bdd.True, present), future)
}

// conjoin returns the conjunction of f and others. It works from the deepest
// variables up, so that each result on the way has met every constraint on those below.
func conjoin(m *bdd.Manager, f bdd.Ref, others []bdd.Ref) bdd.Ref {
	slices.SortStableFunc(others, func(g, h bdd.Ref) int { return cmp.Compare(m.Level(g), m.Level(h)) })
	for _, g := range slices.Backward(others) {
		f = m.And(f, g)
	}
	return f
}
