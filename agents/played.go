package agents

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/nrm/nrm/agents/diagnose"
	"github.com/nrm/nrm/agents/internal/seeds"
	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/rscheck"
)

// playedAudit bounds the wait for the maps of played episodes, which a sparse reward and many symbols can make hard to count.
const playedAudit = 10 * time.Second

// playedMaps returns the maps that some episodes admit, and their support: an upper bound on the maps of their world. It returns nil if that
// bound would excuse what is only unlearned, since the episodes miss a symbol that can be shown or the end of a task; or if it takes too long.
func playedMaps(ctx context.Context, a *Agent, episodes []diagnose.Episode, showable func(symbol int) bool) (*rscheck.Maps, *rscheck.Support) {
	var traces [][]int
	met, done := make([]bool, len(a.Symbols())), make([]bool, len(a.Machines))
	for _, e := range episodes {
		traces, done[e.Task] = append(traces, e.True), done[e.Task] || e.Success
		for _, symbol := range e.True {
			met[symbol] = true
		}
	}
	for symbol := range met {
		if !met[symbol] && showable(symbol) {
			return nil, nil
		}
	}
	if slices.Contains(done, false) {
		return nil, nil
	}
	ctx, cancel := context.WithTimeout(ctx, playedAudit)
	defer cancel()
	support := rscheck.Recorded(traces)
	maps, err := rscheck.Solve(ctx, rscheck.Problem{Machines: a.Machines, Support: support})
	if err != nil {
		return nil, nil
	}
	return maps, support
}

// taughtProblem returns the audit of what an agent's grounder has learned from. Play stands for a world that is no grid, as in a diagnosis.
func taughtProblem(ctx context.Context, a *Agent, source envs.Source, seed uint64) (rscheck.Problem, error) {
	p := problem(a.history.taught(a.Machines))
	prober, tellsSymbols := source.(envs.Prober)
	if !tellsSymbols || a.history.World != nil || envs.WorldOf(source) != nil || a.Frozen() {
		return p, nil
	}
	episodes, err := freshEpisodes(ctx, a, source, contextEpisodes, contextEpisodes, seed, nil)
	if err == nil {
		_, p.Support = playedMaps(ctx, a, episodes, func(symbol int) bool { return canShow(a, prober, symbol) })
	}
	return p, cmp.Or(err, context.Cause(ctx))
}

func canShow(a *Agent, prober envs.Prober, symbol int) bool {
	return prober.Probe(symbol, seeds.EvaluationBit, make([]byte, a.Spec.Size()))
}
