package ltlf

import (
	"slices"

	"github.com/nrm/nrm/internal/bdd"
	"github.com/nrm/nrm/internal/mtdfa"
)

// progression translates one term by asking what each letter leaves to be done.
//
// Its diagrams test the letter's bits, then whether the trace goes on, then the
// obligations. A state is a function of the obligations and, if the term looks back, a memory.
type progression struct {
	stepper
	letters *letters
	// obligations holds the term of each level below that of goesOn.
	obligations []term
	memory      *memory // nil unless the term has past operators

	result mtdfa.Automaton
	states []bdd.Ref
	// These are indexed by bdd.Ref, and hold their values plus 1, so that 0 is "not yet known".
	successors []bdd.Ref
	numbers    []int32
	copies     []mtdfa.Ref
}

// maxFunctionNodes bounds the diagrams of one progression, at about 600 MB.
const maxFunctionNodes = 1 << 24

// progress returns an automaton of a term, which may not be minimal.
func (c *compiler) progress(t term) (a *mtdfa.Automaton) {
	v := c.variables(t)
	if v.untils < 2 {
		// With nothing to restrict, the order is free. An Until's successor is the largest,
		// so it goes on top and joins the rest last; atoms go in the order of their letters.
		rank := func(t term) int {
			switch n := c.node(t); n.op {
			case Until:
				return -2
			case Atom:
				return c.place[n.atom]
			}
			return -1
		}
		slices.SortStableFunc(v.all, func(s, t term) int { return rank(s) - rank(t) })
	}
	// Restricting rests on the steps that follow deciding every obligation, which a past operator undoes.
	if v.untils < 2 || v.past != nil {
		return c.newProgression(v, maxFunctionNodes).explore(t)
	}
	// Most terms are done before restricting would have paid for itself.
	quick := 1<<11 + 16*len(v.all)
	if bdd.Within(func() { a = c.newProgression(v, quick).explore(t) }) {
		return a
	}
	p := c.newProgression(v, maxFunctionNodes)
	p.restrict(v)
	return p.explore(t)
}

func (c *compiler) newProgression(v *variables, budget int) *progression {
	m := bdd.New(budget)
	p := &progression{letters: &c.letters, stepper: stepper{
		terms: c.terms, m: m, goesOn: m.Var(c.letters.bits),
		holding: func(atom int32) bdd.Ref { return c.letters.holding(m, atom) },
		nows:    map[term]bdd.Ref{}, nexts: map[term]bdd.Ref{},
	}}
	if v.past != nil {
		p.remember(v)
	}
	for _, t := range v.all {
		if v.demanded[t] {
			p.obligations = append(p.obligations, t)
			p.nexts[t] = m.Var(c.letters.bits + int32(len(p.obligations)))
		}
	}
	return p
}

func (p *progression) explore(t term) *mtdfa.Automaton {
	start, step := p.next(t), p.successor
	if p.memory != nil {
		start, step = p.memory.start(start), p.memory.step
	}
	p.state(start)
	for q := 0; q < len(p.states); q++ {
		root := p.copy(step(p.states[q]))
		p.result.Roots[q] = root
	}
	result := p.result
	return &result
}

// entry returns the place of f in a table, which it lengthens as needed.
func entry[T any](table *[]T, f bdd.Ref) *T {
	if int(f) >= len(*table) {
		*table = append(*table, make([]T, int(f)+1+int(f)/2-len(*table))...)
	}
	return &(*table)[f]
}

// successor replaces each obligation of a state with what it demands of this step.
func (p *progression) successor(state bdd.Ref) bdd.Ref {
	if state <= bdd.True {
		return state
	}
	if known := *entry(&p.successors, state>>1); known != 0 {
		return (known - 1) ^ state&1
	}
	level := p.m.Level(state)
	low, high := p.m.Branches(state, level)
	f := p.m.Ite(p.now(p.obligations[level-p.letters.bits-1]), p.successor(high), p.successor(low))
	p.successors[state>>1] = f ^ state&1 + 1
	if p.memory != nil {
		p.memory.substituted = append(p.memory.substituted, state>>1)
	}
	return f
}

func (p *progression) state(f bdd.Ref) int32 {
	number := entry(&p.numbers, f)
	if *number == 0 {
		*number = p.result.AddState() + 1
		p.states = append(p.states, f)
	}
	return *number - 1
}

// copy moves the tests of the letter into the result. What lies below them is a leaf.
func (p *progression) copy(f bdd.Ref) mtdfa.Ref {
	level := p.m.Level(f)
	if level >= p.letters.bits {
		ends, goesOn := p.m.Branches(f, p.letters.bits)
		return mtdfa.Leaf(p.state(goesOn), ends == bdd.True)
	}
	if known := *entry(&p.copies, f); known != 0 {
		return known - 1
	}
	low, high := p.m.Branches(f, level)
	r := p.result.AddNode(level, p.copy(low), p.copy(high))
	p.copies[f] = r + 1
	return r
}
