package envs

import (
	"bytes"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/nrm/nrm/automaton"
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
		if got := walk(idleGame(testWorld(c.grid, c.keys), Pixels).Start(0, 0), c.moves); got != c.read {
			t.Errorf("%q %s: %s reads %s, want %s", c.grid, c.keys, c.moves, got, c.read)
		}
	}
}

func TestEndings(t *testing.T) {
	type ending struct {
		reward                         float64
		terminated, truncated, success bool
	}
	g := gameOf(testWorld("c@ab", "horizon = 2"), "F(a & F b) & G !c")
	for moves, want := range map[[2]int][3]ending{
		{Right, Right}: {{50, false, false, false}, {50, true, false, true}, {0, true, false, true}},
		{Right, Left}:  {{50, false, false, false}, {0, false, true, false}, {0, false, true, false}},
		{Left, Right}:  {{-100, true, false, false}, {0, true, false, false}, {0, true, false, false}},
	} {
		batch, inspector, _ := g.Open(1)
		if err := batch.Reset([]Start{{}}); err != nil || inspector.Truth(0) != (Truth{Symbol: Unknown}) {
			t.Fatal(err, inspector.Truth(0))
		}
		for i, action := range []int{moves[0], moves[1], Right} {
			step := []Move{{Action: action}}
			err := batch.Step(step)
			if got := (ending{step[0].Reward, step[0].Terminated, step[0].Truncated, inspector.Truth(0).Success}); err != nil || got != want[i] {
				t.Errorf("%v, step %d: got %+v, %v; want %+v", moves, i, got, err, want[i])
			}
		}
	}
}

func TestBatchRefusesMisuse(t *testing.T) {
	for _, source := range []Source{gameOf(testWorld("@a", ""), "F a"), scripted("F a", []string{"a"})} {
		batch, _, _ := source.Open(1)
		if _, leaks := batch.(Inspector); leaks {
			t.Errorf("%T tells the truth to a learner", batch)
		}
		wantError(t, batch.Step([]Move{{}}), "before any reset")
		wantError(t, batch.Reset([]Start{{Slot: 1}}), "no slot 1")
		wantError(t, batch.Reset([]Start{{Task: 1}}), "no task 1")
		wantError(t, batch.Reset([]Start{{Obs: make([]byte, 2)}}), "room for 2 bytes")
		wantError(t, batch.Step([]Move{{Action: 4}}), "no action 4")
	}
}

func TestAlphabets(t *testing.T) {
	w := testWorld("@abc", "")
	e := must(NewGame(w, machinesOf("F c", []string{"spare", "empty", "c", "b", "a"}), Pixels)).Start(0, 0)
	if got := walk(e, "urrr"); got != "eabc" || !e.Truth().Success || e.At(1, 0) != 4 {
		t.Errorf("a reordered alphabet reads %s", got)
	}
	_, err := NewGame(w, machinesOf("F gem", append(w.Symbols(), "gem")), Pixels)
	wantError(t, err, `world test has no symbol "gem": its symbols are a, b, c, empty`)
	_, err = NewGame(w, machinesOf("F a", []string{"a", "empty"}), Pixels)
	wantError(t, err, `shows the symbol "b", which is not in the alphabet`)
	_, err = NewGame(w, slices.Concat(machinesOf("F a", w.Symbols()), machinesOf("F a", []string{"a"})), Pixels)
	wantError(t, err, "different alphabets")
}

func TestEpisodeFollowsFromSeedAndActions(t *testing.T) {
	w := testWorld(".....\n.....\n.....", "slip = 0.3\nnoise = 0.1\nconsumed = ['a']\nplace = {a = 4, b = 2, '#' = 2}\nlooks = {a = ['gem', 'ruby'], empty = ['empty', 'water']}")
	g := idleGame(w, Pixels)
	batch, _, _ := g.Open(2)
	obs, chance := make([]byte, g.Spec().Size()), rand.New(rand.NewPCG(1, 1))
	for seed := range uint64(30) {
		watched := g.Start(0, seed)
		if err := batch.Reset([]Start{{Slot: 0, Seed: seed + 99}, {Slot: 1, Seed: seed}}); err != nil {
			t.Fatal(err)
		}
		for step := range 20 {
			moves := []Move{{Slot: 0}, {Slot: 1, Action: chance.IntN(actions)}}
			if step%7 == 6 {
				moves[1].Obs = obs
			}
			watched.Step(moves[1].Action)
			want := observation(watched)
			if err := batch.Step(moves); err != nil || moves[1].Obs != nil && !bytes.Equal(obs, want) {
				t.Fatalf("seed %d, step %d: skipping frames changed the episode (%v)", seed, step, err)
			}
		}
	}
}

