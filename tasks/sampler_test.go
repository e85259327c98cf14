package tasks

import (
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/ltlf"
)

var twelveLetters = strings.Fields("a b c d e f g h i j k l empty")

func sampler(t *testing.T, text string) *Sampler {
	t.Helper()
	s, err := ParseSampler(text)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestSamplersDrawTheirFamilies(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for _, c := range []struct {
		sampler                string
		operator               string
		operators, atomsAtMost int
		atomsAtLeast           int
	}{
		{"order:depth=15,conjuncts=2", "F", 30, 12, 2},
		{"avoid: depth = 3, conjuncts = 2-2", " U ", 6, 12, 12},
		{"global-avoid:depth=3,conjuncts=3", " U ", 9, 10, 10},
	} {
		for range 50 {
			task := sampler(t, c.sampler).Draw(twelveLetters, rng)
			if n := len(task.Atoms()); strings.Count(task.Name, c.operator) != c.operators || n < c.atomsAtLeast || n > c.atomsAtMost {
				t.Fatalf("%s drew %s", c.sampler, task.Name)
			}
		}
	}
	either := 0
	for range 2000 {
		either += strings.Count(sampler(t, "order:depth=1,conjuncts=1").Draw(twelveLetters, rng).Name, "|")
	}
	if either < 440 || either > 560 {
		t.Errorf("%d terms of 2,000 were either of two atoms, and a quarter should be", either)
	}
}

func TestMixedTasksCanBeDoneInAnyAlphabet(t *testing.T) {
	for _, alphabet := range []string{"a empty", "a b empty", "a b a+b c+d empty", strings.Join(twelveLetters, " ")} {
		symbols, rng := strings.Fields(alphabet), rand.New(rand.NewPCG(2, 2))
		for range 200 {
			task := sampler(t, "mixed").Draw(symbols, rng)
			again, err := Parse(task.Name, ltlf.Default)
			if err != nil {
				t.Fatal(err)
			}
			m, err := again.Machine(symbols, "")
			if err != nil || m.StepsToSuccess()[0] < 1 || m.SucceedsOnRepeating(len(symbols)-1) {
				t.Fatalf("%s over %s: %v", task.Name, alphabet, err)
			}
		}
	}
}

// A policy that has never met the second kind of task walks into a+b when it is asked for F a & G !b.
func TestASetThatHoldsAGoalMaySucceedOrFailInMixedTasks(t *testing.T) {
	symbols, rng := strings.Fields("a b a+b empty"), rand.New(rand.NewPCG(3, 3))
	outcomes := map[automaton.Outcome]int{}
	for range 300 {
		m, err := sampler(t, "mixed:depth=1").Draw(symbols, rng).Machine(symbols, automaton.Sparse)
		if err != nil {
			t.Fatal(err)
		}
		after := func(symbol string) automaton.Outcome { return m.Outcomes[m.Step(0, slices.Index(m.Symbols, symbol))] }
		if after("a") == automaton.Success && after("b") == automaton.Failure {
			outcomes[after("a+b")]++
		}
	}
	if outcomes[automaton.Success] < 5 || outcomes[automaton.Failure] < 5 {
		t.Errorf("where a succeeds and b fails, the outcomes of a+b are %v", outcomes)
	}
}

func TestBadSamplersAreRefused(t *testing.T) {
	for text, want := range map[string]string{
		"mixd": `did you mean "mixed"`, "order:deep=2": "depth", "order:depth=0": "from 1 to 64", "order:depth=3-1": "range",
		"order:depth": "must be a number", "order:depth=1,depth=2": "twice", "order:conjuncts=99999999999999999999": "from 1 to 64",
	} {
		if _, err := ParseSampler(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", text, err)
		}
	}
	wantError(t, "avoid", sampler(t, "avoid").Check(twelveLetters[1:]), "needs 12 atoms")
	wantError(t, "avoid", sampler(t, "avoid").Check(twelveLetters[7:]), "as in avoid:depth=2,conjuncts=1")
	wantError(t, "order", sampler(t, "order").Check(twelveLetters[10:]), "use the sampler mixed")
}

func TestExamplesThatAreTooLargeWholeAreRefused(t *testing.T) {
	// The last has 2^20 states by the product of its conjuncts, but few of them differ.
	for text, refused := range map[string]bool{"order": false, "order:conjuncts=12": true, "order:depth=1,conjuncts=20": false} {
		err := CheckWhole(must(sampler(t, text).Examples(twelveLetters, 0)), twelveLetters)
		if errors.Is(err, automaton.ErrLimit) != refused {
			t.Errorf("%s: %v", text, err)
		}
	}
}

func FuzzParseSampler(f *testing.F) {
	f.Add("order:depth=1-5,conjuncts=12")
	f.Fuzz(func(t *testing.T, text string) {
		if s, err := ParseSampler(text); err == nil && s.Check(twelveLetters) == nil && s.Draw(twelveLetters, rand.New(rand.NewPCG(0, 0))).Formula == nil {
			t.Error("no formula")
		}
	})
}

func TestAFactoredTaskEndsWhereItsFormulaSays(t *testing.T) {
	rng, factored := rand.New(rand.NewPCG(3, 3)), 0
	for range 40 {
		avoid := sampler(t, "avoid:depth=1,conjuncts=1").Draw(twelveLetters, rng).Formula
		formula := apply(ltlf.And, sampler(t, "order:depth=1-3,conjuncts=12").Draw(twelveLetters, rng).Formula, avoid)
		m, err := (&Task{Formula: formula}).Factored(twelveLetters, "")
		if err != nil || m.Check() != nil || m.States() > 13*partStates {
			t.Fatal(err, m.Check())
		}
		if m.Starts == nil {
			continue
		}
		factored++
		var trace [][]string
		states, total := slices.Clone(m.Starts), 0.0
		for outcome := automaton.Running; outcome == automaton.Running; {
			s, reward := rng.IntN(len(twelveLetters)), 0.0
			reward, outcome = m.StepParts(states, s)
			trace, total = append(trace, automaton.Atoms(twelveLetters[s])), total+reward
			// Only the avoided atom can fail it, and then no goal would save it.
			saved := avoid.Holds(append(slices.Clone(trace), avoid.Atoms()[1:]))
			if formula.Holds(trace) != (outcome == automaton.Success) || saved == (outcome == automaton.Failure) || outcome == automaton.Success && total < 99.99 {
				t.Fatalf("%s on %v: %v, having paid %v", formula, trace, outcome, total)
			}
		}
	}
	if factored < 20 {
		t.Errorf("only %d tasks were factored", factored)
	}
}
