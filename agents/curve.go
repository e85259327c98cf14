package agents

import (
	"cmp"
	"context"
	"errors"
	"math"

	"github.com/nrm/nrm/agents/internal/seeds"
	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/internal/parallel"
	"github.com/nrm/nrm/rl"
)

// CurvePoint is a small evaluation during training. It changes no weight.
type CurvePoint struct {
	// Success is the lowest of the tasks' rates, on CurveEpisodes episodes of each.
	Success float64
	// Accuracy and TaskAccuracy are those of a diagnosis, or NaN where there can be none.
	Accuracy, TaskAccuracy float64
}

const (
	// CurveEpisodes and curveFrames, of each symbol, give a point to about 0.1, which a report's seeds average down.
	CurveEpisodes, curveFrames = 16, 16
	// By default, points are at least curveSpacing steps and a share curveGrowth of the steps so far apart,
	// and training takes curveCost times as many steps between two as the first of them did.
	curveSpacing, curveGrowth, curveCost = 4000, 0.1, 8
)

// whileMeasuring collects and, if a point of the learning curves is due, measures it.
// It does both at once where it knows that collecting changes no weight.
func (t *Trainer) whileMeasuring(ctx context.Context, collect func() error) (point *CurvePoint, err error) {
	if every := t.agent.Settings.EvalEvery; every < 0 || t.agent.Steps < cmp.Or(t.statistics.NextCurve, every, curveSpacing) {
		return nil, collect()
	}
	if _, usual := t.learner.(rl.Learner); !usual {
		if point, err = t.measureCurve(ctx); err != nil {
			return nil, err
		}
		return point, collect()
	}
	var unmeasured error
	parallel.Do(func() { err = collect() }, func() { point, unmeasured = t.measureCurve(ctx) })
	return point, cmp.Or(err, unmeasured)
}

func (t *Trainer) measureCurve(ctx context.Context) (*CurvePoint, error) {
	a, every := t.agent, t.agent.Settings.EvalEvery
	evaluation, _, err := t.evaluate(ctx, seeds.ForEvaluation, CurveEpisodes, 0)
	if err != nil {
		return nil, err
	}
	t.statistics.NextCurve = a.Steps + max(curveSpacing, int(curveGrowth*float64(a.Steps)), curveCost*t.evaluator.steps)
	if every > 0 {
		t.statistics.NextCurve = (a.Steps/every + 1) * every
	}
	point := &CurvePoint{Success: evaluation.Success, Accuracy: math.NaN(), TaskAccuracy: math.NaN()}
	_, tellsSymbols := t.source.(envs.Prober)
	if !tellsSymbols || checkNames(a) != nil {
		return point, nil
	}
	prober, err := a.prober(ctx, t.source, len(a.Symbols()))
	if err != nil {
		return nil, err
	}
	own, _, err := probe(ctx, a, t.evaluator.perceptions(), prober, len(a.Symbols()), curveFrames, uint64(a.Steps))
	if err != nil {
		return nil, err
	}
	maps, err := a.history.audit(ctx, a.Machines)
	if errors.Is(err, automaton.ErrLimit) {
		return point, nil
	} else if err != nil {
		return nil, err
	}
	judged, err := maps.Judge(ctx, own.Confusion())
	point.Accuracy, point.TaskAccuracy = judged.Accuracy, judged.TaskAccuracy
	return point, err
}
