package tasks

import (
	"slices"

	"github.com/nrm/nrm/ltlf"
)

func apply(op ltlf.Op, args ...*ltlf.Formula) *ltlf.Formula { return &ltlf.Formula{Op: op, Args: args} }

// combine applies And or Or to those of some formulas that are not nil. It returns nil if none is.
func combine(op ltlf.Op, args ...*ltlf.Formula) *ltlf.Formula {
	if args = slices.DeleteFunc(slices.Clone(args), func(f *ltlf.Formula) bool { return f == nil }); len(args) == 0 {
		return nil
	}
	return join(op, args)
}

func joinAtoms(op ltlf.Op, names []string) *ltlf.Formula {
	atoms := make([]*ltlf.Formula, len(names))
	for i, name := range names {
		atoms[i] = &ltlf.Formula{Op: ltlf.Atom, Name: name}
	}
	return combine(op, atoms...)
}

// join returns the And or the Or of any number of formulas.
func join(op ltlf.Op, args []*ltlf.Formula) *ltlf.Formula {
	switch {
	case len(args) == 1:
		return args[0]
	case len(args) > 1:
		return &ltlf.Formula{Op: op, Args: args}
	case op == ltlf.And:
		return &ltlf.Formula{Op: ltlf.True}
	}
	return &ltlf.Formula{Op: ltlf.False}
}

// literal returns f if it is to hold, and else its negation.
func literal(f *ltlf.Formula, holds bool) *ltlf.Formula {
	if holds {
		return f
	}
	return apply(ltlf.Not, f)
}
