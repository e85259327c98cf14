package agents

import (
	"cmp"
	"context"
	"fmt"

	"github.com/nrm/nrm/agents/diagnose"
	"github.com/nrm/nrm/agents/internal/seeds"
	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/rscheck"
)

// DiagnosisFrames is the usual number of frames of each symbol in a diagnosis.
const DiagnosisFrames = 200

const (
	// contextEpisodes of each play, the policy's and a random one, show whether the readings reproduce the rewards.
	contextEpisodes = 200
	// sampledEpisodes show what an aware agent's hypotheses read, and comparedEpisodes how learned machines fit.
	sampledEpisodes, comparedEpisodes = 100, 500
)

// Diagnose judges the grounder on a number of fresh frames of each symbol, against the maps that all of the
// agent's tasks admit in the world that it trained in. It plays episodes only if the frames do not settle the verdict.
func (a *Agent) Diagnose(ctx context.Context, source envs.Source, frames int, seed uint64) (diagnose.Diagnosis, error) {
	return examine(ctx, a, source, frames, seed, nil)
}

// Examine is Diagnose, but always plays episodes and splits their confusion by state, and keeps examples of each symbol's frames.
func (a *Agent) Examine(ctx context.Context, source envs.Source, frames int, seed uint64) (diagnose.Diagnosis, error) {
	examples := new(diagnose.Examples)
	d, err := examine(ctx, a, source, frames, seed, examples)
	if err != nil {
		return d, err
	}
	// Episodes may miss a rare symbol, or a rare mistake, that the verdict's own frames have.
	obs := make([]byte, a.Spec.Size())
	for symbol, readings := range d.Readings {
		rng := seeds.Probes.Rand(seed, uint64(symbol))
		for _, probabilities := range readings {
			if source.(envs.Prober).Probe(symbol, seeds.ForEvaluation(rng), obs) {
				examples.Add(rscheck.Place{State: diagnose.NoState, Symbol: symbol}, obs, probabilities)
			}
		}
	}
	d.Examples = examples
	return d, nil
}

func examine(ctx context.Context, a *Agent, source envs.Source, frames int, seed uint64, examples *diagnose.Examples) (d diagnose.Diagnosis, err error) {
	if err := checkNames(a); err != nil {
		return d, err
	}
	own, reported, err := freshReadings(ctx, a, source, len(a.Symbols()), frames, seed)
	if err != nil {
		return d, err
	}
	maps, err := a.history.audit(ctx, a.Machines)
	if err != nil {
		return d, err
	}
	var episodes []diagnose.Episode
	machines, play := payingMachines(a, source), func() (_ []diagnose.Episode, err error) {
		if episodes == nil {
			episodes, err = freshEpisodes(ctx, a, source, contextEpisodes, contextEpisodes, seed, examples)
		}
		return episodes, err
	}
	if d, err = diagnose.Judge(ctx, maps, machines, own, play); err == nil && examples != nil {
		_, err = play()
	}
	if err == nil && episodes != nil && a.history.World == nil {
		if maps, _ = playedMaps(ctx, a, episodes, func(symbol int) bool { return len(own[symbol]) > 0 }); maps != nil {
			d, err = diagnose.Judge(ctx, maps, machines, own, play)
			d.Played = true
		}
	}
	if err = cmp.Or(err, context.Cause(ctx)); err != nil {
		return d, err
	}
	d.States = diagnose.ByState(a.Machines, episodes)
	d.Reported, d.Labels = reported, a.LabelsUsed()
	d.Risk = diagnose.MeasureRisk(a.Machines, own, reported, seeds.Risk.Rand(seed, 0))
	if a.Aware() {
		var episodes []diagnose.Episode
		episodes, err = freshEpisodes(ctx, a, source, sampledEpisodes, 0, seed, nil)
		d.Samples = diagnose.Sample(machines, a.Symbols(), episodes)
	}
	return d, err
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

// Compare shows one or more agents the same frames, from the first one's play, and says where they read them differently.
func Compare(ctx context.Context, source envs.Source, seed uint64, all ...*Agent) (c diagnose.Comparison, err error) {
	var alphabets [][]string
	for _, a := range all {
		if err := cmp.Or(checkNames(a), checkSpec(a.Spec, source.Spec())); err != nil {
			return c, err
		}
		alphabets = append(alphabets, a.Symbols())
	}
	pool, err := newPool(ctx, all[0], source, seed, 1, true)
	if err != nil {
		return c, err
	}
	readings := make([][][]float64, len(all))
	for i, a := range all {
		if readings[i], err = readFrames(ctx, a, pool.frames); err != nil {
			return c, err
		}
	}
	return diagnose.Compare(alphabets, readings), nil
}
