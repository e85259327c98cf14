// Package plane holds worlds in which a point moves among coloured discs. Importing it registers flatworld.
package plane

import (
	"image"
	"math"
	"slices"
	"sync"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/internal/splitmix"
)

const (
	// extent is half the side of the square, whose centre is the origin.
	extent = 2
	// stride is the length of a move.
	stride   = 0.08
	diagonal = stride / math.Sqrt2
)

// point is in float32, as it is observed, so that the observation decides the symbol.
type point struct{ x, y float32 }

func (p point) inSquare() bool { return max(p.x, -p.x, p.y, -p.y) <= extent }

// disc is where an atom holds: strictly inside its circle.
type disc struct {
	atom         string
	x, y, radius float64
}

func (d disc) holds(p point) bool {
	dx, dy := float64(p.x)-d.x, float64(p.y)-d.y
	// The conversions forbid a fused multiply-add, which would round otherwise on some CPUs.
	return float64(dx*dx)+float64(dy*dy) < d.radius*d.radius
}

// layout is the discs of an episode.
type layout []disc

// cover returns a bit for each disc that holds a point.
func (l layout) cover(p point) (bits uint32) {
	for i, d := range l {
		if d.holds(p) {
			bits |= 1 << i
		}
	}
	return bits
}

func (l layout) symbol(cover uint32) string {
	var atoms []string
	for i, d := range l {
		if cover>>i&1 != 0 {
			atoms = append(atoms, d.atom)
		}
	}
	return automaton.SymbolOf(atoms)
}

// World is a square with fixed discs, observed as the agent's x and y. Leaving the square is a failure.
type World struct {
	*envs.Custom
	description string
	discs       layout
	symbolOf    []string // by cover
	backdrop    func() *image.RGBA
}

// moves holds eight directions, anticlockwise from the right, and then staying.
var moves = [9]point{{stride, 0}, {diagonal, diagonal}, {0, stride}, {-diagonal, diagonal}, {-stride, 0}, {-diagonal, -diagonal}, {0, -stride}, {diagonal, -diagonal}, {0, 0}}

func newWorld(name, description string, horizon int, discs layout) (w *World, err error) {
	w = &World{description: description, discs: discs}
	w.backdrop = sync.OnceValue(func() *image.RGBA { return discs.draw(viewSide) })
	for cover := range uint32(1) << len(discs) {
		w.symbolOf = append(w.symbolOf, discs.symbol(cover))
	}
	w.Custom, err = envs.Define(envs.Definition{
		Name: name, Spec: envs.Spec{Floats: 2, Actions: len(moves), Horizon: horizon}, Symbols: w.scan(),
		Open:  func(slots int) (envs.Simulator, error) { return &simulator{w, make([]point, slots)}, nil },
		Probe: w.probe, Picture: w.picture, Deterministic: true,
	})
	return w, err
}

// scan lists the symbols that hold somewhere, the smaller sets first. Its mesh is an eighth of a move.
func (w *World) scan() (symbols []string) {
	const mesh = 400
	seen := make([]bool, len(w.symbolOf))
	for i := range mesh * mesh {
		seen[w.discs.cover(centreOf(i%mesh, i/mesh, mesh))] = true
	}
	for cover, symbol := range w.symbolOf {
		if seen[cover] && cover != 0 && !slices.Contains(symbols, symbol) {
			symbols = append(symbols, symbol)
		}
	}
	slices.SortStableFunc(symbols, func(a, b string) int { return len(automaton.Atoms(a)) - len(automaton.Atoms(b)) })
	return symbols
}

// Description says in a line what the world is.
func (w *World) Description() string { return w.description }

// sample returns a point drawn evenly from those with a symbol that the world has.
func (w *World) sample(symbol string, seed uint64) point {
	stream := splitmix.Stream(splitmix.Mix(seed))
	for {
		p := point{float32(extent * (2*stream.Float64() - 1)), float32(extent * (2*stream.Float64() - 1))}
		if w.symbolOf[w.discs.cover(p)] == symbol {
			return p
		}
	}
}

func (w *World) probe(symbol string, seed uint64, obs []byte) bool {
	p := w.sample(symbol, seed)
	envs.PutFloats(obs, p.x, p.y)
	return true
}

type simulator struct {
	world  *World
	agents []point
}

func (s *simulator) Reset(starts []envs.Start) error {
	for _, start := range starts {
		s.agents[start.Slot] = s.world.sample(automaton.Empty, start.Seed)
	}
	return nil
}

func (s *simulator) Step(all []envs.Move, results []envs.Result) error {
	for i := range all {
		p, by := &s.agents[all[i].Slot], moves[all[i].Action]
		p.x, p.y = p.x+by.x, p.y+by.y
		results[i] = envs.Result{Symbol: s.world.symbolOf[s.world.discs.cover(*p)], Failed: !p.inSquare()}
	}
	return nil
}

func (s *simulator) Observe(slot int, obs []byte) {
	envs.PutFloats(obs, s.agents[slot].x, s.agents[slot].y)
}

func (*simulator) Close() error { return nil }
