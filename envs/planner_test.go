package envs

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/nrm/nrm/ltlf"
	"github.com/nrm/nrm/tasks"
)

func TestKnownFewestSteps(t *testing.T) {
	for world, want := range map[string]map[string]int{
		"paper":  {"paper1": 6, "paper2": 8, "paper3": 6, "paper4": 8, "paper5": 6, "paper6": 6, "paper7": 6, "paper8": 6, "figure13": 9},
		"office": {"office1": 15, "office2": 29, "office3": 29, "office4": 30},
	} {
		for task, steps := range want {
			if got, ok := gameOf(must(LoadWorld(world)), task).Fewest(0, 0); got != steps || !ok {
				t.Errorf("%s: got %d, %v; want %d", task, got, ok, steps)
			}
		}
	}
}

func TestBuiltinTasksSuitTheirWorlds(t *testing.T) {
	for _, name := range tasks.Names() {
		task, home := must(tasks.Parse(name, ltlf.Default)), DefaultWorld
		if task.World != "" {
			home = task.World
		}
		w := must(LoadWorld(home))
		if s := gameOf(w, name).Survey(0, 200); s.Solvable() < 0.99 || s.Undecided > 0 || !slices.Equal(task.Symbols, w.Symbols()) {
			t.Errorf("%s over %v: %+v", name, task.Symbols, s)
		}
	}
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
		g, want := gameOf(w, formula), 0
		everyWalk(g.Start(0, uint64(trial)), nil, func(e *Episode, _ []int) {
			if e.Truth().Success && (want == 0 || e.Steps() < want) {
				want = e.Steps()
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
		s := gameOf(testWorld(c.grid, c.keys), c.task).Survey(0, 1000)
		if got := s.Problem(); !strings.HasSuffix(got, c.want) || (got == "") != (c.want == "") || s.Solvable() < c.solvable-0.05 || s.Solvable() > c.solvable+0.05 {
			t.Errorf("%s in %s: %.2f solvable, %q", c.task, c.grid, s.Solvable(), got)
		}
	}
}

func TestPlannerOwnsUpToItsLimit(t *testing.T) {
	w := must(ParseWorld("orchard", "size = [14, 14]\nhorizon = 500\nconsumed = ['a']\nlegend = {a = 'a'}\nplace = {a = 40}"))
	s := gameOf(w, strings.Repeat("F(a & X ", 30)+"true"+strings.Repeat(")", 30)).Survey(0, 50)
	if s.Undecided != 50 || s.MeanSteps < 30 || !strings.Contains(s.Problem(), "lower bound") {
		t.Errorf("%+v: %s", s, s.Problem())
	}
}

func BenchmarkFewest(b *testing.B) {
	for _, c := range [][2]string{{"wilds", "figure13"}, {"letters", "letters"}, {"craft", "craft4"}, {"shapes", "shapes"}} {
		g, seed := gameOf(must(LoadWorld(c[0])), c[1]), uint64(0)
		b.Run(c[1], func(b *testing.B) {
			for b.Loop() {
				seed++
				g.Fewest(0, seed)
			}
		})
	}
}
