package ltlf

import (
	"encoding/binary"
	"slices"
)

// term is a formula in the compiler's core language, which has only True, Atom,
// And, Iff, Next, Until, Yesterday, Since and the terms of an NFA: a node's number, doubled, plus 1 if it is negated.
// Equal subformulas are one term.
type term int32

const (
	termTrue  term = 0
	termFalse term = 1
)

func (t term) not() term     { return t ^ 1 }
func (t term) negated() bool { return t&1 == 1 }
func (t term) plain() term   { return t &^ 1 }

type termNode struct {
	op        Op
	atom      int32
	args      []term
	depth     int32 // of nested temporal operators
	unbounded bool  // holds an Until or a Since
	// eventual says, of the term and of its negation, that it holds wherever it holds later, as F a does.
	eventual [2]bool
}

func (n *termNode) temporal() bool { return n.depth > 0 }
func (n *termNode) boolean() bool  { return n.op == True || n.op == And || n.op == Iff }

// terms holds the terms of one compilation. Arguments come before what holds them.
type terms struct {
	nodes []termNode
	index map[string]term
	atoms map[string]int32
	// moves holds those of each nfaState term, by its atom.
	moves [][]termMove
}

func newTerms(atoms []string) *terms {
	ts := &terms{nodes: []termNode{{op: True}}, index: map[string]term{}, atoms: map[string]int32{}}
	for i, name := range atoms {
		ts.atoms[name] = int32(i)
	}
	return ts
}

func (ts *terms) node(t term) *termNode { return &ts.nodes[t>>1] }

func (ts *terms) intern(op Op, atom int32, args ...term) term {
	key := binary.LittleEndian.AppendUint32(append(make([]byte, 0, 64), byte(op)), uint32(atom))
	var depth int32
	unbounded := op == Until || op == Since
	for _, arg := range args {
		key = binary.LittleEndian.AppendUint32(key, uint32(arg))
		depth, unbounded = max(depth, ts.node(arg).depth), unbounded || ts.node(arg).unbounded
	}
	if op != Atom && op != And && op != Iff {
		depth++
	}
	t, ok := ts.index[string(key)]
	if !ok {
		t = term(2 * len(ts.nodes))
		ts.nodes = append(ts.nodes, termNode{op, atom, slices.Clone(args), depth, unbounded, ts.eventuality(op, args)})
		ts.index[string(key)] = t
	}
	return t
}

// eventuality finds, from their form, the pure eventualities of Etessami and Holzmann (CONCUR 2000).
func (ts *terms) eventuality(op Op, args []term) (eventual [2]bool) {
	switch op {
	case Until:
		eventual[0] = args[0] == termTrue || ts.eventual(args[1])
	case Next:
		eventual[0] = ts.eventual(args[0])
	case And:
		for sign := range term(2) {
			eventual[sign] = !slices.ContainsFunc(args, func(arg term) bool { return !ts.eventual(arg ^ sign) })
		}
	}
	return eventual
}

func (ts *terms) eventual(t term) bool { return ts.node(t).eventual[t&1] }

// canWait reports whether a U t is seen to imply t.
func (ts *terms) canWait(t, a term) bool {
	n := ts.node(t)
	return ts.eventual(t) || !t.negated() && n.op == Until && n.args[0] == a
}

// lower rewrites a formula in the core language.
func (ts *terms) lower(f *Formula) term {
	if f.Op == And || f.Op == Or {
		sign := term(f.Op - And)
		return ts.and(ts.lowerChain(nil, f, sign)...) ^ sign
	}
	if f.Op == Automaton {
		return ts.lowerNFA(f)
	}
	var a, b term
	if len(f.Args) > 0 {
		a = ts.lower(f.Args[0])
	}
	if len(f.Args) > 1 {
		b = ts.lower(f.Args[1])
	}
	switch f.Op {
	case False:
		return termFalse
	case Last:
		return ts.next(termTrue).not()
	case Atom:
		return ts.intern(Atom, ts.atoms[f.Name])
	case Not:
		return a.not()
	case Next:
		return ts.next(a)
	case WeakNext:
		return ts.next(a.not()).not()
	case Eventually:
		return ts.until(termTrue, a)
	case Always:
		return ts.always(a)
	case Until:
		return ts.until(a, b)
	case Release:
		return ts.until(a.not(), b.not()).not()
	case WeakUntil:
		return ts.until(b.not(), ts.and(a.not(), b.not())).not()
	case StrongRelease:
		return ts.until(b, ts.and(a, b))
	case Yesterday:
		return ts.yesterday(a)
	case WeakYesterday:
		return ts.yesterday(a.not()).not()
	case Once:
		return ts.since(termTrue, a)
	case Historically:
		return ts.since(termTrue, a.not()).not()
	case Since:
		return ts.since(a, b)
	case Implies:
		return ts.and(a, b.not()).not()
	case Iff:
		return ts.intern(Iff, 0, a.plain(), b.plain()) ^ (a^b)&1
	}
	return termTrue
}

// lowerChain appends the operands of a nest of one operator, negated if sign is 1.
func (ts *terms) lowerChain(operands []term, f *Formula, sign term) []term {
	for _, arg := range f.Args {
		if arg.Op == f.Op {
			operands = ts.lowerChain(operands, arg, sign)
		} else {
			operands = append(operands, ts.lower(arg)^sign)
		}
	}
	return operands
}

// and keeps its arguments in the order written, which tends to put related ones side by side.
func (ts *terms) and(args ...term) term {
	kept := make([]term, 0, len(args))
	seen := map[term]bool{termTrue: true}
	for _, arg := range args {
		if seen[arg.not()] {
			return termFalse
		}
		if !seen[arg] {
			seen[arg] = true
			kept = append(kept, arg)
		}
	}
	switch len(kept) {
	case 0:
		return termTrue
	case 1:
		return kept[0]
	}
	return ts.intern(And, 0, kept...)
}

func (ts *terms) next(a term) term {
	if a == termFalse {
		return termFalse
	}
	return ts.intern(Next, 0, a)
}

func (ts *terms) until(a, b term) term {
	if b.plain() == termTrue || a == termFalse || a == b {
		return b
	}
	return ts.intern(Until, 0, a, b)
}

func (ts *terms) yesterday(a term) term {
	if a == termFalse {
		return termFalse
	}
	return ts.intern(Yesterday, 0, a)
}

func (ts *terms) since(a, b term) term {
	if b.plain() == termTrue || a == termFalse || a == b {
		return b
	}
	return ts.intern(Since, 0, a, b)
}

func (ts *terms) always(a term) term { return ts.until(termTrue, a.not()).not() }

func (ts *terms) isAlways(t term) bool {
	n := ts.node(t)
	return t.negated() && n.op == Until && n.args[0] == termTrue
}
