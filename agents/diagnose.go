package agents

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/nrm/nrm/agents/diagnose"
	"github.com/nrm/nrm/agents/internal/seeds"
	"github.com/nrm/nrm/agents/playback"
	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/rscheck"
)

// DiagnosisFrames is the usual number of frames of each symbol in a diagnosis.
const DiagnosisFrames = 200

const (
	// contextEpisodes of each play, the policy's and a random one, show whether the readings reproduce the rewards.
	contextEpisodes = 200
	// Where episodes are long, each play ends after about diagnosisSteps.
	diagnosisSteps = 20_000
	// sampledEpisodes show what an aware agent's hypotheses read, and comparedEpisodes how learned machines fit.
	sampledEpisodes, comparedEpisodes = 100, 500
)

// DiagnoseOptions says what a diagnosis looks at.
type DiagnoseOptions struct {
	// Frames is the number of fresh frames of each symbol. It is usually DiagnosisFrames.
	Frames int
	Seed   uint64
	// Examples keeps examples of each symbol's frames. It has episodes played, and their confusion split by state, whatever the verdict.
	Examples bool
}

// Diagnose judges the grounder on fresh frames of each symbol, against the maps that all of the agent's
// tasks admit in the world that it trained in. It plays episodes only if the frames do not settle the verdict.
func (a *Agent) Diagnose(ctx context.Context, source envs.Source, o DiagnoseOptions) (d diagnose.Diagnosis, err error) {
	if err := checkNames(a); err != nil {
		return d, err
	}
	e := diagnose.Evidence{Machines: a.Machines, Paying: payingMachines(a, source), AlwaysEpisodes: o.Examples}
	e.Own, e.Reported, err = freshReadings(ctx, a, source, len(a.Symbols()), o.Frames, o.Seed)
	if err != nil {
		return d, err
	}
	e.Maps, err = a.history.audit(ctx, a.Machines)
	if err != nil {
		return d, err
	}
	e.Risk = diagnose.RiskOfWalks(a.Machines, e.Own, e.Reported, seeds.Risk.Rand(o.Seed, 0))
	var examples *playback.Examples
	if o.Examples {
		examples = new(playback.Examples)
	}
	e.Episodes = func() ([]diagnose.Episode, error) {
		episodes, err := freshEpisodes(ctx, a, source, contextEpisodes, contextEpisodes, o.Seed, examples)
		if a.Settings.Reads == ReadsTransition {
			seeTransitions(episodes)
		}
		return episodes, err
	}
	e.Hypotheses = func() ([]diagnose.Episode, error) {
		return freshEpisodes(ctx, a, source, sampledEpisodes, 0, o.Seed, nil)
	}
	if a.history.World == nil {
		e.MapsOf = func(episodes []diagnose.Episode) *rscheck.Maps {
			maps, _ := playedMaps(ctx, a, episodes, func(symbol int) bool { return len(e.Own[symbol]) > 0 })
			return maps
		}
	}
	d, err = diagnose.Diagnose(ctx, a.model, e)
	if err == nil {
		d.Detector, err = scoreDetector(ctx, a, source, o.Seed)
	}
	if err != nil || !o.Examples {
		return d, err
	}
	prober, err := a.prober(ctx, source, len(a.Symbols()))
	if err == nil {
		addProbes(examples, a, prober, e.Own, o.Seed)
		d.Examples = examples
	}
	return d, err
}

// addProbes offers the frames of a diagnosis as examples, since episodes may miss a rare symbol, or a rare mistake, that those have.
func addProbes(examples *playback.Examples, a *Agent, prober envs.Prober, readings diagnose.Readings, seed uint64) {
	obs := make([]byte, a.input().Size())
	for symbol, frames := range readings {
		rng := seeds.Probes.Rand(seed, uint64(symbol))
		for _, probabilities := range frames {
			if prober.Probe(symbol, seeds.ForEvaluation(rng), obs) {
				examples.Add(rscheck.Place{State: playback.NoState, Symbol: symbol}, a.frameOf(obs), probabilities)
			}
		}
	}
}

// payingMachines returns an agent's machines as they pay in a source, which need not be the one that it trained in.
func payingMachines(a *Agent, source envs.Source) (all []*automaton.Probabilistic) {
	for _, m := range a.Machines {
		p := m.Probabilistic()
		if source.Spec().OwnRewards {
			p.Model = cmp.Or(a.Rewards, &automaton.RewardModel{Scale: 1})
		}
		all = append(all, p)
	}
	return all
}

// DiagnoseMachines judges the learned machines of an agent against those that a source
// pays by, on a number of fresh frames of each symbol and on fresh episodes.
func (a *Agent) DiagnoseMachines(ctx context.Context, source envs.Source, truth []*automaton.Machine, frames int, seed uint64) (d diagnose.MachineDiagnosis, err error) {
	if !a.kind.LearnsMachine || len(truth) != len(a.Machines) {
		return d, fmt.Errorf("this %s agent has not learned machines for %d tasks", a.Settings.Agent, len(truth))
	}
	readings, _, err := freshReadings(ctx, a, source, len(truth[0].Symbols), frames, seed)
	if err != nil {
		return d, err
	}
	episodes, err := freshEpisodes(ctx, a, source, comparedEpisodes, comparedEpisodes, seed, nil)
	if err != nil {
		return d, err
	}
	return diagnose.JudgeMachines(a.Learned(), truth, readings, episodes), nil
}

// Compare shows an agent's grounder and some others the same frames, from the agent's play, and says where they read them differently.
func Compare(ctx context.Context, source envs.Source, seed uint64, a *Agent, others ...*Grounder) (c diagnose.Comparison, err error) {
	own, err := a.Grounder()
	if err != nil {
		return c, err
	}
	all := append([]*Grounder{own}, others...)
	var alphabets [][]string
	for _, g := range all {
		if err := checkSpec(g.Spec, source.Spec()); err != nil {
			return c, err
		}
		if g.Model.Spec.Size() != own.Model.Spec.Size() {
			return c, errors.New("a grounder that reads transitions cannot be compared with one that reads frames")
		}
		alphabets = append(alphabets, g.Symbols())
	}
	pool, err := newPool(ctx, a, source, seed, 1, true)
	if err != nil {
		return c, err
	}
	readings := make([][][]float64, len(all))
	for i, g := range all {
		readings[i], err = g.ReadAll(ctx, pool.Observations)
		if err != nil {
			return c, err
		}
	}
	return diagnose.Compare(alphabets, readings), nil
}
