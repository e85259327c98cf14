package agents

import (
	"testing"

	"github.com/nrm/nrm/envs"
)

// A slow simulator should be asked for little more than training needs. The 20,000 steps
// allow for a confirmation of 9 steps an episode, and each further step adds to that.
// So do the probes in "exact", where random play is slow to meet 200 frames of an item that it uses up.
func TestLittleIsPlayedBesidesTraining(t *testing.T) {
	if testing.Short() {
		t.Skip("trains to the end")
	}
	boots, bootsMachines := bootsTask("F(shod & F summit)")
	game := setUp("wilds", envs.Pixels, "", "figure13")
	for name, source := range map[string]envs.Source{"boots": boots, "exact": variants["exact"].of(game), "noisy": variants["noisy"].of(game)} {
		s, machines := DefaultSettings("", ""), game.machines
		if s.Until, s.Steps = 0.95, 80_000; source == boots {
			machines = bootsMachines
		}
		trainer := orPanic(NewTrainer(source, machines, s))
		result := orPanic(trainer.Train(t.Context(), nil))
		orPanic(trainer.Agent().Diagnose(t.Context(), source, DiagnosisFrames, 0))
		longer := max(*result.MeanSteps-9, 0) * (ConfirmEpisodes + trialEpisodes)
		if name == "exact" {
			longer += 16_000
		}
		if taken := envs.StepsTaken(source); !result.Solved || result.Episodes != ConfirmEpisodes || taken > result.Steps*3/2+20_000+int(longer) {
			t.Errorf("%s: %d steps in all, for %d of training and episodes of %.1f", name, taken, result.Steps, *result.MeanSteps)
		}
	}
}
