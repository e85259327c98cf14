package replays

import "github.com/nrm/nrm/envs"

// Walk is an episode that a person plays in a grid world, recorded as it goes.
type Walk struct {
	game     *envs.Game
	recorder *recorder
	obs      []byte
}

// NewWalk starts the episode with this task and seed.
func NewWalk(game *envs.Game, task int, seed uint64) *Walk {
	w := &Walk{game: game, recorder: newRecorder(game, task, seed), obs: make([]byte, game.Spec().Size())}
	w.note(0)
	return w
}

// Episode returns the walk so far.
func (w *Walk) Episode() *Episode { return w.recorder.episode }

// Move takes an action. Once the episode has ended it does nothing.
func (w *Walk) Move(action int) {
	e, twin := w.Episode(), w.recorder.twin
	if twin.Ended() {
		return
	}
	reward, terminated, truncated := w.recorder.act(action, nil)
	w.note(reward)
	e.Outcome = outcomeOf(terminated, truncated, twin.Truth().Success)
}

// Rewind takes back every move after step t.
func (w *Walk) Rewind(t int) {
	if e := w.Episode(); t < e.Last() {
		*w = *NewWalk(w.game, e.Task, e.Seed)
		for _, step := range e.Steps[:t] {
			w.Move(step.Action)
		}
	}
}

func (w *Walk) note(reward float64) {
	twin := w.recorder.twin
	twin.Observe(w.obs)
	w.recorder.add(w.obs, Step{Symbol: twin.Truth().Symbol, State: twin.Truth().State, Laps: twin.Truth().Laps, Reward: reward})
}
