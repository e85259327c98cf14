package agents

import (
	"context"
	"slices"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/rscheck"
)

// Reliance is Transfer for shortcuts of context: it finds the readings that other tasks rely on, over the traces of a support, and that the
// grounder's own never check. It returns the machines of those, over the other tasks' alphabet. For tasks too large to audit at once it finds none.
func (g *Grounder) Reliance(ctx context.Context, machines []*automaton.Machine, support *rscheck.Support) (r rscheck.Reliance, own []*automaton.Machine, err error) {
	own, _ = g.history.taught(g.Machines)
	own = over(own, machines[0].Symbols)
	if !rscheck.ChecksAreQuick(slices.Concat(own, machines)) {
		return r, own, nil
	}
	checks, err := rscheck.FindChecks(ctx, rscheck.Problem{Machines: own, Support: support})
	if err == nil {
		r, err = checks.Transfer(ctx, rscheck.Problem{Machines: machines, Support: support})
	}
	return r, own, err
}
