package grid

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/ltlf"
	"github.com/nrm/nrm/rscheck"
	"github.com/nrm/nrm/tasks"
)

func problemOf(world automaton.World, symbols []string, reward automaton.Reward, formulas ...string) rscheck.Problem {
	p := rscheck.Problem{World: world}
	for _, formula := range formulas {
		p.Machines = append(p.Machines, must(must(tasks.Parse(formula, ltlf.Default)).Machine(symbols, reward)))
	}
	return p
}

// The counts come from an independent program that lists every layout.
func TestRecordedCountsOverLayouts(t *testing.T) {
	for line := range strings.Lines(string(must(os.ReadFile("testdata/audit-layouts.jsonl")))) {
		var c struct {
			Name, Maps        string
			Formulas, Symbols []string
			Reward            automaton.Reward
			World             struct {
				Grid    []string
				Legend  map[string]string
				Place   map[string]int
				Horizon int
			}
		}
		if err := json.Unmarshal([]byte(line), &c); err != nil {
			t.Fatal(err)
		}
		text := fmt.Sprintf("grid = %q\nhorizon = %d\n", strings.Join(c.World.Grid, "\n"), c.World.Horizon)
		for mark, symbol := range c.World.Legend {
			text += fmt.Sprintf("legend.%s = %q\n", mark, symbol)
		}
		for symbol, copies := range c.World.Place {
			text += fmt.Sprintf("place.%s = %d\n", symbol, copies)
		}
		got, err := rscheck.Count(t.Context(), problemOf(must(Parse(c.Name, text)), c.Symbols, c.Reward, c.Formulas...))
		if err != nil || got.String() != c.Maps {
			t.Errorf("%s: %v maps, error %v; want %s", c.Name, got, err, c.Maps)
		}
	}
}

// everyLayout walks each start and each placement with the code that plays episodes.
func everyLayout(w *World, alphabet []string) *rscheck.Support {
	support, symbolOf := &rscheck.Support{Horizon: w.Horizon()}, w.numbersIn(alphabet)
	numbers := map[string]int32{}
	var number func(l layout) int32
	number = func(l layout) int32 {
		key := string(append([]kind{kind(l.agent)}, l.kinds...))
		n, known := numbers[key]
		if known {
			return n
		}
		n, numbers[key], support.Edges = int32(len(numbers)), int32(len(numbers)), append(support.Edges, nil)
		for action := range actions {
			next := l
			next.kinds = slices.Clone(l.kinds)
			read := next.moveTo(next.target(next.agent, action))
			edge := rscheck.Edge{Symbol: symbolOf[read], To: number(next)}
			support.Edges[n] = append(support.Edges[n], edge)
		}
		return n
	}
	l := w.newLayout()
	copy(l.kinds, w.fixed)
	var place func(left []kind)
	place = func(left []kind) {
		if len(left) == 0 {
			if !w.def.Connected || eachCellInReach(&l) {
				support.Starts = append(support.Starts, number(l))
			}
			return
		}
		for _, cell := range w.free {
			if cell != l.agent && l.kinds[cell] == w.empty() {
				l.kinds[cell] = left[0]
				place(left[1:])
				l.kinds[cell] = w.empty()
			}
		}
	}
	for _, l.agent = range w.starts {
		place(w.placed)
	}
	return support
}

// smallWorld returns a world with few layouts, which may have any of the features that change what can be walked.
func smallWorld(rng *rand.Rand) *World {
	pick := func(options ...string) string { return options[rng.IntN(len(options))] }
	for {
		var grid strings.Builder
		width, bare := 1+rng.IntN(5), rng.IntN(4) == 0
		for range 1 + rng.IntN(min(3, 8/width)) {
			for range width {
				if bare {
					grid.WriteString(".")
				} else {
					grid.WriteString(pick(".", ".", ".", ".", ".", "@", "@", "a", "b", "c", "#") + pick("", "", "", "", "", "", "|"))
				}
			}
			grid.WriteString("\n")
		}
		text := fmt.Sprintf("grid = %q\nlegend = {a = 'a', b = 'b', c = 'c'}\nhorizon = %s\nwrap = %s\nconsumed = [%s]\nplace = {%s}",
			grid.String(), pick("1", "2", "3", "4", "6", "30"), pick("true", "false"), pick("", "", "'a'", "'a', 'b', 'c'"),
			pick("", "a = 1", "a = 2", "a = 1, b = 1", "b = 1, '#' = 1", "'#' = 2", "a = 1, b = 1, c = 1", "a = 2, c = 1"))
		if w, err := Parse("small", text); err == nil {
			return w
		}
	}
}

// unlisted is a world that is taken to have too many layouts to hold.
type unlisted struct{ *World }

type unlistedEpisodes struct{ automaton.Episodes }

func (u unlisted) Episodes() (automaton.Episodes, error) {
	e, err := u.World.Episodes()
	return unlistedEpisodes{e}, err
}

func (unlistedEpisodes) Exact(context.Context) *automaton.Support { return nil }

// connectedWorld is a smallWorld that allows only some of its layouts.
func connectedWorld(rng *rand.Rand) *World {
	for {
		all := smallWorld(rng)
		w := &World{def: all.def}
		if w.def.Connected = true; w.build() == nil && len(everyLayout(w, w.symbols).Starts) < len(everyLayout(all, w.symbols).Starts) {
			return w
		}
	}
}