func TestWildsLayouts(t *testing.T) {
	const episodes = 12_000
	g := idleGame(must(LoadWorld("wilds")), Pixels)
	var lavaAt [49]int // by offset from the agent
	for seed := range uint64(episodes) {
		e := g.Start(0, seed)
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
	g, read := idleGame(testWorld("...\na@b\n.c.", "slip = 0.2"), Coords), map[string]float64{}
	for seed := range uint64(episodes) {
		read[walk(g.Start(0, seed), "d")] += 1.0 / episodes
	}
	for symbol, want := range map[string]float64{"c": 0.8, "a": 0.1, "b": 0.1, "e": 0} {
		if math.Abs(read[symbol]-want) > 0.015 {
			t.Errorf("read %s on %.3f of steps, want %v", symbol, read[symbol], want)
		}
	}
}

func TestCoords(t *testing.T) {
	const o = hot
	fixed := idleGame(testWorld("..a\n.@.", ""), Coords).Start(0, 0)
	if got := observation(fixed); !bytes.Equal(got, []byte{0, o, 0, 0, o}) {
		t.Errorf("fixed layout: %v", got)
	}
	e := idleGame(testWorld(".#@", "wrap = true\nplace = {a = 1}\nconsumed = ['a']"), Coords).Start(0, 0)
	for _, want := range [][]byte{{0, 0, o, o, 0, o, 0, o}, {o, 0, 0, o, o, 0, 0, o}, {o, 0, 0, o, 0, 0, 0, 0}} {
		if got := observation(e); !bytes.Equal(got, want) {
			t.Errorf("after %d steps: got %v, want %v", e.Steps(), got, want)
		}
		e.Step(Right)
	}
	unwrapped := idleGame(testWorld(".#@", "place = {a = 1}"), Coords).Start(0, 0)
	if got := observation(unwrapped); !bytes.Equal(got, []byte{0, 0, o, o, 0, 0, 0, o, 0, o}) {
		t.Errorf("offset -2: %v", got)
	}
}

func TestStepsAllocateNothing(t *testing.T) {
	g := idleGame(must(LoadWorld("wilds")), Pixels)
	batch, _, _ := g.Open(1)
	obs := make([]byte, g.Spec().Size())
	starts, moves := []Start{{Obs: obs}}, []Move{{Obs: obs}}
	if n := testing.AllocsPerRun(10, func() { _, _ = batch.Reset(starts), batch.Step(moves) }); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

// play steps a source's slots in turn, each with a frame if wanted, and resets those that end.
func play(b *testing.B, source Source, slots int, frames bool) {
	batch, _, _ := source.Open(slots)
	defer func() { _ = batch.Close() }()
	moves, starts, chance := make([]Move, slots), []Start{}, stream(0)
	for slot := range moves {
		if moves[slot] = (Move{Slot: slot, Truncated: true}); frames {
			moves[slot].Obs = make([]byte, source.Spec().Size())
		}
	}
	round := func() {
		starts = starts[:0]
		for slot := range moves {
			if moves[slot].Action = chance.below(actions); moves[slot].Terminated || moves[slot].Truncated {
				starts = append(starts, Start{Slot: slot, Seed: chance.next(), Obs: moves[slot].Obs})
			}
		}
		if first, second := batch.Reset(starts), batch.Step(moves); first != nil || second != nil {
			b.Fatal(first, second)
		}
	}
	round()
	for b.Loop() {
		round()
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*slots), "ns/step")
}

func BenchmarkStep(b *testing.B) {
	for _, name := range WorldNames() {
		g := idleGame(must(LoadWorld(name)), Pixels)
		b.Run(name+"/frames", func(b *testing.B) { play(b, g, 32, true) })
		b.Run(name+"/bare", func(b *testing.B) { play(b, g, 32, false) })
	}
}

func BenchmarkReset(b *testing.B) {
	for _, name := range []string{"wilds", "craft"} {
		e := idleGame(must(LoadWorld(name)), Pixels).Start(0, 0)
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				e.reset(0, e.seed+1)
			}
		})
	}
}

func BenchmarkFirstFrame(b *testing.B) {
	for b.Loop() {
		w := must(LoadWorld("wilds"))
		observation(must(NewGame(w, []*automaton.Machine{automaton.Blank(w.Symbols())}, Pixels)).Start(0, 0))
	}
}
