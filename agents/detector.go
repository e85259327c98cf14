package agents

import (
	"cmp"
	"context"
	"errors"
	"sync"

	"github.com/nrm/nrm/agents/diagnose"
	"github.com/nrm/nrm/agents/grounding"
	"github.com/nrm/nrm/agents/internal/seeds"
	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/rscheck"
)

// noteDetected adds a step's guesses to its episode. An agent that makes up its own symbols has no use for them.
func (w *Worker) noteDetected(e *liveEpisode, detected map[string]float64) {
	if detected == nil || w.agent.kind.LearnsMachine {
		return
	} else if w.atoms == nil {
		w.atoms = automaton.AtomsOf(w.agent.Symbols())
	}
	for len(e.Detected) < len(e.Signals)-1 {
		e.Detected = append(e.Detected, nil)
	}
	e.Detected = append(e.Detected, grounding.Guesses(detected, w.atoms))
}

// checkDetector holds the guesses of a finished episode against its rewards.
func (t *Trainer) checkDetector(e *grounding.Episode) {
	if t.grounding != nil {
		t.agent.model.CheckDetector(e, cmp.Or(e.Machine, t.grounding.Machines[e.Task]))
	}
}

// CheckDetector says what the rewards of training showed of the environment's detector. It needs no true symbols, and returns nil if there was none.
func (a *Agent) CheckDetector(ctx context.Context) (*diagnose.DetectorCheck, error) {
	if a.model == nil || a.model.Detector == nil {
		return nil, nil
	}
	maps, err := a.history.audit(ctx, a.Machines)
	if err != nil {
		return nil, err
	}
	return diagnose.CheckDetector(ctx, a.model.Detector, maps)
}

// A detector is scored on detectorEpisodes of the policy, which reaches what the task needs, and detectorSteps of random play, which meets the rest.
const detectorEpisodes, detectorSteps = 50, 2000

// scoreDetector returns the figures of an environment's detector against its true symbols, or nil if the agent learned from none.
func scoreDetector(ctx context.Context, a *Agent, source envs.Source, seed uint64) (_ []rscheck.AtomScore, err error) {
	if a.model.Detector == nil {
		return nil, nil
	}
	score := diagnose.NewDetectorScore(a.Symbols())
	var mutex sync.Mutex // The evaluator's players run at once.
	add := func(step int, move envs.Move, truth envs.Truth) {
		mutex.Lock()
		defer mutex.Unlock()
		if step > 0 && move.Detected != nil {
			score.Add(truth.Symbol, grounding.Guesses(move.Detected, a.model.Detector.Atoms))
		}
	}
	x, err := newEvaluator(a, source)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, closeAll(x.envs)) }()
	err = x.play(ctx, 0, detectorEpisodes, episodeSet{seed, seeds.ForEvaluation}, func(m *Moment) { add(m.Step, m.Move, m.Truth) })
	if err != nil {
		return nil, err
	}
	left, v := detectorSteps, x.envs[0]
	err = playAtRandom(ctx, a, v.batch, seeds.RandomPlay.Rand(seed, 1), seeds.ForEvaluation, func(s *envs.RandomStep) bool {
		add(s.Step, s.Move, v.truth.Truth(s.Move.Slot))
		left--
		return left > 0
	})
	return score.Atoms(), err
}
