package audit

import (
	"slices"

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
	readings := breakage.Readings
	if j.FailOn != failOnTransfer {
		readings = maps.Readings()
	}
	var named []string
	for _, t := range j.Tasks {
		named = append(named, t.Atoms()...)
	}
	g := &Gate{FailOn: j.FailOn, Misreadings: []Change{}}
	for _, r := range readings {
		switch {
		case j.FailOn == failOnTask && !slices.Contains(named, j.symbols[r.Symbol]):
		case j.allowed[r]:
			g.Allowed++
		default:
			g.Misreadings = append(g.Misreadings, Change{j.symbols[r.Symbol], j.symbols[r.As]})
		}
	}
	g.Passed = len(g.Misreadings) == 0
	return g
}
