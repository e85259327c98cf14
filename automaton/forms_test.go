package automaton_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/ltlf"
)

// formsOf returns the forms of a formula over four symbols, the last of them empty, with one reward first.
func formsOf(t *testing.T, text, symbols string, first automaton.Reward) []automaton.Form {
	t.Helper()
	forms, err := automaton.Forms(automaton.FormOrder(first), func(reward automaton.Reward) ([]*automaton.Machine, error) {
		formula, err := ltlf.Parse(text, ltlf.Default)
		if err != nil {
			return nil, err
		}
		m, err := ltlf.Machine(formula, strings.Fields(symbols), reward)
		return []*automaton.Machine{m}, err
	})
	if err != nil {
		t.Fatal(err)
	}
	return forms
}

func TestFitFormFindsTheFormFromAnyGuess(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	payments := map[string]func(reward float64, step int) float64{
		"exact":    func(r float64, _ int) float64 { return r },
		"half":     func(r float64, _ int) float64 { return r / 2 },
		"unit":     func(r float64, _ int) float64 { return r / 100 },
		"cost":     func(r float64, _ int) float64 { return float64(float32(r/100 - 0.01)) },
		"MiniGrid": func(r float64, step int) float64 { return r / 100 * (1 - 0.9*float64(step+1)/50) },
		"noise":    func(r float64, _ int) float64 { return r/100 + 0.03*rng.NormFloat64() },
	}
	for _, c := range []struct {
		formula, symbols string
		forms            int
	}{
		{"F(a & F b)", "a b c empty", 2},
		{"F(a & F(b & F a)) & G !c", "a b c empty", 2},
		{"F(a & F b)", "a a+b c empty", 2},
		{"F(a & X F(b & c))", "a b+c c empty", 3},
	} {
		truths := formsOf(t, c.formula, c.symbols, automaton.Progress)
		if len(truths) != c.forms {
			t.Errorf("%s over %s has %d forms, want %d", c.formula, c.symbols, len(truths), c.forms)
		}
		for _, truth := range truths {
			for name, pay := range payments {
				traces := walk(truth.Machines[0], 40, 0.15, rng, pay)
				for _, guess := range truths {
					forms := formsOf(t, c.formula, c.symbols, guess.Reward)
					fit, err := automaton.FitForm(forms, traces)
					if err != nil || fit.Reward != truth.Reward || fit.Undecided != nil {
						t.Errorf("%s over %s, %s, %s from %s: got %s or %v, %v, %v", c.formula, c.symbols, name, truth.Reward, guess.Reward, fit.Reward, fit.Undecided, &fit.Model, err)
					}
				}
			}
		}
	}
}

func TestFitFormWaitsForEvidence(t *testing.T) {
	forms := formsOf(t, "F(a & F b) & G !c", "a b c empty", automaton.Progress)
	idle := automaton.Trace{Signals: make([]automaton.Signal, 200)}
	ending := func(reward float64) automaton.Trace {
		return automaton.Trace{Signals: append(make([]automaton.Signal, 20), automaton.Signal{Reward: reward, Terminated: true})}
	}
	for _, c := range []struct {
		name string
		last automaton.Trace
		want string
	}{
		{"idle", idle, "progress [sparse]"},
		{"a failure", ending(-1), "progress [sparse]"},
		{"a success", ending(0.37), "sparse []"},
		{"a subgoal", automaton.Trace{Signals: []automaton.Signal{{}, {Reward: 0.5}, {}}}, "progress []"},
	} {
		traces := automaton.Telling(append(slices.Repeat([]automaton.Trace{idle}, 500), c.last), 3000)
		fit, err := automaton.FitForm(forms, traces)
		if got := fmt.Sprint(fit.Reward, " ", fit.Undecided); got != c.want || err != nil {
			t.Errorf("%s: got %s, %v; want %s", c.name, got, err, c.want)
		}
	}
}

func TestOneSymbolThatDoesTheWholeTask(t *testing.T) {
	forms := formsOf(t, "F(a & F b)", "a a+b c empty", automaton.Progress)
	whole := automaton.Trace{Signals: []automaton.Signal{{}, {Reward: 1, Terminated: true}}}
	if fit, err := automaton.FitForm(forms, []automaton.Trace{whole}); fit.Reward != automaton.Sparse || err != nil {
		t.Errorf("a success with no subgoal fits as %s, %v", fit.Reward, err)
	}
	subgoal := automaton.Trace{Signals: []automaton.Signal{{}, {Reward: 0.5}, {}}}
	if fit, err := automaton.FitForm(forms, append(slices.Repeat([]automaton.Trace{whole}, 200), subgoal)); fit.Reward != automaton.Progress || err != nil {
		t.Errorf("one subgoal among many such successes fits as %s, %v", fit.Reward, err)
	}
}

func TestFitFormRefusesWhatNoFormGives(t *testing.T) {
	rng, drift := rand.New(rand.NewPCG(2, 2)), 0.0
	forms := formsOf(t, "F(a & F b)", "a b c empty", automaton.Progress)
	traces := walk(forms[0].Machines[0], 60, 0, rng, func(float64, int) float64 {
		drift = 0.95*drift + rng.NormFloat64()
		return drift
	})
	if fit, err := automaton.FitForm(forms, traces); !errors.Is(err, automaton.ErrRewardsUnfit) {
		t.Errorf("a dense reward fits as %s", fit.Reward)
	}
}
