// Package plane holds worlds in which a point moves among coloured discs. Importing it registers flatworld and zones.
package plane

import (
	"math"
	"math/bits"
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

func (d *disc) meets(other disc) bool {
	dx, dy, reach := other.x-d.x, other.y-d.y, other.radius+d.radius
	return float64(dx*dx)+float64(dy*dy) <= reach*reach
}

// layout is the discs of an episode.
type layout []disc

// cover returns a bit for each disc that holds a point.
func (l layout) cover(p point) uint32 { return l.among(1<<len(l)-1, p) }

// among is cover for only some of the discs.
func (l layout) among(some uint32, p point) (cover uint32) {
	for ; some != 0; some &= some - 1 {
		if i := bits.TrailingZeros32(some); l[i].holds(p) {
			cover |= 1 << i
		}
	}
	return cover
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

// rules is all in which the planes differ.
type rules struct {
	name, description string
	horizon           int
	discs             layout
	// scattered draws the discs' centres anew in each episode, anywhere in the square, until no two discs meet.
	scattered bool
	// walled makes the edge a wall. Otherwise leaving the square is a failure.
	walled bool
	// continuous makes an action a move of up to a stride along each axis. Otherwise it is one of moves.
	continuous bool
	// frame is the side of the picture of the square that the agent observes. With 0 it observes its x and y.
	frame int
}

// World is a square with discs, in each of which an atom holds.
type World struct {
	*envs.Custom
	rules
	symbolOf []string // by cover
	backdrop func() []byte
}

// moves holds eight directions, anticlockwise from the right, and then staying.
var moves = [9]point{{stride, 0}, {diagonal, diagonal}, {0, stride}, {-diagonal, diagonal}, {-stride, 0}, {-diagonal, -diagonal}, {0, -stride}, {diagonal, -diagonal}, {0, 0}}

func newWorld(r rules) (w *World, err error) {
	w = &World{rules: r}
	for cover := range uint32(1) << len(r.discs) {
		w.symbolOf = append(w.symbolOf, r.discs.symbol(cover))
	}
	d := envs.Definition{
		Name: r.name, Spec: envs.Spec{Height: r.frame, Width: r.frame, Channels: rgb, Actions: len(moves), Horizon: r.horizon}, Symbols: w.scan(),
		Open:  func(slots int) (envs.Simulator, error) { return &simulator{w, make([]scene, slots)}, nil },
		Probe: w.probe, Deterministic: true,
		ActionNames: []string{"E", "NE", "N", "NW", "W", "SW", "S", "SE", "stay"},
	}
	if r.continuous {
		d.Spec.Actions, d.Spec.Controls, d.ActionNames = 0, 2, []string{"x", "y"}
	}
	if r.frame == 0 {
		w.backdrop = sync.OnceValue(func() []byte { return r.discs.paint(nil, viewSide) })
		d.Spec.Channels, d.Spec.Floats, d.Picture = 0, 2, w.picture
	}
	w.Custom, err = envs.Define(d)
	return w, err
}

// scan lists the symbols that hold somewhere, the smaller sets first. Its mesh is an eighth of a move.
func (w *World) scan() (symbols []string) {
	const mesh = 400
	seen := make([]bool, len(w.symbolOf))
	for i := range w.discs {
		seen[1<<i] = w.scattered
	}
	for i := 0; i < mesh*mesh && !w.scattered; i++ {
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

// scene is an episode at one moment.
type scene struct {
	discs layout
	agent point
	// backdrop is the frame without the agent. It is empty until a frame is asked for.
	backdrop []byte
}

func anywhere(stream *splitmix.Stream) point {
	return point{float32(extent * (2*stream.Float64() - 1)), float32(extent * (2*stream.Float64() - 1))}
}

// arrange lays out the discs, and puts the agent on a point drawn evenly from those with a symbol that the world has.
func (w *World) arrange(s *scene, symbol string, seed uint64) {
	stream := splitmix.Stream(splitmix.Mix(seed))
	s.discs, s.backdrop = append(s.discs[:0], w.discs...), s.backdrop[:0]
	for placed := 0; w.scattered && placed < len(s.discs); {
		d, centre := &s.discs[placed], anywhere(&stream)
		d.x, d.y = float64(centre.x), float64(centre.y)
		// Starting over, and not from this disc, keeps every layout equally likely.
		if placed++; slices.ContainsFunc(s.discs[:placed-1], d.meets) {
			placed = 0
		}
	}
	for s.agent = anywhere(&stream); w.symbolOf[s.discs.cover(s.agent)] != symbol; {
		s.agent = anywhere(&stream)
	}
}

func (w *World) observe(s *scene, obs []byte) {
	if w.frame == 0 {
		envs.PutFloats(obs, s.agent.x, s.agent.y)
		return
	}
	if len(s.backdrop) == 0 {
		s.backdrop = s.discs.paint(s.backdrop, w.frame)
	}
	copy(obs, s.backdrop)
	paintAgent(obs, w.frame, s.agent)
}

func (w *World) probe(symbol string, seed uint64, obs []byte) bool {
	var s scene
	w.arrange(&s, symbol, seed)
	w.observe(&s, obs)
	return true
}

type simulator struct {
	world  *World
	scenes []scene
}

func (s *simulator) Reset(starts []envs.Start) error {
	for _, start := range starts {
		s.world.arrange(&s.scenes[start.Slot], automaton.Empty, start.Seed)
	}
	return nil
}

func (s *simulator) Step(all []envs.Move, results []envs.Result) error {
	w := s.world
	for i := range all {
		scene := &s.scenes[all[i].Slot]
		var by point
		if control := all[i].Control; w.continuous {
			by = point{float32(stride * control[0]), float32(stride * control[1])}
		} else {
			by = moves[all[i].Action]
		}
		p := point{scene.agent.x + by.x, scene.agent.y + by.y}
		if w.walled {
			p = point{min(max(p.x, -extent), extent), min(max(p.y, -extent), extent)}
		}
		scene.agent, results[i] = p, envs.Result{Symbol: w.symbolOf[scene.discs.cover(p)], Failed: !p.inSquare()}
	}
	return nil
}

func (s *simulator) Observe(slot int, obs []byte) { s.world.observe(&s.scenes[slot], obs) }

func (*simulator) Close() error { return nil }
