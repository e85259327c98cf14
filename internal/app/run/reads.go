package run

import (
	"cmp"
	"errors"
	"slices"

	"github.com/nrm/nrm/agents"
	"github.com/nrm/nrm/envs"
)

// errNeedsTransitions stops training whose frames have turned out not to show their symbols.
var errNeedsTransitions = errors.New("one frame is not enough")

const notEnoughNote = "One frame is not enough: the same frames came with rewards that no one symbol explains."

// agentSettings returns the settings with what the run has found its networks must read.
func (m *Manifest) agentSettings() agents.Settings {
	s := m.Settings
	s.Reads = cmp.Or(s.Reads, m.Reads)
	return s
}

// ReadsTransitions reports whether the run's grounder is shown transitions, and not frames.
func (m *Manifest) ReadsTransitions() bool { return m.agentSettings().Reads == agents.ReadsTransition }

// Input describes what the run's grounder reads in an environment, and so what a label is of.
func (m *Manifest) Input(spec envs.Spec) envs.Spec { return m.agentSettings().Input(spec) }

// watchesFrames reports whether a run that has taken no round should find out if it needs transitions.
// A built-in world shows its symbol in each frame, and a given grounder or given labels are of frames already.
func (r *Run) watchesFrames() bool {
	outside := r.World == nil && !slices.Contains(envs.WorldNames(), r.WorldName)
	return outside && r.agentSettings().Reads == "" && r.Settings.Grounds() && !r.Settings.LearnsMachine() && r.Grounder == "" && r.LabelDir == "" && r.Repaired == ""
}

// checkFrames returns errNeedsTransitions if the run is to start again. Where it cannot read transitions, it says so once.
func (t *worldTraining) checkFrames() error {
	if t.toldOfFrames || !t.trainer.NeedsTransitions() {
		return nil
	}
	r, settings := t.run, t.run.Settings
	settings.Reads = agents.ReadsTransition
	refusal := agents.Check(r.source, r.Machines, settings, agents.Given{})
	if refusal == nil {
		return errNeedsTransitions
	}
	t.toldOfFrames = true
	r.notify(notEnoughNote + " This run cannot read transitions: " + refusal.Error() + ".")
	return nil
}

// changeReads takes a locked run back to step 0, to read transitions.
func (r *Run) changeReads() error {
	note := notEnoughNote + " Training starts again, as with --reads transition."
	return r.startAgain(note, "checkpoint-frames.zip", func() { r.Reads = agents.ReadsTransition })
}