func TestAuditsMatchEveryLayout(t *testing.T) {
	formulas := []string{
		"F a", "F(a & F b) & G !c", "F(a & X F(a & F b))", "F(a & X a)", "(!b U a) & F b & F c", "F(a & X(b & X(c & X a)))", "F a & F b & F c",
		"F(a & X(b & X empty))", "X X X b", "G(a -> X b) & F a & F c", "F(a & X F(a & X F a))", "F b & F c & G(a -> WX G !a)", "F(c & F(b & F(a & F c)))",
	}
	rng, ctx, symbols := rand.New(rand.NewPCG(5, 5)), t.Context(), []string{"empty", "c", "unseen", "a", "b"}
	draw := func(world automaton.World) rscheck.Problem {
		return problemOf(world, symbols, automaton.Rewards[rng.IntN(3)], formulas[rng.IntN(len(formulas))], formulas[rng.IntN(len(formulas))])
	}
	looser := 0
	for trial := range 520 {
		w := smallWorld(rng)
		if trial >= 400 {
			w = connectedWorld(rng)
		}
		p, target := draw(w), draw(w)
		p.Machines, p.Injective, p.Pins = p.Machines[rng.IntN(2):], trial%7 == 0, []int{3}[:rng.IntN(5)/4]
		listed, listedTarget := p, target
		listed.World, listed.Support = nil, everyLayout(w, symbols)
		listedTarget.World, listedTarget.Support = nil, listed.Support
		want := must(rscheck.Solve(ctx, listed))
		wantBreakage := must(want.Transfer(ctx, listedTarget))
		for _, world := range []automaton.World{w, unlisted{w}} {
			p.World, target.World = world, world
			got := must(rscheck.Solve(ctx, p))
			if !got.Exact() || got.Count().Cmp(want.Count()) != 0 || !slices.Equal(got.Readings(), want.Readings()) {
				t.Fatalf("trial %d, %T %+v: %v to %v maps, want %v", trial, world, w.def.rules, got.AtLeast(), got.Count(), want.Count())
			}
			b := must(got.Transfer(ctx, target))
			if b.AtLeast.Cmp(wantBreakage.Breaking) != 0 || b.Breaking.Cmp(b.AtLeast) != 0 || !slices.Equal(b.Readings, wantBreakage.Readings) {
				t.Fatalf("trial %d, %T %+v: %+v, want %+v", trial, world, w.def.rules, b, wantBreakage)
			}
			image := []int{0, 1, 2, 3, 4}
			image[rng.IntN(5)] = rng.IntN(5)
			refusal, wantRefusal := must(rscheck.Check(ctx, p, image)), must(rscheck.Check(ctx, listed, image))
			if witnessLength(refusal) != witnessLength(wantRefusal) || must(p.Possible(ctx, 0)) != must(listed.Possible(ctx, 0)) {
				t.Fatalf("trial %d, %+v: %v is refused by %+v, want %+v", trial, w.def.rules, image, refusal, wantRefusal)
			}
		}
		e := must(w.Episodes()).(*episodes)
		relaxed, _ := e.Relaxed()
		whole, _ := explore(ctx, e.layouts(), w.Horizon(), maxSupportEdges, func(from partialLayout, step func(kind, partialLayout)) { e.exactSteps(from, anyKind, step) })
		count := func(s *automaton.Support) int {
			listed.Support = s.Renumber(w.numbersIn(symbols))
			return must(rscheck.Count(ctx, listed)).Cmp(want.Count())
		}
		if count(whole) != 0 {
			t.Fatalf("trial %d, %+v: the graph of the listed layouts gives another count", trial, w.def.rules)
		}
		looser -= count(relaxed)
	}
	if looser < 10 {
		t.Errorf("the relaxed support missed a shortcut in only %d worlds, so the test shows little", looser)
	}
}

func witnessLength(r *rscheck.Refusal) int {
	if r == nil || r.Witness == nil {
		return 0
	}
	return len(r.Witness.Trace)
}

// builtinProblems returns each built-in task in its own world, and the paper's tasks in wilds too.
func builtinProblems(reward automaton.Reward) (names []string, problems []func() rscheck.Problem) {
	for _, name := range tasks.Names() {
		task, reward := must(tasks.Parse(name, ltlf.Default)), reward
		if task.Formula == nil {
			reward = ""
		}
		world := task.World
		if world == "" {
			world = "wilds"
		}
		if slices.Contains(builtinNames, world) {
			w := builtin(world)
			machines := problemOf(w, w.Symbols(), reward, name).Machines
			names, problems = append(names, name), append(problems, func() rscheck.Problem {
				w.episodes = new(episodes)
				return rscheck.Problem{Machines: machines, World: w}
			})
		}
	}
	return names, problems
}

func TestBuiltinWorldsAreAuditedExactly(t *testing.T) {
	for _, reward := range automaton.Rewards {
		names, problems := builtinProblems(reward)
		for i, problem := range problems {
			if _, err := rscheck.Count(t.Context(), problem()); err != nil {
				t.Errorf("%s, %s: %v", names[i], reward, err)
			}
		}
	}
}

func BenchmarkAudit(b *testing.B) {
	for _, reward := range automaton.Rewards {
		names, problems := builtinProblems(reward)
		for i, problem := range problems {
			b.Run(names[i]+"-"+string(reward), func(b *testing.B) {
				for b.Loop() {
					must(rscheck.Count(b.Context(), problem()))
				}
			})
		}
	}
}
