package envs

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/envs/grid"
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

// The actions of a [Game].
const (
	Down = iota
	Right
	Up
	Left
)

// Game is a grid world whose symbols drive reward machines. It is a [Source] and a [Prober], and it can plan.
type Game struct {
	*product
	grid    *World
	planner *grid.Planner
	observe func(*grid.Walk, []byte)
}

// NewGame joins a world and the machines of its tasks, which share one alphabet.
// The alphabet holds all the world's symbols, in any order.
func NewGame(w *World, machines []*automaton.Machine, obs Observation) (*Game, error) {
	spec, err := w.Spec(obs)
	if err != nil {
		return nil, err
	}
	if err := w.CheckData(); err != nil && obs == Pixels {
		return nil, err
	}
	g := &Game{grid: w, observe: (*grid.Walk).Frame}
	if obs == Coords {
		g.observe = (*grid.Walk).Coords
	}
	if g.product, err = newProduct(*w.vocabulary(), Definition{Spec: spec, ActionNames: grid.ActionNames(), Open: g.simulate, Deterministic: true, steps: new(atomic.Int64)}, machines); err != nil {
		return nil, err
	}
	if spec.Size() > maxObservation {
		return nil, fmt.Errorf("world %s: an observation would take %d bytes, over %d; %s: %w", w.Name(), spec.Size(), maxObservation, smallerFrames, automaton.ErrLimit)
	}
	g.planner = grid.NewPlanner(w.World, machines, g.symbolOf)
	return g, nil
}

// World returns the game's world.
func (g *Game) World() *World { return g.grid }

// Fewest returns the fewest steps to success in the episode with this seed: see [grid.Planner.Fewest].
func (g *Game) Fewest(task int, seed uint64) (steps int, ok bool) {
	if g.machines[task].Starts != nil {
		return 0, false // A search would need the product.
	}
	return g.planner.Fewest(task, seed)
}

// Survey plans a task on a sample of layouts, the same sample each time.
func (g *Game) Survey(task, layouts int) grid.Survey {
	s, _ := g.SurveyContext(context.Background(), task, layouts)
	return s
}

// SurveyContext is Survey, but stops with the context's error.
func (g *Game) SurveyContext(ctx context.Context, task, layouts int) (grid.Survey, error) {
	return g.planner.Survey(ctx, task, layouts)
}

// Probe fills obs with a fresh observation of a step that reads the symbol. It returns false if no step can.
func (g *Game) Probe(symbol int, seed uint64, obs []byte) bool {
	k := slices.Index(g.symbolOf, int32(symbol))
	return k >= 0 && g.grid.Probe(k, seed, func(walk *grid.Walk) { g.observe(walk, obs) })
}

// gridSimulator is the Simulator of a grid world.
type gridSimulator struct {
	walks   []grid.Walk
	observe func(*grid.Walk, []byte)
}

func (g *Game) simulate(slots int) (Simulator, error) {
	s := &gridSimulator{make([]grid.Walk, slots), g.observe}
	for i := range s.walks {
		s.walks[i] = *g.grid.NewWalk(0)
	}
	return s, nil
}

func (s *gridSimulator) Reset(starts []Start) error {
	for _, start := range starts {
		s.walks[start.Slot].Reset(start.Seed)
	}
	return nil
}

func (s *gridSimulator) Step(moves []Move, results []Result) error {
	for i := range moves {
		results[i].number = 1 + int32(s.walks[moves[i].Slot].Step(moves[i].Action))
	}
	return nil
}

func (s *gridSimulator) Observe(slot int, obs []byte) { s.observe(&s.walks[slot], obs) }

func (*gridSimulator) Close() error { return nil }
