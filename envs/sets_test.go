package envs_test

import (
	"errors"
	"image"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/nrm/nrm/automaton"
	. "github.com/nrm/nrm/envs"
	. "github.com/nrm/nrm/envs/internal/envtest"
	"github.com/nrm/nrm/internal/splitmix"
)

// switches is an Env that tells a random subset of its atoms, each held with some probability, and counts its steps.
type switches struct {
	atoms  []string
	share  float64
	asList bool
	steps  *atomic.Int64
	stream splitmix.Stream
}

func (s *switches) Reset(_ int, seed uint64, _ []byte) error {
	s.stream = splitmix.Stream(seed)
	return nil
}

func (s *switches) Step(int, []byte) (Result, error) {
	s.steps.Add(1)
	held := slices.DeleteFunc(slices.Clone(s.atoms), func(string) bool { return s.stream.Float64() >= s.share })
	if s.asList || len(held) == 0 {
		return Result{Atoms: append([]string(nil), held...)}, nil
	}
	return Result{Symbol: held[0]}, nil
}

func TestFindSets(t *testing.T) {
	for _, c := range []struct {
		env       switches
		want      string
		mostSteps int64
	}{
		{switches{atoms: []string{"c", "b", "a"}, share: 0.2, asList: true}, "c b a a+b a+c b+c a+b+c empty", 5100},
		{switches{atoms: []string{"c", "b", "a"}, share: 0.2}, "c b a empty", 70},
		{switches{atoms: []string{"a"}}, "a empty", 510},
	} {
		c.env.steps = new(atomic.Int64)
		env := Must(NewCustom("switches", oneByte(20), c.env.atoms, func() (Env, error) { return new(c.env), nil }))
		if got := strings.Join(Must(env.FindSets(t.Context())).Symbols(), " "); got != c.want || c.env.steps.Load() > c.mostSteps {
			t.Errorf("found %s in %d steps, want %s", got, c.env.steps.Load(), c.want)
		}
	}
	_, err := scriptedEnv([]string{"gem"}, Result{Atoms: []string{"gem", "gen"}}).FindSets(t.Context())
	WantError(t, err, `unknown symbol "gen"`)
}

func TestSetsOutsideTheAlphabet(t *testing.T) {
	const task = "F(a & F b) & G !c"
	listed := []string{"a", "b", "c", "d", "d+b"}
	compile := func(symbols []string) ([]*automaton.Machine, error) { return Machines(task, symbols), nil }
	for _, c := range []struct {
		told       []string
		compile    Compiler
		want, read string
	}{
		{[]string{"b", "d"}, nil, "[0] truncated", "d+b"},
		{[]string{"d", "b", "d"}, nil, "[0] truncated", "d+b"},
		{[]string{"d", "a"}, compile, "[50] truncated", "a"},
		{[]string{"a", "b", "c"}, compile, "[-100] terminated", "c"},
		{[]string{"a", "b"}, compile, "it told the symbol a+b, which is not in the alphabet: list it", ""},
		{[]string{"d", "a"}, nil, "it told the symbol a+d", ""},
	} {
		env := scriptedEnv(listed, Result{Atoms: c.told, Truncated: true}).WithCompiler(c.compile)
		source := Must(env.Source(Machines(task, env.Symbols()), Pixels))
		if got := Story(source); !strings.Contains(got, c.want) {
			t.Errorf("%v: got %s, want %s", c.told, got, c.want)
		}
		if c.read != "" && !source.(Prober).Probe(slices.Index(listed, c.read), 0, []byte{0}) {
			t.Errorf("%v is not read as %s", c.told, c.read)
		}
	}

	// A stored alphabet need not hold what a later search finds.
	env := Must(scriptedEnv(listed, Result{Atoms: []string{"a", "d"}, Truncated: true}).FindSets(t.Context()))
	if got := Story(Must(env.WithCompiler(compile).Source(Machines(task, append(listed, "empty")), Pixels))); got != "[50] truncated" {
		t.Error(got)
	}
}

