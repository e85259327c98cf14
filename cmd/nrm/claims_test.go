package main

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/ltlf"
	"github.com/nrm/nrm/tasks"
)

// TestWhichBenchmarkFormulasTheSamplerCanDraw holds docs/benchmarks.md to its word. The formula that it marks must be
// equivalent to one that is really drawn. Each of the others must lack a trait that all drawn tasks have.
func TestWhichBenchmarkFormulasTheSamplerCanDraw(t *testing.T) {
	t.Parallel()
	page := readPage(t, "../../docs/benchmarks.md")
	drawnAs := regexp.MustCompile("marked †, as\\s+`(.*?)`").FindStringSubmatch(page)
	if drawnAs == nil {
		t.Fatal("the page does not say how the sampler draws the marked formula")
	}
	sampler, err := tasks.ParseSampler("mixed")
	if err != nil {
		t.Fatal(err)
	}
	for _, world := range []string{"letterworld", "flatworld"} {
		env, err := envs.Load(t.Context(), world)
		if err != nil {
			t.Fatal(err)
		}
		symbols, rng := env.Symbols(), rand.New(rand.NewPCG(0, 0))
		for range 2000 {
			task := sampler.Draw(symbols, rng)
			if lacked := lackedTrait(t, task.Formula, symbols); lacked != "" {
				t.Fatalf("the sampler drew %s, so it is untrue that %s", task.Name, lacked)
			}
		}

		_, table, _ := strings.Cut(page, "| In `"+world+"` |")
		table, _, _ = strings.Cut(table, "\n\n")
		rows := regexp.MustCompile("(?m)^\\| `(.*?)`( †)? \\|").FindAllStringSubmatch(table, -1)
		if len(rows) != 5 {
			t.Fatalf("the table of %s has %d formulas, and the README says five", world, len(rows))
		}
		for _, row := range rows {
			formula, marked := parseFormula(t, strings.ReplaceAll(row[1], `\|`, "|")), row[2] != ""
			if !marked {
				if lackedTrait(t, formula, symbols) == "" {
					t.Errorf("nothing shows that the sampler cannot draw %s", formula)
				}
				continue
			}
			drawn := parseFormula(t, drawnAs[1])
			trace, err := ltlf.Separate(formula, drawn, symbols, false)
			if trace != nil || err != nil {
				t.Errorf("%s differs from %s on %v: %v", formula, drawn, trace, err)
			}
			if !draws(sampler, symbols, drawn) {
				t.Errorf("the sampler never drew %s", drawn)
			}
		}
	}
}

func parseFormula(t *testing.T, text string) *ltlf.Formula {
	t.Helper()
	f, err := ltlf.Parse(text, ltlf.Default)
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func draws(sampler *tasks.Sampler, symbols []string, f *ltlf.Formula) bool {
	const tries = 2_000_000 // A task of two single goals has a chance of about 1 in 100,000.
	name, rng := f.String(), rand.New(rand.NewPCG(0, 0))
	for range tries {
		if sampler.Draw(symbols, rng).Name == name {
			return true
		}
	}
	return false
}

// lackedTrait returns a trait of all the mixed sampler's tasks that a formula lacks, or "".
// The traits are of the minimal automaton, so equivalent formulas have the same.
func lackedTrait(t *testing.T, f *ltlf.Formula, symbols []string) string {
	t.Helper()
	m, err := ltlf.Machine(f, symbols, automaton.Sparse)
	if err != nil {
		t.Fatal(err)
	}
	toSuccess := m.StepsToSuccess()
	running := 0
	for _, steps := range toSuccess {
		if steps > 0 && steps != automaton.Unreachable {
			running++
		}
	}
	fails := func(q, s int) bool { return toSuccess[m.Step(q, s)] == automaton.Unreachable }
	isSet := func(s int) bool { return len(automaton.Atoms(symbols[s])) > 1 }
	var goals, hazards []int
	for s := range symbols {
		if fails(0, s) {
			hazards = append(hazards, s)
		} else if m.Step(0, s) != 0 {
			goals = append(goals, s)
		}
	}
	stillHazard := func(s int) bool {
		return !isSet(s) && slices.ContainsFunc(goals, func(goal int) bool { return fails(m.Step(0, goal), s) })
	}
	switch {
	case toSuccess[0] > 2:
		return "each task can be done in two steps"
	case running > 3 || toSuccess[0] == 1 && running > 1:
		return "an episode goes on in one state of a task with one subgoal, and in at most three of a task with two"
	case toSuccess[0] == 2 && hazards == nil && !slices.ContainsFunc(goals, isSet):
		return "the first of two subgoals avoids something, unless that is a set which also reaches it"
	case slices.ContainsFunc(hazards, stillHazard):
		return "two subgoals avoid different atoms"
	}
	return ""
}
