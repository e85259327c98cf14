// Package staged makes replays for tests, of a make-believe agent that needs no training.
package staged

import (
	"math/rand/v2"
	"testing"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/ltlf"
	"github.com/nrm/nrm/replays"
	"github.com/nrm/nrm/tasks"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Game returns a task in a world, and their setting for a person to play.
func Game(t testing.TB, task, world string, obs envs.Observation) (*replays.Setting, *envs.Game) {
	t.Helper()
	w, err := envs.LoadWorld(world)
	must(t, err)
	parsed, err := tasks.Parse(task, ltlf.Default)
	must(t, err)
	machine, err := parsed.Machine(w.Symbols(), "")
	must(t, err)
	game, err := envs.NewGame(w, []*automaton.Machine{machine}, obs)
	must(t, err)
	return replays.NewSetting("", []replays.Task{replays.NewTask(task, parsed.String(), machine, parsed.StateNames(w.Symbols()))}, game), game
}

// Episode takes the actions, for as long as the episode lasts, as an agent that
// takes the first symbol for the fourth and the fourth for the first: in the
// worlds paper and wilds, pickaxe and gem.
func Episode(setting *replays.Setting, game *envs.Game, seed uint64, actions ...int) *replays.Episode {
	walk := replays.NewWalk(game, 0, seed)
	for _, action := range actions {
		walk.Move(action)
	}
	e, m, believed := walk.Episode(), setting.Tasks[0].Machine, 0
	mostly := func(n, likeliest int) []float64 {
		p := make([]float64, n)
		p[likeliest], p[(likeliest+1)%n] = 0.875, 0.125
		return p
	}
	for t := range e.Steps {
		step := &e.Steps[t]
		if seen := step.Symbol; t > 0 {
			if seen == 0 || seen == 3 {
				seen = 3 - seen
			}
			believed, step.Grounding = m.Step(believed, seen), mostly(len(m.Symbols), seen)
		}
		step.Belief = mostly(m.States(), believed)
		if t < e.Last() {
			step.Policy, step.Value = mostly(4, step.Action), new(61.25)
		}
	}
	return e
}

// Wander returns a replay of one episode of that agent moving at random.
func Wander(t testing.TB, task, world string, obs envs.Observation, seed uint64) *replays.Replay {
	t.Helper()
	setting, game := Game(t, task, world, obs)
	setting.Agent = "staged"
	rng, actions := rand.New(rand.NewPCG(seed, 0)), make([]int, game.Spec().Horizon)
	for i := range actions {
		actions[i] = rng.IntN(4)
	}
	return &replays.Replay{Setting: *setting, Episodes: []*replays.Episode{Episode(setting, game, seed, actions...)}}
}

// Paper returns three episodes of figure13 in the world paper. The first succeeds in 11 steps, misreading
// steps 2 and 5. The second fails at the door in 3, misreading none. The third is the first again.
func Paper(t testing.TB) *replays.Replay {
	t.Helper()
	const down, right, up = envs.Down, envs.Right, envs.Up
	setting, game := Game(t, "figure13", "paper", envs.Pixels)
	setting.Agent = "staged"
	solved := Episode(setting, game, 0, right, down, down, down, envs.Left, right, right, up, up, up, right)
	return &replays.Replay{Setting: *setting, Episodes: []*replays.Episode{solved, Episode(setting, game, 0, right, right, right), solved}}
}
