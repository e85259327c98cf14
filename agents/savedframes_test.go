package agents

import (
	"bytes"
	"testing"

	"github.com/nrm/nrm/envs"
)

func TestSavedFramesSpareTheReplayAndChangeNoBit(t *testing.T) {
	w := guessedWorld(hallAtoms)
	whole := trainOnGuesses(t, w, 4000)
	checkpoint, frames := saved(whole.Save), saved(whole.SaveFrames)
	orPanic(whole.Round(t.Context(), 8))
	// Only the episodes in progress need be played again.
	live := whole.agent.Settings.Envs * whole.agent.Spec.Horizon
	for name, given := range map[string][]byte{"whole": frames, "cut": frames[:len(frames)/2], "stale": saved(whole.SaveFrames)} {
		before := envs.StepsTaken(w.source)
		resumed := orPanic(ResumeWith(t.Context(), bytes.NewReader(checkpoint), w.source, given))
		if played := envs.StepsTaken(w.source) - before; (played <= live) != (name == "whole") {
			t.Errorf("%s: it played %d steps", name, played)
		}
		orPanic(resumed.Round(t.Context(), 8))
		if !bytes.Equal(saved(whole.Save), saved(resumed.Save)) {
			t.Errorf("%s: the checkpoints differ", name)
		}
		orPanic(0, resumed.Close())
	}
}
