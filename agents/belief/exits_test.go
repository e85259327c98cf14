package belief

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/ltlf"
	"github.com/nrm/nrm/tasks"
)

func TestALargeMachineKeepsToTheExactBelief(t *testing.T) {
	formula, alphabet := "G !s9", []string{automaton.Empty, "s9"}
	for i := range 9 {
		formula, alphabet = fmt.Sprintf("%s & F s%d", formula, i), append(alphabet, fmt.Sprint("s", i))
	}
	parsed, err := tasks.Parse(formula, ltlf.Default)
	if err != nil {
		t.Fatal(err)
	}
	m, err := parsed.Machine(alphabet, automaton.Distance)
	if err != nil {
		t.Fatal(err)
	}
	task, rng := NewTask(m), rand.New(rand.NewPCG(1, 0))
	got, want := make([]float64, m.States()), make([]float64, m.States())
	task.Start(got)
	task.Start(want)
	for range 100 {
		symbols, next, exact := make([]float64, len(alphabet)), make([]float64, m.States()), make([]float64, m.States())
		for s := range symbols {
			symbols[s] = 0.002 * rng.Float64()
		}
		if symbols[0] = 1; rng.IntN(5) == 0 {
			symbols[2+rng.IntN(9)] = 50
		}
		floats.Scale(1/floats.Sum(symbols), symbols)
		Grounded{}.Advance(next, Step{Task: task, Belief: got, Symbols: symbols})
		task.Probabilistic.Step(exact, want, symbols)
		if got, want = next, exact; task.exits == nil || floats.Distance(got, want, 1) > 1e-5 {
			t.Fatalf("the belief in %d states is off by %g", m.States(), floats.Distance(got, want, 1))
		}
	}
}
