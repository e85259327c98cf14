package envs

import (
	"image"

	"github.com/nrm/nrm/envs/grid"
)

// Episode is one episode of a Game with nothing hidden, for viewers and tests.
// It goes exactly as a Batch's slot does on the same seed and actions.
type Episode struct {
	game *Game
	walk *grid.Walk
	progress
}

// Start begins the episode with this seed, paid by the machine numbered task.
func (g *Game) Start(task int, seed uint64) *Episode {
	e := &Episode{game: g, walk: g.grid.NewWalk(seed)}
	e.start(g.machines[task])
	return e
}

// Step takes an action: Down, Right, Up or Left. Once the episode has ended it does nothing, and pays 0.
func (e *Episode) Step(action int) (reward float64, terminated, truncated bool) {
	if !e.ended() {
		reward, _ = e.game.follow(&e.progress, &Result{number: 1 + int32(e.walk.Step(action))}) // A grid tells only its own symbols.
	}
	return reward, e.terminated, e.truncated
}

// Observe fills obs, of Spec.Size bytes, with what the agent is shown now.
func (e *Episode) Observe(obs []byte) { e.game.observe(e.walk, obs) }

// Truth returns the symbol just read and the machine's state.
func (e *Episode) Truth() Truth { return e.truth }

// Steps returns the number of steps taken.
func (e *Episode) Steps() int { return e.steps }

// Ended reports whether the episode has terminated or been truncated.
func (e *Episode) Ended() bool { return e.ended() }

// Agent returns the agent's cell.
func (e *Episode) Agent() (x, y int) { return e.walk.Agent() }

// At returns the number, in the machines' alphabet, of the symbol now on a cell, or [grid.Wall].
func (e *Episode) At(x, y int) int {
	k := e.walk.At(x, y)
	if k == grid.Wall {
		return k
	}
	return int(e.game.symbolOf[k])
}

// Picture draws the whole map as it is now, with no noise.
func (e *Episode) Picture() *image.RGBA { return e.walk.Picture() }

// Tile returns one cell of the Picture: see [grid.Walk.Tile].
func (e *Episode) Tile(x, y int) []byte { return e.walk.Tile(x, y) }