func TestSetsInAWorldFile(t *testing.T) {
	w := Must(ParseWorld("sets", "grid = '@KXY'\nconsumed = ['key+gem']\n[legend]\nK = 'key'\nX = 'gem+key'\nY = 'key + gem'\n[looks]\ngem = ['ruby']"))
	e := gameOf(w, "F(key & !gem) & F(gem & X gem)").Start(0, 0)
	for range 3 {
		e.Step(Right)
	}
	if got := strings.Join(w.Symbols(), " "); got != "key gem+key empty" || !e.Truth().Success || e.At(2, 0) != 2 || w.Warnings() != nil {
		t.Errorf("symbols %s, %+v, warnings %q", got, e.Truth(), w.Warnings())
	}
	ruby, both, key := testWorld("@a", "looks = {a = ['ruby']}").Icon("a"), w.Icon("key+gem"), w.Icon("key")
	for i := range 16 * 16 {
		if x, y := i%16, i/16; both.RGBAAt(x, y) != []*image.RGBA{ruby, key}[x/8].RGBAAt(x, y) {
			t.Fatalf("pixel %d,%d of the set is not its atom's", x, y)
		}
	}
	if err := w.CheckSymbols([]string{"gem", "key", "empty"}); err != nil {
		t.Error(err)
	}
	WantError(t, w.CheckSymbols([]string{"gems"}), `has no atom "gems" (did you mean "gem"?): its atoms are key, gem`)
}

// Each script is played as told symbols, and as the rewards that those earned.
func TestEnds(t *testing.T) {
	symbols := []string{"a", "b", "c", "empty"}
	for _, c := range []struct {
		task   string
		end    automaton.End
		script string
		last   Result
		want   string
		laps   int
	}{
		{"G(a -> F b) & G !c", automaton.EndHorizon, "a b empty", Result{}, "[0 100 0] success", 0},
		{"G(a -> F b) & G !c", automaton.EndHorizon, "a b a", Result{}, "[0 100 -100] truncated", 0},
		{"F a & G !c", automaton.EndHorizon, "a c", Result{}, "[100 -200] terminated", 0},
		{"F a & G !c", automaton.EndHorizon, "a b", Result{Terminated: true}, "[100 0] success", 0},
		{"F a & G !c", automaton.EndHorizon, "a b", Result{Failed: true}, "[100 0] failed", 0},
		{"F a & G !c", automaton.EndRepeat, "a b a", Result{}, "[100 0 100] success", 2},
		{"F a & G !c", automaton.EndRepeat, "a a c", Result{}, "[100 100 -100] terminated", 2},
		{"F a & G !c", automaton.EndRepeat, "a a", Result{Failed: true}, "[100 100] failed", 2},
		{"F(a & F b)", automaton.EndRepeat, "a b a", Result{}, "[50 50 50] success", 1},
		{"F(a & F b)", automaton.EndRepeat, "b a a", Result{}, "[0 50 0] truncated", 0},
	} {
		m, names := Must(Machines(c.task, symbols)[0].WithEnd(c.end)), strings.Fields(c.script)
		results, q := append(make([]Result, len(names)-1), c.last), 0
		for i, name := range names {
			s := slices.Index(symbols, name)
			results[i].Symbol, results[i].Reward, q = name, m.Reward(q, s), m.Step(q, s)
		}
		for _, told := range [][]string{symbols, nil} {
			source := Must(scriptedEnv(told, results...).Source([]*automaton.Machine{m}, Pixels))
			batch, inspector, _ := source.Open(1)
			err := batch.Reset([]Start{{}})
			for range results {
				if inspector.Truth(0).Success {
					t.Errorf("%s on %s: a success before the end", c.task, c.script)
				}
				err = errors.Join(err, batch.Step([]Move{{}}))
			}
			if got, laps := Story(source), inspector.Truth(0).Laps; err != nil || got != c.want || laps != c.laps {
				t.Errorf("%s to the end %s on %s, telling %v: %s with %d laps, %v", c.task, c.end, c.script, told, got, laps, err)
			}
		}
	}
}
