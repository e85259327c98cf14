package grid

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/ltlf"
	"github.com/nrm/nrm/tasks"
)

func TestKnownFewestSteps(t *testing.T) {
	for world, want := range map[string]map[string]int{
		"paper":  {"paper1": 6, "paper2": 8, "paper3": 6, "paper4": 8, "paper5": 6, "paper6": 6, "paper7": 6, "paper8": 6, "figure13": 9},
		"office": {"office1": 15, "office2": 29, "office3": 29, "office4": 30},
	} {
		for task, steps := range want {
			if got, ok := plannerOf(builtin(world), task).Fewest(0, 0); got != steps || !ok {
				t.Errorf("%s: got %d, %v; want %d", task, got, ok, steps)
			}
		}
	}
}

func TestBuiltinTasksSuitTheirWorlds(t *testing.T) {
	for _, name := range tasks.Names() {
		task, home := must(tasks.Parse(name, ltlf.Default)), "wilds"
		if task.World != "" {
			home = task.World
		}
		if !slices.Contains(builtinNames, home) {
			continue
		}
		w := builtin(home)
		if s := must(plannerOf(w, name).Survey(t.Context(), 0, 200)); s.Solvable() < 0.99 || s.Undecided > 0 || !slices.Equal(task.Symbols, w.Symbols()) {
			t.Errorf("%s over %v: %+v", name, task.Symbols, s)
		}
	}
}

// judge returns the step at which a trace of the whole horizon first does its task, and whether its episode is a success.
// The machine ends at acceptance, so the other ends are worked out here.
func judge(m *automaton.Machine, end automaton.End, trace []int) (first int, success bool) {
	q := 0
	for i, symbol := range trace {
		q = m.Step(q, symbol)
		if m.Outcomes[q] == automaton.Failure {
			return first, false
		}
		if m.Outcomes[q] != automaton.Success {
			continue
		}
		if first = cmp.Or(first, i+1); end == automaton.EndAccept {
			break
		} else if end == automaton.EndRepeat {
			q = 0
		}
	}
	return first, first > 0 && (end != automaton.EndHorizon || m.Outcomes[q] == automaton.Success)
}

func TestFewestMatchesBruteForce(t *testing.T) {
	formulas := []string{
		"F a", "F(a & F b) & G !c", "F(a & X F(a & F b))", "F(a & X a)", "(!b U a) & F b & F c", "F(a & X(empty & X empty))",
		"F(a & X(b & X empty))", "X X X b", "G(a -> X b) & F a & F c", "F(a & X F(a & X F a))", "F b & F c & G(a -> WX G !a)",
		"G !a", "F a & G(a -> WX b)", "F a & G(empty -> WX !empty) & G(a -> WX !a)", "F(a & WX false)", "F a & X X WX false", "G(a -> F b) & F c & G(b -> WX G !b)",
	}
	rng, solvable := rand.New(rand.NewPCG(3, 3)), 0
	trials := 900
	if testing.Short() {
		trials = 60
	}
	for trial := range trials {
		w, formula := randomWorld(rng, trial%2 == 0), formulas[trial%len(formulas)]
		m, end := machinesOf(formula, w.symbols)[0], automaton.Ends[trial%3]
		want, succeeds := w.Horizon(), false
		everyWalk(w.NewWalk(uint64(trial)), nil, func(_ *Walk, trace []int) {
			if first, success := judge(m, end, trace); len(trace) == w.Horizon() && first > 0 {
				want, succeeds = min(want, first), succeeds || success
			}
		})
		p := NewPlanner(w, []*automaton.Machine{must(m.WithEnd(end))}, w.numbersIn(w.symbols))
		got, ok := p.Fewest(0, uint64(trial))
		if unsure := p.plan(0, uint64(trial)).bound && w.def.Consumed != nil; ok != succeeds && (succeeds || !unsure) || ok && got != want {
			t.Fatalf("%s to the end %s in\n%+v: got %d, %v; want %d, %v", formula, end, w.def.rules, got, ok, want, succeeds)
		}
		if !succeeds {
			want = 0
		}
		solvable += min(want, 1)
	}
	if solvable < trials/5 || solvable > trials*4/5 {
		t.Errorf("%d of %d trials are solvable: too lopsided a test", solvable, trials)
	}
}

func TestSurveyNamesTheCause(t *testing.T) {
	for _, c := range []struct {
		grid, keys, task, want string
		solvable               float64
	}{
		{"@ab", "", "F b", "", 1},
		{"@ab", "", "F b & G !a", "no walk from the start does the task", 0},
		{"@a#b", "", "F a & F b", "no walk from the start does the task; the agent cannot reach b", 0},
		{"@a", "consumed = ['a']", "F(a & X F a)", "no walk from the start does the task", 0},
		{"@..a", "horizon = 2", "F a", "the task takes 3 steps, and the horizon is 2", 0},
		{"@....", "horizon = 3\nplace = {a = 1}", "F a", "%), the task takes up to 4 steps, and the horizon is 3", 0.75},
		{"@..", "place = {a = 1, b = 1}", "F a & G !b", "%), no walk from the start does the task", 0.5},
	} {
		s := must(plannerOf(testWorld(c.grid, c.keys), c.task).Survey(t.Context(), 0, 1000))
		if got := s.Problem(); !strings.HasSuffix(got, c.want) || (got == "") != (c.want == "") || s.Solvable() < c.solvable-0.05 || s.Solvable() > c.solvable+0.05 {
			t.Errorf("%s in %s: %.2f solvable, %q", c.task, c.grid, s.Solvable(), got)
		}
	}
}

func TestPlannerOwnsUpToItsLimit(t *testing.T) {
	w := must(Parse("orchard", "size = [14, 14]\nhorizon = 500\nconsumed = ['a']\nlegend = {a = 'a'}\nplace = {a = 40}"))
	s := must(plannerOf(w, strings.Repeat("F(a & X ", 30)+"true"+strings.Repeat(")", 30)).Survey(t.Context(), 0, 50))
	if s.Undecided != 50 || s.MeanSteps < 30 || !strings.Contains(s.Problem(), "lower bound") {
		t.Errorf("%+v: %s", s, s.Problem())
	}
}

func TestSurveyOfALargeWorldIsBoundedAndStops(t *testing.T) {
	p := plannerOf(must(Parse("large", "size = [512, 512]\nlegend = {a = 'a'}\nplace = {a = 1}")), "F a")
	if s := must(p.Survey(t.Context(), 0, 1000)); s.Layouts != 128 {
		t.Errorf("planned %d layouts", s.Layouts)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := p.Survey(ctx, 0, 1000)
	wantError(t, err, "canceled")
}

func BenchmarkFewest(b *testing.B) {
	for _, c := range [][2]string{{"wilds", "figure13"}, {"letters", "letters"}, {"craft", "craft4"}, {"shapes", "shapes"}} {
		g, seed := plannerOf(builtin(c[0]), c[1]), uint64(0)
		b.Run(c[1], func(b *testing.B) {
			for b.Loop() {
				seed++
				g.Fewest(0, seed)
			}
		})
	}
}
