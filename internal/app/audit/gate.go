package audit

import (
	"slices"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/rscheck"
)

// The values of Settings.FailOn.
const (
	failOnAny      = "any"
	failOnTask     = "task"
	failOnTransfer = "transfer"
)

// Gates lists the values of Settings.FailOn.
func Gates() []string { return []string{failOnAny, failOnTask, failOnTransfer} }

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

// concerns reports whether a symbol holds one of some atoms, and reading it as another gets one of them wrong.
func concerns(atoms []string, symbol, as string) bool {
	return slices.ContainsFunc(atoms, func(atom string) bool { return automaton.Holds(symbol, atom) }) &&
		slices.ContainsFunc(atoms, func(atom string) bool { return automaton.Holds(symbol, atom) != automaton.Holds(as, atom) })
}
