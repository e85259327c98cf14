package envs_test

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	. "github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/envs/grid"
	. "github.com/nrm/nrm/envs/internal/envtest"
)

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
		WantError(t, batch.Step([]Move{{}}), "before any reset")
		WantError(t, batch.Reset([]Start{{Slot: 1}}), "no slot 1")
		WantError(t, batch.Reset([]Start{{Task: 1}}), "no task 1")
		WantError(t, batch.Reset([]Start{{Obs: make([]byte, 2)}}), "room for 2 bytes")
		WantError(t, errors.Join(batch.Reset([]Start{{}}), batch.Step([]Move{{Action: 4}})), "no action 4")
	}
}

func TestAlphabets(t *testing.T) {
	w := testWorld("@abc", "")
	e := Must(NewGame(w, Machines("F c", []string{"spare", "empty", "c", "b", "a"}), Pixels)).Start(0, 0)
	var got []int
	for _, action := range []int{Up, Right, Right, Right} {
		e.Step(action)
		got = append(got, e.Truth().Symbol)
	}
	if !slices.Equal(got, []int{1, 4, 3, 2}) || !e.Truth().Success || e.At(1, 0) != 4 {
		t.Errorf("a reordered alphabet reads %v", got)
	}
	_, err := NewGame(w, Machines("F gem", append(w.Symbols(), "gem")), Pixels)
	WantError(t, err, `world test has no symbol "gem": its symbols are a, b, c, empty`)
	_, err = NewGame(w, Machines("F a", []string{"a", "empty"}), Pixels)
	WantError(t, err, `shows the symbol "b", which is not in the alphabet`)
	_, err = NewGame(w, slices.Concat(Machines("F a", w.Symbols()), Machines("F a", []string{"a"})), Pixels)
	WantError(t, err, "different alphabets")
}

func TestEpisodeFollowsFromSeedAndActions(t *testing.T) {
	w := testWorld(".....\n.....\n.....", "slip = 0.3\nnoise = 0.1\nconsumed = ['a']\nplace = {a = 4, b = 2, '#' = 2}\nlooks = {a = ['gem', 'ruby'], empty = ['empty', 'water']}")
	g := idleGame(w, Pixels)
	batch, _, _ := g.Open(2)
	obs, rng := make([]byte, g.Spec().Size()), rand.New(rand.NewPCG(1, 1))
	for seed := range uint64(30) {
		watched := g.Start(0, seed)
		if err := batch.Reset([]Start{{Slot: 0, Seed: seed + 99}, {Slot: 1, Seed: seed}}); err != nil {
			t.Fatal(err)
		}
		for step := range 20 {
			moves := []Move{{Slot: 0}, {Slot: 1, Action: rng.IntN(4)}}
			if step%7 == 6 {
				moves[1].Obs = obs
			}
			watched.Step(moves[1].Action)
			want := observation(g, watched)
			if err := batch.Step(moves); err != nil || moves[1].Obs != nil && !bytes.Equal(obs, want) {
				t.Fatalf("seed %d, step %d: skipping frames changed the episode (%v)", seed, step, err)
			}
		}
	}
}

func TestStepsAllocateNothing(t *testing.T) {
	g := idleGame(Must(LoadWorld("wilds")), Pixels)
	batch, _, _ := g.Open(1)
	obs := make([]byte, g.Spec().Size())
	starts, moves := []Start{{Obs: obs}}, []Move{{Obs: obs}}
	if n := testing.AllocsPerRun(10, func() { _, _ = batch.Reset(starts), batch.Step(moves) }); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

func BenchmarkStep(b *testing.B) {
	for _, name := range []string{"paper", "wilds", "letters", "office", "craft", "shapes"} {
		g := idleGame(Must(LoadWorld(name)), Pixels)
		b.Run(name+"/frames", func(b *testing.B) { Benchmark(b, g, 32, true) })
		b.Run(name+"/bare", func(b *testing.B) { Benchmark(b, g, 32, false) })
	}
}

func BenchmarkFirstFrame(b *testing.B) {
	for b.Loop() {
		g := idleGame(Must(LoadWorld("wilds")), Pixels)
		observation(g, g.Start(0, 0))
	}
}

func TestBuiltinWorlds(t *testing.T) {
	want := map[string]struct {
		symbols string
		spec    Spec
	}{
		"paper":       {"pickaxe lava door gem empty", Spec{Height: 64, Width: 64, Channels: 3, Patch: 16, Actions: 4, Horizon: 50}},
		"wilds":       {"pickaxe lava door gem empty", Spec{Height: 56, Width: 56, Channels: 3, Patch: 8, Actions: 4, Horizon: 75}},
		"letters":     {"a b c d e f g h i j k l empty", Spec{Height: 56, Width: 56, Channels: 3, Patch: 8, Actions: 4, Horizon: 75}},
		"letterworld": {"a b c d e f g h i j k l empty", Spec{Height: 56, Width: 56, Channels: 3, Patch: 8, Actions: 4, Horizon: 75}},
		"digits":      {"zero one two three four five six seven eight nine empty", Spec{Height: 196, Width: 196, Channels: 1, Patch: 28, Actions: 4, Horizon: 75}},
		"office":      {"a b c d mail coffee office plant empty", Spec{Height: 40, Width: 40, Channels: 3, Patch: 8, Actions: 4, Horizon: 1000}},
		"craft":       {"wood grass iron workbench toolshed factory water empty", Spec{Height: 56, Width: 56, Channels: 3, Patch: 8, Actions: 4, Horizon: 200}},
		"shapes":      {"circle square cross empty", Spec{Height: 40, Width: 40, Channels: 3, Patch: 8, Actions: 4, Horizon: 30}},
	}
	if files := Must(os.ReadDir("worlds")); len(files) != len(want) {
		t.Errorf("%d files for the names %v", len(files), WorldNames())
	}
	for name := range want {
		w := Must(LoadWorld(name))
		if symbols, spec := strings.Join(w.Symbols(), " "), Must(w.Spec(Pixels)); symbols != want[name].symbols || !spec.Equal(want[name].spec) || !slices.Contains(WorldNames(), name) {
			t.Errorf("%s: got %s, %+v; want %+v", name, symbols, spec, want[name])
		}
	}
	_, err := LoadWorld("wild")
	WantError(t, err, `did you mean "wilds"?`)
	if got := testWorld("@abc", "view = 'centred'\nwindow = 151").Warnings(); len(got) != 1 || !strings.HasPrefix(got[0], "a frame of 1208×1208 pixels is too large") {
		t.Errorf("got %q", got)
	}
	if names := grid.ActionNames(); fmt.Sprint([]string{names[Down], names[Right], names[Up], names[Left]}) != "[down right up left]" {
		t.Errorf("the actions are %v", names)
	}
}
