package tasks_test

import (
	"strings"
	"testing"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/ltlf"
	"github.com/nrm/nrm/tasks"
)

func TestFurtherSetsAndIgnoredAtoms(t *testing.T) {
	for _, c := range []struct{ task, symbols, further, ignored string }{
		{"F a & G !b", "a b c empty", "", "c"},
		{"F(a & F b)", "a b c empty", "a+b", "c"},
		{"F(a & F b)", "a b a+b a+b+c empty", "", "c"},
		{"F(a & F(b & F c))", "a b c b+c empty", "a+b a+c a+b+c", ""},
		{"F(a & b & c)", "a b c a+b+c empty", "", ""},
	} {
		task, err := tasks.Parse(c.task, ltlf.Default)
		if err != nil {
			t.Fatal(err)
		}
		symbols := strings.Fields(c.symbols)
		further, err := tasks.FurtherSets(symbols, automaton.Progress, task)
		if got := strings.Join(further, " "); err != nil || got != c.further {
			t.Errorf("%s over %s needs %q, want %q (%v)", c.task, c.symbols, got, c.further, err)
		}
		machine, err := task.Machine(symbols, "")
		if err != nil {
			t.Fatal(err)
		}
		if got := strings.Join(automaton.IgnoredAtoms([]*automaton.Machine{machine}), " "); got != c.ignored {
			t.Errorf("%s over %s ignores %q, want %q", c.task, c.symbols, got, c.ignored)
		}
	}
}
