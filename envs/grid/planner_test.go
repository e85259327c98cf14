package grid

import (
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

// stepsToSuccess returns the step at which a whole trace first does its task, or 0 if its episode is no success.
func stepsToSuccess(m *automaton.Machine, trace []int) int {
	q := 0
	for i, symbol := range trace {
		if q = m.Step(q, symbol); m.Outcomes[q] == automaton.Success {
			return i + 1
		}
	}
	return 0
}

func TestFewestMatchesBruteForce(t *testing.T) {
	formulas := []string{
		"F a", "F(a & F b) & G !c", "F(a & X F(a & F b))", "F(a & X a)", "(!b U a) & F b & F c", "F(a & X(empty & X empty))",
		"F(a & X(b & X empty))", "X X X b", "G(a -> X b) & F a & F c", "F(a & X F(a & X F a))", "F b & F c & G(a -> WX G !a)",
	}
	chance, solvable := rand.New(rand.NewPCG(3, 3)), 0
	trials := 600
	if testing.Short() {
		trials = 60
	}
	for trial := range trials {
		w, formula := randomWorld(chance, trial%2 == 0), formulas[trial%len(formulas)]
		g, want := plannerOf(w, formula), 0
		everyWalk(w.NewWalk(uint64(trial)), nil, func(_ *Walk, trace []int) {
			if steps := stepsToSuccess(g.machines[0], trace); len(trace) == w.Horizon() && steps > 0 && (want == 0 || steps < want) {
				want = steps
			}
		})
		if got, ok := g.Fewest(0, uint64(trial)); got != want || ok != (want > 0) {
			t.Fatalf("%s in\n%+v: got %d, %v; want %d", formula, w.def.rules, got, ok, want)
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
