package grid

import (
	"bytes"
	"math"
	"slices"
	"testing"
)

func TestMoves(t *testing.T) {
	for _, c := range []struct{ grid, keys, moves, read string }{
		{"@ab\nc#.", "", "urrrdlulld", "eabbeebaec"},
		{"@a#", "", "rrr", "aaa"},
		{"@ab\nc..", "wrap = true", "lrud", "bece"},
		{"@|a\n\nb c\n  -\n. a", "", "rdrdul", "ebccaa"},
		{"-\n@ab\nc..", "wrap = true", "udd", "ecc"},
		{"@ab|", "wrap = true", "lrrr", "eabb"},
		{"  @ a\n\t. b  \n\n", "", "rd", "ab"},
		{"@ab", "consumed = ['a']", "rrlr", "abeb"},
		{"@a", "consumed = ['a']", "rr", "ae"},
	} {
		if got := walk(testWorld(c.grid, c.keys).NewWalk(0), c.moves); got != c.read {
			t.Errorf("%q %s: %s reads %s, want %s", c.grid, c.keys, c.moves, got, c.read)
		}
	}
}

func TestWildsLayouts(t *testing.T) {
	const episodes = 12_000
	g := builtin("wilds")
	var lavaAt [49]int // by offset from the agent
	for seed := range uint64(episodes) {
		e := g.NewWalk(seed)
		x, y := e.Agent()
		var counts [5]int
		for cell := range lavaAt {
			symbol := e.At((x+cell)%7, (y+cell/7)%7)
			if counts[symbol]++; symbol == 1 {
				lavaAt[cell]++
			}
		}
		if counts != [5]int{2, 2, 2, 2, 41} || e.At(x, y) != 4 {
			t.Fatalf("seed %d: counts %v, start on %d", seed, counts, e.At(x, y))
		}
	}
	const want = episodes * 2 / 48
	if low, high := slices.Min(lavaAt[1:]), slices.Max(lavaAt[1:]); low < want*8/10 || high > want*12/10 {
		t.Errorf("lava is on a cell %d to %d times, want about %d", low, high, want)
	}
}

func TestSlipsGoSideways(t *testing.T) {
	const episodes = 10_000
	g, read := testWorld("...\na@b\n.c.", "slip = 0.2"), map[string]float64{}
	for seed := range uint64(episodes) {
		read[walk(g.NewWalk(seed), "d")] += 1.0 / episodes
	}
	for symbol, want := range map[string]float64{"c": 0.8, "a": 0.1, "b": 0.1, "e": 0} {
		if math.Abs(read[symbol]-want) > 0.015 {
			t.Errorf("read %s on %.3f of steps, want %v", symbol, read[symbol], want)
		}
	}
}

func TestCoords(t *testing.T) {
	const o = hot
	fixed := testWorld("..a\n.@.", "").NewWalk(0)
	if got := coordsOf(fixed); !bytes.Equal(got, []byte{0, o, 0, 0, o}) {
		t.Errorf("fixed layout: %v", got)
	}
	e := testWorld(".#@", "wrap = true\nplace = {a = 1}\nconsumed = ['a']").NewWalk(0)
	for _, want := range [][]byte{{0, 0, o, o, 0, o, 0, o}, {o, 0, 0, o, o, 0, 0, o}, {o, 0, 0, o, 0, 0, 0, 0}} {
		if got := coordsOf(e); !bytes.Equal(got, want) {
			t.Errorf("after %d steps: got %v, want %v", e.steps, got, want)
		}
		e.Step(right)
	}
	unwrapped := testWorld(".#@", "place = {a = 1}").NewWalk(0)
	if got := coordsOf(unwrapped); !bytes.Equal(got, []byte{0, 0, o, o, 0, 0, 0, o, 0, o}) {
		t.Errorf("offset -2: %v", got)
	}
}

func BenchmarkReset(b *testing.B) {
	for _, name := range []string{"wilds", "craft"} {
		e := builtin(name).NewWalk(0)
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				e.Reset(e.seed + 1)
			}
		})
	}
}

func coordsOf(e *Walk) []byte {
	obs := make([]byte, e.layout.CoordsSize())
	e.Coords(obs)
	return obs
}
