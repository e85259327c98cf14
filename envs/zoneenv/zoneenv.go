// Package zoneenv is ZoneEnv, the main benchmark of DeepLTL (Jackermeier and Abate, ICLR 2025): a robot
// with inertia and lidar among coloured discs. Importing the package registers the world zoneenv.
package zoneenv

import (
	"context"
	"image"
	"math"
	"slices"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/internal/splitmix"
)

const name = "zoneenv"

func init() {
	envs.Register(name, func(context.Context, envs.Options) (envs.Environment, error) { return New() })
}

var colours = [...]string{"blue", "green", "yellow", "magenta"}

const (
	discsOfColour, radius = 2, 0.4
	// Each coordinate of a disc's centre is within discReach of 0, and each of the robot's start within startReach.
	discReach, startReach = 1.95, 2.1
	// Two centres are at least discGap apart, and the start is at least startGap from each.
	discGap, startGap = 1.1, 0.95
	// An episode fails when a coordinate of the robot is as far from 0 as the edge.
	edge    = 3.3
	horizon = 1000
)

// World is the environment.
type World struct{ *envs.Custom }

// New returns the environment.
func New() (*World, error) {
	custom, err := envs.Define(envs.Definition{
		Name: name, Spec: envs.Spec{Floats: observationFloats, Controls: 2, Horizon: horizon}, Symbols: colours[:],
		Open:  func(slots int) (envs.Simulator, error) { return make(simulator, slots), nil },
		Probe: probe, Deterministic: true, Renders: func() bool { return true },
		ActionNames: []string{"push", "turn"}, FeatureNames: featureNames(),
	})
	return &World{custom}, err
}

// Description says in a line what the world is.
func (*World) Description() string {
	return "A robot with inertia and lidar among eight discs, placed anew each episode; a wall is a failure"
}

type point struct{ x, y float64 }

func (p point) within(distance float64, other point) bool {
	dx, dy := p.x-other.x, p.y-other.y
	return dx*dx+dy*dy < distance*distance
}

// scene is an episode at one moment.
type scene struct {
	robot
	// discs holds the centres, in the order of their colours.
	discs [len(colours) * discsOfColour]point
	// moved is false at the reset, where the walls read 0.
	moved bool
}

func anywhere(reach float64, stream *splitmix.Stream) point {
	return point{reach * (2*stream.Float64() - 1), reach * (2*stream.Float64() - 1)}
}

// newScene draws the robot's start and then each disc in turn, as Safety-Gymnasium does.
func newScene(stream *splitmix.Stream) (s scene) {
	// The discs so far may leave no room for the next. After mostTries, the layout is begun again.
	const mostTries = 100
	start := anywhere(startReach, stream)
	for placed, tries := 0, 0; placed < len(s.discs); tries++ {
		if tries == mostTries {
			return newScene(stream)
		}
		centre := anywhere(discReach, stream)
		crowds := func(other point) bool { return centre.within(discGap, other) }
		if !centre.within(startGap, start) && !slices.ContainsFunc(s.discs[:placed], crowds) {
			s.discs[placed] = centre
			placed, tries = placed+1, 0
		}
	}
	s.robot = robot{x: start.x, y: start.y, heading: 2 * math.Pi * stream.Float64()}
	return s
}

func sceneOf(seed uint64) scene { return newScene(new(splitmix.Stream(splitmix.Mix(seed)))) }

func (s *scene) symbol() string {
	for i, centre := range s.discs {
		if centre.within(radius, point{s.x, s.y}) {
			return colours[i/discsOfColour]
		}
	}
	return automaton.Empty
}

func (s *scene) observe(obs []byte) {
	floats := s.sense()
	envs.PutFloats(obs, floats[:]...)
}

// probe shows a robot in motion, at a point drawn evenly from those near the discs that have a symbol.
func probe(symbol string, seed uint64, obs []byte) bool {
	// The robot is at about three quarters of its top speed after mostRunUp steps.
	const mostRunUp = 40
	stream := splitmix.Stream(splitmix.Mix(seed))
	s, action := newScene(&stream), anywhere(1, &stream)
	for range 1 + stream.Below(mostRunUp) {
		s.step(action.x, action.y)
	}
	for s.moved = true; ; {
		at := anywhere(discReach+radius, &stream)
		s.x, s.y = at.x, at.y
		if s.symbol() == symbol {
			s.observe(obs)
			return true
		}
	}
}

type simulator []scene

func (all simulator) Reset(starts []envs.Start) error {
	for _, start := range starts {
		all[start.Slot] = sceneOf(start.Seed)
	}
	return nil
}

func (all simulator) Step(moves []envs.Move, results []envs.Result) error {
	for i, move := range moves {
		s := &all[move.Slot]
		s.step(float64(move.Control[0]), float64(move.Control[1]))
		s.moved = true
		results[i] = envs.Result{Symbol: s.symbol(), Failed: max(s.x, -s.x, s.y, -s.y) >= edge}
	}
	return nil
}

func (all simulator) Observe(slot int, obs []byte) { all[slot].observe(obs) }

// Render implements envs.Renderer.
func (all simulator) Render(slot int) (*image.RGBA, error) { return all[slot].draw(), nil }

func (simulator) Close() error { return nil }
