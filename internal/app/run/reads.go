package run

import (
	"cmp"
	"errors"
	"slices"

	"github.com/nrm/nrm/agents"
	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/neural/networks"
)

// These stop training whose grounder has turned out to need another input, or another encoder.
var (
	errNeedsTransitions  = errors.New("one frame is not enough")
	errNeedsConvolutions = errors.New("tiles are not enough")
)

const notEnoughNote = "One frame is not enough: the same frames came with rewards that no one symbol explains."

// agentSettings returns the settings with what the run has found its networks must read.
func (m *Manifest) agentSettings() agents.Settings {
	s := m.Settings
	s.Reads = cmp.Or(s.Reads, m.Reads)
	if m.Encoder == networks.Convolutions {
		s.Encoder = m.Encoder
	}
	return s
}

// ReadsTransitions reports whether the run's grounder is shown transitions, and not frames.
func (m *Manifest) ReadsTransitions() bool { return m.agentSettings().Reads == agents.ReadsTransition }

// Input describes what the run's grounder reads in an environment, and so what a label is of.
func (m *Manifest) Input(spec envs.Spec) envs.Spec { return m.agentSettings().Input(spec) }

// choosesReading reports whether a run is to find out what its grounder needs.
// A built-in world shows its symbol in one cell or place of each frame, and a given grounder or given labels are settled already.
func (r *Run) choosesReading() bool {
	outside := r.World == nil && !slices.Contains(envs.WorldNames(), r.WorldName)
	return outside && r.Settings.Grounds() && !r.Settings.LearnsMachine() && r.Grounder == "" && r.LabelDir == "" && r.Repaired == ""
}

// watchesFrames reports whether a run that has taken no round should find out if it needs transitions.
func (r *Run) watchesFrames() bool { return r.choosesReading() && r.agentSettings().Reads == "" }

// checkTiles returns errNeedsConvolutions if a run that names no encoder is to start again.
func (t *worldTraining) checkTiles() error {
	r, settings := t.run, t.run.agentSettings()
	// With a sparse reward, or one whose form is fitted, a poor fit is no evidence against the encoder.
	exact := r.Reward != automaton.Sparse && !r.source.Spec().OwnRewards
	if !exact || !r.choosesReading() || settings.Encoder != "" || !t.trainer.NeedsConvolutions() {
		return nil
	}
	settings.Encoder = networks.Convolutions
	if agents.Check(r.source, r.Machines, settings, agents.Given{}) == nil {
		return errNeedsConvolutions
	}
	return nil
}

// changeEncoder takes a locked run back to step 0, to read its pictures with convolutions.
func (r *Run) changeEncoder() error {
	note := "The grounder cannot fit the rewards from tiles. Training starts again, as with --encoder convolutions."
	return r.startAgain(note, "checkpoint-tiles.zip", func() { r.Encoder = networks.Convolutions })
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
