package agents

import (
	"sync"
	"testing"

	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/envs/grid"
)

// A slow simulator should be asked for little more than training needs, however long its episodes.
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
		orPanic(trainer.Agent().Diagnose(t.Context(), source, DiagnoseOptions{Frames: DiagnosisFrames}))
		if taken := envs.StepsTaken(source); !result.Solved || taken > result.Steps*3/2+20_000 {
			t.Errorf("%s: %d steps in all, for %d of training and episodes of %.1f", name, taken, result.Steps, *result.MeanSteps)
		}
	}
}

func TestFewerEpisodesConfirmOnlyByAWiderMargin(t *testing.T) {
	game, s := setUp("wilds", envs.Pixels, "", "figure13"), DefaultSettings("", "")
	trainer := orPanic(NewTrainer(variants["exact"].of(game), game.machines, s))
	// 40,000 steps leave 25,000: 500 episodes of 50 steps, of which 200 are the diagnosis's.
	if trainer.agent.Steps = 40_000; trainer.affordable(50, 0) != 300 || trainer.affordable(10, 0) != ConfirmEpisodes {
		t.Errorf("it affords %d long episodes and %d short ones", trainer.affordable(50, 0), trainer.affordable(10, 0))
	}
	for goal, want := range map[float64]int{0.5: 32, 0.9: 37, 0.95: 76, 0.99: 396, 0.999: 1000, 1: 1000} {
		if trainer.agent.Settings.Until = goal; trainer.leastConfirming() != want {
			t.Errorf("a goal of %g needs %d episodes, want %d", goal, trainer.leastConfirming(), want)
		}
	}
}

// seedLog is a game that notes the seed of each episode, in order.
type seedLog struct {
	*envs.Game
	mutex *sync.Mutex
	seeds *[]uint64
}

type seedLogBatch struct {
	envs.Batch
	seedLog
}

func (l seedLog) Open(slots int) (envs.Batch, envs.Inspector, error) {
	batch, truth, err := l.Game.Open(slots)
	return seedLogBatch{batch, l}, truth, err
}

func (b seedLogBatch) Reset(starts []envs.Start) error {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	for _, start := range starts {
		*b.seeds = append(*b.seeds, start.Seed)
	}
	return b.Batch.Reset(starts)
}

func TestHeldOutEpisodesArePlayedOnlyOnceTrainingHasStopped(t *testing.T) {
	game, s := setUp("paper", envs.Pixels, "", "paper8"), DefaultSettings("", "")
	s.Until, s.EvalEvery = 0.95, -1
	var played []uint64
	trainer := orPanic(NewTrainer(seedLog{game.Game, &sync.Mutex{}, &played}, game.machines, s))
	played = nil
	result := orPanic(trainer.Train(t.Context(), nil))
	reported := len(played) - result.Episodes
	for i, seed := range played {
		if heldOut := seed&envs.HeldOut != 0; heldOut != (i >= reported) {
			t.Fatalf("episode %d of %d is held out: %v", i, len(played), heldOut)
		}
	}
	if last := played[reported-1]; !result.Solved || last&grid.ValidationMask != grid.Validation {
		t.Errorf("solved is %v, after an episode with the seed %x", result.Solved, last)
	}
}
