package plane_test

import (
	"context"
	"fmt"
	"image/color"
	"log"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/envs"
	. "github.com/nrm/nrm/envs/internal/envtest"
	"github.com/nrm/nrm/envs/plane"
)

func Example() {
	world, err := plane.FlatWorld()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(world.Spec().DescribeObservations())
	fmt.Println(world.Symbols())
	// Output:
	// a float vector of length 2
	// [red magenta yellow orange blue green aqua magenta+red blue+green aqua+blue aqua+green aqua+blue+green empty]
}

// symbolAt is the published table, written out again.
func symbolAt(obs []byte) string {
	x, y := float64(envs.Float(obs, 0)), float64(envs.Float(obs, 1))
	in := func(cx, cy, radius float64) bool { return math.Hypot(x-cx, y-cy) < radius }
	var atoms []string
	for atom, holds := range map[string]bool{
		"red": in(-1.4, 0.55, 0.4) || in(0.5, -1.3, 0.35), "magenta": in(-1.1, 1.1, 0.5), "yellow": in(-1, -1.2, 0.3), "orange": in(-1.53, -0.5, 0.32),
		"blue": in(0.1, 0, 0.8), "green": in(0.7, 0.7, 0.5) || in(1.5, -0.75, 0.4), "aqua": in(0.8, 0.2, 0.3),
	} {
		if holds {
			atoms = append(atoms, atom)
		}
	}
	return automaton.SymbolOf(atoms)
}

func flat(task string) (envs.Source, []string) {
	env := Must(envs.Load(context.Background(), "flatworld"))
	return Must(env.Source(Machines(task, env.Symbols()), envs.Pixels)), env.Symbols()
}

func TestEpisodesKeepToTheRules(t *testing.T) {
	source, symbols := flat("F(yellow & green) | F(aqua & blue & green)")
	batch, inspector, _ := source.Open(1)
	rng, seed, failures, successes := rand.New(rand.NewPCG(1, 1)), uint64(0), 0, 0
	var x, y float64
	err := envs.RandomPlay(t.Context(), batch, source.Spec(), 1, func(int) (envs.RandomEpisode, bool) {
		seed++
		return envs.RandomEpisode{Seed: seed, Actions: rng}, seed <= 200
	}, func(s *envs.RandomStep) bool {
		lastX, lastY, move, truth := x, y, s.Move, inspector.Truth(0)
		x, y = float64(envs.Float(move.Obs, 0)), float64(envs.Float(move.Obs, 1))
		symbol, outside := symbolAt(move.Obs), max(math.Abs(x), math.Abs(y)) > 2
		if s.Step == 0 {
			if symbol != "empty" || outside {
				t.Fatalf("it starts at %v, %v", x, y)
			}
			return true
		}
		dy, dx := math.Sincos(float64(move.Action) * math.Pi / 4)
		if move.Action == 8 {
			dx, dy = 0, 0
		}
		if math.Hypot(x-lastX-0.08*dx, y-lastY-0.08*dy) > 1e-6 || symbols[truth.Symbol] != symbol || move.Failed != outside ||
			outside && (!move.Terminated || !move.Stopped || move.Reward != 0) || truth.Success != (symbol == "aqua+blue+green") ||
			move.Truncated != (s.Step == 500 && !move.Terminated) {
			t.Fatalf("from %v, %v to %v, %v (%s): %+v, %+v", lastX, lastY, x, y, symbol, move, truth)
		}
		if outside {
			failures++
		} else if truth.Success {
			successes++
		}
		return true
	})
	if err != nil || failures == 0 || successes == 0 {
		t.Errorf("%d failures and %d successes: %v", failures, successes, err)
	}
}

func TestProbesAndPictures(t *testing.T) {
	source, symbols := flat("F red")
	obs, seen := make([]byte, 8), map[string]bool{}
	for i := range 10 * len(symbols) {
		if s := i % len(symbols); !source.(envs.Prober).Probe(s, uint64(i), obs) || symbolAt(obs) != symbols[s] || seen[string(obs)] {
			t.Fatalf("a probe of %s shows %s, or repeats", symbols[s], symbolAt(obs))
		}
		seen[string(obs)] = true
	}
	envs.PutFloats(obs, 1, 1.5)
	if got := envs.Picture(source, obs).RGBAAt(72, 12); got != (color.RGBA{255, 255, 255, 255}) {
		t.Errorf("the agent is drawn as %v", got)
	}
}

func BenchmarkStep(b *testing.B) {
	source, _ := flat("F(aqua & blue & green)")
	Benchmark(b, source, 32, true)
}
