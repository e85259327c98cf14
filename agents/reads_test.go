package agents

import (
	"bytes"
	"testing"

	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/rl"
)

func TestTrainingOnTransitionsResumesExactly(t *testing.T) {
	if testing.Short() {
		t.Skip("other tests run the same goroutines in less time")
	}
	game := setUp("wilds", envs.Pixels, "", "F gem")
	for _, algo := range []string{rl.PPO, rl.DQN} {
		s := DefaultSettings("", algo)
		s.Reads, s.Steps, s.EvalEvery = ReadsTransition, 4000, -1
		trainer := playRounds(orPanic(NewTrainer(game, game.machines, s)), 2)
		saved := func(trainer *Trainer) []byte {
			var file bytes.Buffer
			if err := trainer.Save(&file); err != nil {
				t.Fatal(err)
			}
			return file.Bytes()
		}
		resumed := orPanic(Resume(t.Context(), bytes.NewReader(saved(trainer)), game))
		if !bytes.Equal(saved(playRounds(trainer, 2)), saved(playRounds(resumed, 2))) {
			t.Errorf("%s went another way after a resume", algo)
		}
	}
}

func TestActSeesTheTransitionsThatPlayDoes(t *testing.T) {
	game, s := setUp("wilds", envs.Pixels, "", "F gem"), small("")
	s.Reads = ReadsTransition
	a := playRounds(orPanic(NewTrainer(game, game.machines, s)), 2).Agent()
	var next Action
	err := a.Play(t.Context(), game, evaluationEpisodes(a, 0, 2), func(m *Moment) {
		if m.Step == 0 {
			_ = a.Reset(m.Task, m.Seed)
		} else if m.Move.Action != next.Index {
			t.Fatalf("step %d played %d, and Act chose %d", m.Step, m.Move.Action, next.Index)
		}
		next = orPanic(a.Act(m.Move.Obs))
		if got := a.Belief(); got[0] != m.Belief[0] {
			t.Fatalf("after step %d Act believes %v, and play %v", m.Step, got, m.Belief)
		}
	})
	if err != nil {
		t.Fatal(err)
	}
}
