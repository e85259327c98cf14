package envs

import (
	"fmt"
	"sync"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/internal/spell"
)

// Observation names what an agent in a grid world is shown.
type Observation string

const (
	// Pixels is the world's RGB frame.
	Pixels Observation = "pixels"
	// Coords is the agent's x and y, each one-hot as 0 and 255. Then, for each thing
	// placed at random, its x and y relative to the agent in the same way.
	Coords Observation = "coords"
)

// Observations lists the name of every Observation, the default first.
func Observations() []string { return []string{string(Pixels), string(Coords)} }

// maxObservation is the most bytes in an observation: a 1,024×1,024 picture and
// more. A learner keeps thousands of them, so larger ones would not fit in memory.
const maxObservation = 4 << 20

// Game is a world whose symbols drive reward machines. It is a [Source], a [Planner] and a [Prober].
type Game struct {
	world    *World
	machines []*automaton.Machine
	symbolOf []int32 // the machines' number for each kind
	spec     Spec
	obs      Observation
	painter  func() *painter // made on first use: planning needs none
	searches sync.Pool
	// firstPlans holds each task's plan for seed 0: its only one, in a world that is not random.
	firstPlans []func() plan
}

// NewGame joins a world and the machines of its tasks, which share one alphabet.
// The alphabet holds all the world's symbols, in any order.
func NewGame(w *World, machines []*automaton.Machine, obs Observation) (*Game, error) {
	symbolOf, err := w.join(machines)
	if err != nil {
		return nil, err
	}
	g := &Game{world: w, machines: machines, symbolOf: symbolOf, obs: obs, painter: sync.OnceValue(w.newPainter)}
	if g.spec, err = w.Spec(obs); err != nil {
		return nil, err
	}
	if err := checkSize(g.spec); err != nil {
		return nil, fmt.Errorf("world %s: %w", w.Name(), err)
	}
	g.searches.New = func() any { return &search{layout: w.newLayout()} }
	for task := range machines {
		g.firstPlans = append(g.firstPlans, sync.OnceValue(func() plan { return g.search(task, 0, maxSituations) }))
	}
	return g, nil
}

func checkSize(spec Spec) error {
	if spec.Size() > maxObservation {
		return fmt.Errorf(`an observation would take %d bytes, over %d; use view = "centred", or a smaller window or cell: %w`,
			spec.Size(), maxObservation, automaton.ErrLimit)
	}
	return nil
}

// Spec describes the world to a learner that is shown this kind of observation.
func (w *World) Spec(obs Observation) (Spec, error) {
	spec := Spec{Height: 1, Width: 1, Patch: 1, Actions: actions, Horizon: w.Horizon()}
	switch obs {
	case Pixels:
		width, height, _ := w.View()
		spec.Height, spec.Width, spec.Channels, spec.Patch = height*w.Cell(), width*w.Cell(), rgb, w.Cell()
	case Coords:
		spec.Channels = w.coordsSize()
	default:
		return Spec{}, spell.Unknown("observation", string(obs), Observations())
	}
	return spec, nil
}

// World returns the game's world.
func (g *Game) World() *World { return g.world }

// Spec describes the game to a learner.
func (g *Game) Spec() Spec { return g.spec }

// Open returns a batch of episodes, and the inspector of its slots.
func (g *Game) Open(slots int) (Batch, Inspector, error) {
	episodes := make([]Episode, slots)
	for i := range episodes {
		episodes[i] = Episode{game: g, layout: g.world.newLayout(), progress: unstarted()}
	}
	return gameBatch{g, episodes}, inspector(func(slot int) Truth { return episodes[slot].truth }), nil
}

type gameBatch struct {
	game     *Game
	episodes []Episode
}

func (b gameBatch) Reset(starts []Start) error {
	for _, start := range starts {
		if err := start.check(b.game.spec, len(b.episodes), len(b.game.machines)); err != nil {
			return err
		}
		e := &b.episodes[start.Slot]
		e.reset(start.Task, start.Seed)
		if start.Obs != nil {
			e.Observe(start.Obs)
		}
	}
	return nil
}

func (b gameBatch) Step(moves []Move) error {
	for i := range moves {
		move := &moves[i]
		if err := move.check(b.game.spec, len(b.episodes)); err != nil {
			return err
		}
		e := &b.episodes[move.Slot]
		if e.machine == nil {
			return errNotStarted(move.Slot)
		}
		move.Reward, move.Terminated, move.Truncated = e.Step(move.Action)
		if move.Obs != nil {
			e.Observe(move.Obs)
		}
	}
	return nil
}

func (gameBatch) Close() error { return nil }
