// Package ltlf parses, prints, evaluates and compiles formulas of linear
// temporal logic on finite traces, with past operators. Traces are never empty,
// and a formula is read at their first step.
package ltlf

import (
	"strconv"
	"strings"
)

// Op is the operator at the root of a formula.
type Op uint8

// The operators. And and Or take two or more arguments.
const (
	True Op = iota
	False
	Last // this step ends the trace
	Atom
	Automaton // an NFA accepts the steps from this one on
	Not
	Next     // there is a next step, and the argument holds there
	WeakNext // if there is a next step, the argument holds there
	Eventually
	Always
	Yesterday     // there is a previous step, and the argument holds there
	WeakYesterday // if there is a previous step, the argument holds there
	Once
	Historically
	Until
	Release
	WeakUntil
	StrongRelease
	Since
	And
	Or
	Implies
	Iff
)

var spellings = [...]string{
	True: "true", False: "false", Last: "last", Atom: "atom", Automaton: "automaton",
	Not: "!", Next: "X", WeakNext: "WX", Eventually: "F", Always: "G",
	Yesterday: "Y", WeakYesterday: "WY", Once: "O", Historically: "H",
	Until: "U", Release: "R", WeakUntil: "W", StrongRelease: "M", Since: "S",
	And: "&", Or: "|", Implies: "->", Iff: "<->",
}

// String returns the operator's spelling in the default syntax.
func (op Op) String() string { return spellings[op] }

func (op Op) unary() bool  { return Not <= op && op <= Historically }
func (op Op) binary() bool { return op >= Until }

// Past reports whether the operator looks at earlier steps.
func (op Op) Past() bool { return Yesterday <= op && op <= Historically || op == Since }

// Future reports whether the operator looks at later steps.
func (op Op) Future() bool {
	return op == Last || op == Automaton || Next <= op && op <= Since && !op.Past()
}

// Formula is a node of a syntax tree.
type Formula struct {
	Op   Op
	Name string // of an Atom, or of an Automaton
	Args []*Formula
	// NFA is set in an Automaton, whose Args are the guards of its moves.
	NFA *NFA
}

func apply(op Op, args ...*Formula) *Formula { return &Formula{Op: op, Args: args} }

// walk visits the formula and then its arguments, from left to right.
func (f *Formula) walk(visit func(*Formula)) {
	visit(f)
	for _, arg := range f.Args {
		arg.walk(visit)
	}
}

// Atoms returns the names of the formula's atoms, in order of first use.
func (f *Formula) Atoms() []string {
	var names []string
	seen := map[string]bool{}
	f.walk(func(g *Formula) {
		if g.Op == Atom && !seen[g.Name] {
			seen[g.Name] = true
			names = append(names, g.Name)
		}
	})
	return names
}

// Temporal reports whether the formula speaks of any step but the first.
func (f *Formula) Temporal() bool { return f.has(func(op Op) bool { return op.Future() || op.Past() }) }

func (f *Formula) has(wanted func(Op) bool) (found bool) {
	f.walk(func(g *Formula) { found = found || wanted(g.Op) })
	return found
}

// String returns the formula in the default syntax. A binary operator inside
// another is always bracketed, so reading it takes no table of precedence.
// An Automaton has no syntax, and is only named.
func (f *Formula) String() string {
	var b strings.Builder
	f.write(&b)
	return b.String()
}

func (f *Formula) write(b *strings.Builder) {
	switch {
	case f.Op == Atom:
		b.WriteString(QuoteAtom(f.Name))
	case f.Op == Automaton:
		b.WriteString("the automaton " + f.Name)
	case f.Op.unary():
		b.WriteString(f.Op.String())
		if f.Op != Not && !f.Args[0].Op.binary() {
			b.WriteByte(' ')
		}
		f.Args[0].writeOperand(b)
	case f.Op.binary():
		for i, arg := range f.Args {
			if i > 0 {
				b.WriteString(" " + f.Op.String() + " ")
			}
			arg.writeOperand(b)
		}
	default:
		b.WriteString(f.Op.String())
	}
}

func (f *Formula) writeOperand(b *strings.Builder) {
	if !f.Op.binary() {
		f.write(b)
		return
	}
	b.WriteByte('(')
	f.write(b)
	b.WriteByte(')')
}

// QuoteAtom returns a name as the default syntax spells it: bare where that reads back as the same atom.
func QuoteAtom(name string) string {
	if name != "" && wordLength(name) == len(name) && isPlainAtom(name) {
		return name
	}
	return strconv.Quote(name)
}
