package envs_test

import (
	"fmt"

	"github.com/nrm/nrm/automaton"
	. "github.com/nrm/nrm/envs"
	. "github.com/nrm/nrm/envs/internal/envtest"
)

// testWorld returns the world of a grid over the symbols a, b and c, with more keys before the legend.
func testWorld(grid, keys string) *World {
	return Must(ParseWorld("test", fmt.Sprintf("grid = '''\n%s\n'''\n%s\n[legend]\na = 'a'\nb = 'b'\nc = 'c'", grid, keys)))
}

func gameOf(w *World, task string) *Game {
	return Must(NewGame(w, Machines(task, w.Symbols()), Pixels))
}

// idleGame returns a game whose episodes run to the horizon.
func idleGame(w *World, obs Observation) *Game {
	return Must(NewGame(w, []*automaton.Machine{automaton.Blank(w.Symbols())}, obs))
}

func observation(g *Game, e *Episode) []byte {
	obs := make([]byte, g.Spec().Size())
	e.Observe(obs)
	return obs
}
