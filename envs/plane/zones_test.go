package plane

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/envs"
	. "github.com/nrm/nrm/envs/internal/envtest"
)

func TestZonesKeepToTheRules(t *testing.T) {
	const side, pixel = 56, 4.0 / 56
	w, rng := Must(Zones()), rand.New(rand.NewPCG(1, 1))
	sim, obs, results := &simulator{w, make([]scene, 1)}, make([]byte, side*side*3), make([]envs.Result, 1)
	s, met, walled := &sim.scenes[0], map[string]bool{}, 0
	// at returns the symbol of a point, and its distance from the nearest edge of a disc.
	at := func(x, y float64) (symbol string, margin float64) {
		symbol, margin = automaton.Empty, math.Inf(1)
		for _, d := range s.discs {
			distance := math.Hypot(x-d.x, y-d.y)
			if margin = min(margin, math.Abs(distance-0.7)); distance < 0.7 {
				symbol = d.atom
			}
		}
		return symbol, margin
	}
	for seed := range uint64(30) {
		_ = sim.Reset([]envs.Start{{Seed: seed}})
		for i, a := range s.discs {
			for _, b := range s.discs[:i] {
				if math.Hypot(a.x-b.x, a.y-b.y) <= 1.4 {
					t.Fatalf("%v meets %v", a, b)
				}
			}
		}
		x, y := float64(s.agent.x), float64(s.agent.y)
		if symbol, _ := at(x, y); symbol != automaton.Empty {
			t.Fatalf("it starts on %s", symbol)
		}
		control := []float32{2*rng.Float32() - 1, 2*rng.Float32() - 1}
		for range 40 {
			_ = sim.Step([]envs.Move{{Control: control}}, results)
			x, y = min(max(x+0.08*float64(control[0]), -2), 2), min(max(y+0.08*float64(control[1]), -2), 2)
			if symbol, _ := at(x, y); math.Hypot(x-float64(s.agent.x), y-float64(s.agent.y)) > 1e-4 || results[0].Symbol != symbol || results[0].Failed {
				t.Fatalf("at %v, %v on %s, and it has %v and %+v", x, y, symbol, s.agent, results[0])
			}
			met[results[0].Symbol] = true
		}
		if max(math.Abs(x), math.Abs(y)) == 2 {
			walled++
		}
		sim.Observe(0, obs)
		for i := range side * side {
			px, py := (float64(i%side)+0.5)*pixel-2, 2-(float64(i/side)+0.5)*pixel
			symbol, margin := at(px, py)
			c, away := colourOf(symbol), math.Hypot(px-x, py-y)
			if got := [3]byte(obs[3*i:]); away < 0.8*pixel && got != [3]byte{255, 255, 255} || away > 2*pixel && margin > pixel && got != [3]byte{c.R, c.G, c.B} {
				t.Fatalf("seed %d: %v, %v is %s, and drawn as %v", seed, px, py, symbol, got)
			}
		}
	}
	if len(met) != 6 || walled == 0 {
		t.Errorf("met %v, and the wall %d times", met, walled)
	}
}

func BenchmarkZones(b *testing.B) {
	w := Must(Zones())
	sim, obs, results := &simulator{w, make([]scene, 1)}, make([]byte, w.Spec().Size()), make([]envs.Result, 1)
	moves := []envs.Move{{Control: []float32{0.3, 0.1}}}
	for step := 0; b.Loop(); step++ {
		if step%50 == 0 {
			_ = sim.Reset([]envs.Start{{Seed: uint64(step)}})
		}
		_ = sim.Step(moves, results)
		sim.Observe(0, obs)
	}
}
