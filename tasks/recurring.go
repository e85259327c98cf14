package tasks

import (
	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/ltlf"
)

// Lap returns what one lap of a recurring formula asks for: the formula with F φ in place of each G F φ.
// It returns nil if the task has no such goal. On a finite trace, G F φ itself only says that φ holds at the last step.
func (t *Task) Lap() *ltlf.Formula {
	if t.Formula == nil {
		return nil
	}
	lap, recurs := lapOf(t.Formula, false)
	if !recurs {
		return nil
	}
	return lap
}

// lapOf rewrites f or, if always is set, G f. It looks through And, and through Or outside a G.
func lapOf(f *ltlf.Formula, always bool) (lap *ltlf.Formula, recurs bool) {
	switch {
	case f.Op == ltlf.Always:
		lap, recurs = lapOf(f.Args[0], true)
	case f.Op == ltlf.Eventually && always:
		lap, recurs = f, true
	case f.Op == ltlf.And || f.Op == ltlf.Or && !always:
		lap = apply(f.Op)
		for _, arg := range f.Args {
			part, partRecurs := lapOf(arg, always)
			lap.Args, recurs = append(lap.Args, part), recurs || partRecurs
		}
	}
	switch {
	case recurs:
		return lap, true
	case always:
		return apply(ltlf.Always, f), false
	}
	return f, false
}

// episodeFormula returns the formula that the task's machine is compiled from.
func (t *Task) episodeFormula() *ltlf.Formula {
	if lap := t.Lap(); lap != nil && t.End == automaton.EndRepeat {
		return lap
	}
	return t.Formula
}
