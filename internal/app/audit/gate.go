package audit

import (
	"cmp"
	"slices"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/rscheck"
)

// The values of Settings.FailOn.
const (
	failOnAny      = "any"
	failOnTask     = "task"
	failOnTransfer = "transfer"
	failOnContext  = "context"
)

// Gates lists the values of Settings.FailOn.
func Gates() []string { return []string{failOnAny, failOnTask, failOnTransfer, failOnContext} }

// gate fails on each misreading of the chosen kind that is not allowed.
func (j *job) gate(maps *rscheck.Maps, breakage rscheck.Breakage) *Gate {
	possible, certain := breakage.Readings, breakage.Certain
	if j.FailOn != failOnTransfer {
		possible, certain = maps.Readings(), maps.Certain().Readings()
	}
	if g := j.gateOn(certain); !g.Passed {
		return g
	}
	g := j.gateOn(possible)
	g.Open = !g.Passed
	return g
}

func (j *job) gateOn(readings []rscheck.Reading) *Gate {
	var named []string
	for _, t := range j.Tasks {
		named = append(named, t.Atoms()...)
	}
	g := &Gate{FailOn: j.FailOn, Misreadings: []Change{}}
	for _, r := range readings {
		switch {
		case j.FailOn == failOnTask && !concerns(named, j.symbols[r.Symbol], j.symbols[r.As]):
		case j.allowed[r]:
			g.Allowed++
		default:
			g.Misreadings = append(g.Misreadings, Change{j.symbols[r.Symbol], j.symbols[r.As]})
		}
	}
	g.Passed = len(g.Misreadings) == 0
	return g
}

// gateContext fails on each unchecked reading that is not allowed. It goes on from a gate on maps that has passed, if there is one.
func (j *job) gateContext(g *Gate, checks *rscheck.Checks, freedoms []rscheck.Freedom) *Gate {
	g = cmp.Or(g, &Gate{FailOn: j.FailOn, Misreadings: []Change{}})
	var failing []rscheck.Freedom
	for _, f := range freedoms {
		as := slices.DeleteFunc(slices.Clone(f.As), func(t int) bool { return j.allowed[rscheck.Reading{Symbol: f.Symbol, As: t}] })
		if g.Allowed += len(f.As) - len(as); len(as) > 0 {
			failing = append(failing, rscheck.Freedom{Place: f.Place, As: as})
		}
	}
	g.Unchecked, g.Open = j.freedoms(failing), failing == nil && !checks.Complete()
	g.Passed = failing == nil && !g.Open
	return g
}

// concerns reports whether a symbol holds one of some atoms, and reading it as another gets one of them wrong.
func concerns(atoms []string, symbol, as string) bool {
	return slices.ContainsFunc(atoms, func(atom string) bool { return automaton.Holds(symbol, atom) }) &&
		slices.ContainsFunc(atoms, func(atom string) bool { return automaton.Holds(symbol, atom) != automaton.Holds(as, atom) })
}
