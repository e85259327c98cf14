package tasks

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/ltlf"
)

func TestTheLapOfARecurringFormula(t *testing.T) {
	for text, want := range map[string]string{
		"G F a & G F b & G !c":    "F a & F b & G !c",
		"GF(e & (!a U f))":        "F(e & (!a U f))",
		"G(F a & F b & !c)":       "F a & F b & G !c",
		"(G F a | G F b) & G(!c)": "(F a | F b) & G !c",
		"G F a & G(b -> F c)":     "F a & G(b -> F c)",
		"F a & G !c":              "<nil>",
		"G(a -> F b)":             "<nil>",
		"!G F a":                  "<nil>",
		"G(F a | b) & G(!c & !d)": "<nil>",
	} {
		task, err := Parse(text, ltlf.Default)
		if err != nil {
			t.Fatal(err)
		}
		if got := fmt.Sprint(task.Lap()); got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}

func TestARecurringTaskCountsLapsUntilItsSafetyPartFails(t *testing.T) {
	symbols := []string{"a", "b", "c", "empty"}
	task, err := Parse("G F a & G F b & G !c", ltlf.Default)
	if err != nil {
		t.Fatal(err)
	}
	m, err := task.WithEnd(automaton.EndRepeat).Machine(symbols, "")
	if err != nil {
		t.Fatal(err)
	}
	state, events := 0, ""
	for name := range strings.FieldsSeq("a a empty b b a a c") {
		symbol, event := slices.Index(symbols, name), "."
		if m.Lap(state, symbol) {
			event = "L"
		}
		state = m.Step(state, symbol)
		if m.Terminal(state) {
			event = "X"
		}
		events += event
	}
	if events != "...L.L.X" {
		t.Errorf("got %s", events)
	}
}
