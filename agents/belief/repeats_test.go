package belief

import (
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/nrm/nrm/automaton"
)

// follow returns the belief after reading some things in turn.
func follow(task *Task, readings [][]float64, walk []int) []float64 {
	var r Repeats
	belief, next := make([]float64, task.Machine.States()), make([]float64, task.Machine.States())
	task.Start(belief)
	for _, thing := range walk {
		r.Advance(next, Step{Task: task, Belief: belief, Symbols: readings[thing]}, uint64(thing))
		belief, next = next, belief
	}
	return belief
}

// enumerate sums over every symbol that each of the things could be.
func enumerate(m *automaton.Machine, readings [][]float64, walk []int) []float64 {
	belief, symbols := make([]float64, m.States()), make([]int, len(readings))
	var choose func(thing int, probability float64)
	choose = func(thing int, probability float64) {
		if thing < len(readings) {
			for s, p := range readings[thing] {
				symbols[thing] = s
				choose(thing+1, probability*p)
			}
			return
		}
		q := 0
		for _, thing := range walk {
			q = m.Step(q, symbols[thing])
		}
		belief[q] += probability
	}
	choose(0, 1)
	return belief
}

func randomTask(states int, rng *rand.Rand) *Task {
	m := &automaton.Machine{Table: automaton.Table{Symbols: []string{"a", "b", "empty"}}, Outcomes: make([]automaton.Outcome, states), Rewards: make([]float64, 3*states)}
	for range 3 * states {
		m.Next = append(m.Next, int32(rng.IntN(states)))
	}
	return NewTask(m)
}

func TestOneDoubtfulThingIsReadExactly(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for range 300 {
		task, walk := randomTask(2+rng.IntN(5), rng), make([]int, 12)
		for i := range walk {
			walk[i] = rng.IntN(4)
		}
		readings := [][]float64{{0.3, 0.1, 0.6}, {1, 0, 0}, {0, 1, 0}, {0, 0, 1}}
		if got, want := follow(task, readings, walk), enumerate(task.Machine, readings, walk); !floats.EqualApprox(got, want, 1e-9) {
			t.Fatalf("%v on %v: %v, want %v", task.Machine.Next, walk, got, want)
		}
	}
}

func TestLingeringOnDoubtfulThingsAddsNoBelief(t *testing.T) {
	// The machine counts an a, and then a b.
	task := NewTask(&automaton.Machine{
		Table: automaton.Table{Symbols: []string{"a", "b", "empty"}, Next: []int32{1, 0, 0, 1, 2, 1, 2, 2, 2}}, Rewards: make([]float64, 9), Outcomes: make([]automaton.Outcome, 3),
	})
	readings, walk := [][]float64{{0.3, 0, 0.7}, {0.2, 0.4, 0.4}}, []int{0, 1, 0, 1, 0, 1, 0, 1, 0, 1, 0, 1}
	// No a in either has 0.7 × 0.8. An a in the first and a b in the second have 0.3 × 0.4.
	if got, want := follow(task, readings, walk), []float64{0.56, 0.32, 0.12}; !floats.EqualApprox(got, want, 1e-9) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestThingsThatAreSeenOnceAreIndependent(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 2))
	task, readings, walk := randomTask(5, rng), [][]float64{}, []int{}
	want, next := []float64{1, 0, 0, 0, 0}, make([]float64, 5)
	for thing := range 3 * mostThings {
		p := rng.Float64()
		readings, walk = append(readings, []float64{p / 2, p / 2, 1 - p}), append(walk, thing)
		task.Probabilistic.Step(next, want, readings[thing])
		want, next = next, want
	}
	if got := follow(task, readings, walk); !floats.EqualApprox(got, want, 1e-9) {
		t.Errorf("got %v, want %v", got, want)
	}
}
