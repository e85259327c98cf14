package ltlf

import "slices"

// Holds reports whether a trace satisfies the formula, straight from the
// semantics and with no automaton. Each step lists the atoms that hold there.
// The empty trace satisfies nothing.
func (f *Formula) Holds(trace [][]string) bool {
	return len(trace) > 0 && f.truth(trace)[0]
}

// truth returns the formula's value at each step.
func (f *Formula) truth(trace [][]string) []bool {
	if f.Op == Automaton {
		return f.truthOfNFA(trace)
	}
	var a, b []bool
	if len(f.Args) > 0 {
		a = f.Args[0].truth(trace)
	}
	if f.Op == And || f.Op == Or {
		for _, arg := range f.Args[1:] {
			for i, holds := range arg.truth(trace) {
				if holds == (f.Op == Or) {
					a[i] = holds
				}
			}
		}
		return a
	}
	if len(f.Args) > 1 {
		b = f.Args[1].truth(trace)
	}
	if f.Op.Past() {
		return truthOfPast(f.Op, a, b)
	}
	v := make([]bool, len(trace))
	for i := len(trace) - 1; i >= 0; i-- {
		last := i == len(trace)-1
		strongly, weakly := !last && v[i+1], last || v[i+1]
		switch f.Op {
		case True:
			v[i] = true
		case Last:
			v[i] = last
		case Atom:
			v[i] = slices.Contains(trace[i], f.Name)
		case Not:
			v[i] = !a[i]
		case Next:
			v[i] = !last && a[i+1]
		case WeakNext:
			v[i] = last || a[i+1]
		case Eventually:
			v[i] = a[i] || strongly
		case Always:
			v[i] = a[i] && weakly
		case Until:
			v[i] = b[i] || a[i] && strongly
		case WeakUntil:
			v[i] = b[i] || a[i] && weakly
		case Release:
			v[i] = b[i] && (a[i] || weakly)
		case StrongRelease:
			v[i] = b[i] && (a[i] || strongly)
		case Implies:
			v[i] = !a[i] || b[i]
		case Iff:
			v[i] = a[i] == b[i]
		}
	}
	return v
}

// truthOfPast returns the value of a past operator at each step, given those of its arguments.
func truthOfPast(op Op, a, b []bool) []bool {
	v := make([]bool, len(a))
	for i := range v {
		switch first := i == 0; op {
		case Yesterday:
			v[i] = !first && a[i-1]
		case WeakYesterday:
			v[i] = first || a[i-1]
		case Once:
			v[i] = a[i] || !first && v[i-1]
		case Historically:
			v[i] = a[i] && (first || v[i-1])
		case Since:
			v[i] = b[i] || a[i] && !first && v[i-1]
		}
	}
	return v
}
