package ltlf

import (
	"maps"
	"slices"

	"github.com/nrm/nrm/internal/bdd"
)

// restrict teaches a progression which obligations can hold together on some
// trace: that F(a & F b) never holds without F b, say. States that differ only
// on impossible cases then become one function, so none but the states of the
// minimal automaton are ever built. It gives up, harmlessly, past a budget of nodes.
//
// Read backwards, a trace fixes the obligations of each step from its letter and
// those of the step after. The possible cases are what that relation reaches.
func (p *progression) restrict(v *variables) {
	m := bdd.New(1<<16 + 256*len(v.all))
	var reached bdd.Ref
	// Each variable sits beside those it depends on, which keeps the relation small.
	// back takes a step's obligations to the variables of the following step's, and out takes those to p's.
	var back, out []int32
	variable := func(backLevel, outLevel int32) bdd.Ref {
		back, out = append(back, backLevel), append(out, outLevel)
		return m.Var(int32(len(back) - 1))
	}
	ended := bdd.Within(func() {
		s := stepper{terms: p.terms, m: m, nows: map[term]bdd.Ref{}, nexts: map[term]bdd.Ref{}}
		s.holding = func(atom int32) bdd.Ref { return p.letters.holding(m, atom) }
		if p.letters.listed() {
			for range p.letters.bits {
				variable(bdd.Hidden, bdd.Hidden)
			}
		}
		s.goesOn = variable(bdd.Hidden, bdd.Hidden)
		holds := map[term]bdd.Ref{}
		for _, t := range v.all {
			if p.node(t).op == Atom && !p.letters.listed() {
				s.nows[t] = variable(bdd.Hidden, bdd.Hidden)
			}
			if v.demanded[t] {
				s.nexts[t] = variable(bdd.Hidden, p.m.Level(p.nexts[t]))
				holds[t] = variable(int32(len(back)-1), bdd.Hidden)
			}
		}
		// Arguments come first, so that each term is tied to their variables and not to their whole functions.
		var ties []bdd.Ref
		for _, t := range slices.Sorted(maps.Keys(holds)) {
			ties = append(ties, m.Iff(holds[t], s.now(t)))
			s.nows[t] = holds[t]
		}
		relation, before := conjoin(m, bdd.True, ties), m.Project(m, back)
		for known := bdd.False; ; known = reached {
			if reached = before.And(relation, m.Or(s.goesOn.Not(), known)); reached == known {
				return
			}
		}
	})
	if !ended {
		return
	}
	possible := m.Project(p.m, out).And(reached, bdd.True)
	for _, t := range p.obligations {
		p.nexts[t] = p.m.Constrain(p.nexts[t], possible)
	}
	// An obligation may now be a long function, but its successor is still its own term's.
	for _, t := range slices.Backward(p.obligations) {
		if f := p.nexts[t]; f > bdd.True {
			*entry(&p.successors, f>>1) = p.now(t) ^ f&1 + 1
		}
	}
}
