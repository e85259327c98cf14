package agents

import (
	"fmt"

	"github.com/nrm/nrm/agents/aids"
	"github.com/nrm/nrm/agents/grounding"
	"github.com/nrm/nrm/agents/induce"
	"github.com/nrm/nrm/agents/internal/seeds"
	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/internal/parallel"
	"github.com/nrm/nrm/internal/vec"
)

// induction revises the machines of an agent that learns them, and trains the grounder on their symbols.
// Between revisions the grounder learns as any other does, by the likelihood of the rewards.
type induction struct {
	embedder *induce.Embedder
	latest   revision
}

// revision is what training remembers of the latest one.
type revision struct {
	// Due is the step from which the next may come.
	Due int `json:"due"`
	// Explained is the share of its episodes whose rewards the machines give.
	Explained float64 `json:"explained"`
}

const (
	// revisionSpacing is the share by which the steps grow between two revisions, so long runs spend little on them.
	revisionSpacing = 0.1
	// A revision reads stratumFrames from each stratum of the buffer, and about revisionFrames at most in all.
	stratumFrames  = 2000
	revisionFrames = 30_000
	// The grounder is supervised by the symbols of a revision that gains supervisedGain; those of a lesser
	// one are often noise. That ends at a loss of supervisedLoss, or after supervisedSteps.
	supervisedGain  = 0.1
	supervisedLoss  = 0.2
	supervisedSteps = 32
	// mostSignals is far above the number of distinct rewards in any machine that can be learned.
	mostSignals = 256
	// Training waits for machines that explain explainedEnough of the episodes, for at most machinePatience steps.
	explainedEnough, machinePatience = 0.9, 50_000
)

// revise fits the machines to the buffer, if it is time to. The workers' beliefs follow.
func (in *induction) revise(t *Trainer) error {
	a := t.agent
	if a.Steps < in.latest.Due || t.grounding.Buffer.Empty() {
		return nil
	}
	rng := seeds.Induction.Rand(a.Settings.Seed, uint64(a.Steps))
	sample, distinct := t.grounding.Buffer.Sample(stratumFrames, revisionFrames, rng), map[automaton.Signal]bool{}
	for _, e := range sample {
		for _, signal := range e.Signals {
			distinct[signal] = true
		}
	}
	if len(distinct) > mostSignals {
		return fmt.Errorf("the environment has paid over %d different rewards: the %s agent is told no task, so it cannot tell noise or a decay from its machine's own rewards", mostSignals, a.Settings.Agent)
	}
	revised := induce.Revise(a.Machines, a.learned.emissions, in.embedder.Read(sample), a.Settings.MaxStates, rng)
	if err := a.learned.adopt(a, revised.Machines, revised.Emissions); err != nil {
		return err
	}
	t.grounding.Machines = a.probabilistic()
	in.latest = revision{Due: int(float64(a.Steps) * (1 + revisionSpacing)), Explained: explained(a.Machines, sample, revised.Symbols)}
	if revised.Gain >= supervisedGain {
		if err := t.grounding.Supervise(sample, revised.Symbols, supervisedLoss, supervisedSteps); err != nil {
			return err
		}
	}
	parallel.For(len(t.workers), func(i int) { t.workers[i].retrack(in.embedder.Reader(i)) })
	return nil
}

func explained(machines []*automaton.Machine, sample []*grounding.Episode, symbols [][]int) float64 {
	var share vec.Mean
	for task, m := range machines {
		hard := m.Probabilistic()
		for i, e := range sample {
			if e.Task == task {
				share.Count(hard.Reproduces(symbols[i], e.Signals))
			}
		}
	}
	return share.Value()
}

// settled reports whether the machines let training stop. A policy can solve an easy
// task before they explain it, and they are what this agent is for; but they may never.
func (in *induction) settled(steps int) bool {
	return in.latest.Explained >= explainedEnough || steps >= machinePatience
}

// retrack works out the beliefs of the live episodes again, for new machines.
func (w *Worker) retrack(reader *grounding.Reader) {
	var symbols []float64
	for slot, e := range w.episodes {
		w.reset(slot, e.Task)
		symbols = reader.Read(symbols, e.Unpacked().Features)
		step := aids.Step{Episode: &w.views[slot].Episode, Round: &w.trainer.round}
		for t, signal := range e.Signals {
			step.Steps, step.Signal, step.Fits = t+1, signal, nil
			w.agent.aids.Evidence(&step)
			w.advanceBelief(slot, vec.Row(symbols, t, w.symbols), step.Fits)
		}
	}
}
