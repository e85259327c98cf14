package aids

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"testing"

	"github.com/nrm/nrm/agents/belief"
	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/ltlf"
	"github.com/nrm/nrm/tasks"
)

// The symbols lie on a line, which the value knows exactly: a harm between here and the goal blocks the way.
func TestPlanPassesByASubgoalThatRuinsTheNext(t *testing.T) {
	const a, b, c, wall, discount = 0, 1, 2, 3, 0.98
	symbols, places := []string{"a", "b", "c", "wall", "empty"}, []float32{a: -2, b: 20, c: 25, wall: 10}
	exemplars := newExemplars(len(symbols), 2, 1)
	for s, place := range places {
		exemplars.add(s, []float32{place})
	}
	value := func(frames [][]float32, goal int32, harms []int32) (values []float64) {
		for _, frame := range frames {
			v := math.Pow(discount, math.Abs(float64(frame[0]-places[goal])))
			if slices.ContainsFunc(harms, func(h int32) bool { return (places[h]-frame[0])*(places[h]-places[goal]) < 0 }) {
				v = 0
			}
			values = append(values, v)
		}
		return values
	}
	for _, c := range []struct {
		formula string
		from    float32
		want    *Subgoal
	}{
		// Going by a takes 2 + 27 steps, and by b 20 + 5: too little to overrule the nearest.
		{"F((a | b) & F c)", 0, nil},
		// From 8 it is 10 + 27 against 12 + 5.
		{"F((a | b) & F c)", 8, &Subgoal{Helps: []int32{b}, Harms: []int32{a}}},
		// After a, the wall is in the way.
		{"(!a & !b) U ((a | b) & (!wall U c))", 0, &Subgoal{Helps: []int32{b}, Harms: []int32{a}}},
		// The way through more states is the shorter: 2 + 5 steps against 20.
		{"F a | F(b & F c)", 18, &Subgoal{Helps: []int32{a, b}}},
		{"F a | F(b & F c)", 0, nil},
	} {
		task, err := tasks.Parse(c.formula, ltlf.Default)
		if err != nil {
			t.Fatal(err)
		}
		m, err := task.Machine(symbols, "")
		if err != nil {
			t.Fatal(err)
		}
		got := newPlan(belief.NewTask(m), exemplars, value, discount).choose(0, []float32{c.from})
		if got != nil && len(got.Harms) == 0 {
			got.Harms = nil
		}
		if !reflect.DeepEqual(got, c.want) {
			t.Errorf("%s from %v: %+v, want %+v", c.formula, c.from, got, c.want)
		}
	}
}

func TestAStallIsAValueThatStopsRising(t *testing.T) {
	var p pursuit
	p.restart()
	for step := range 40 {
		p.note(-1 + 0.01*float32(min(step, 20)))
		if p.stalled() != (step >= 20+12) {
			t.Errorf("step %d: stalled is %v", step, p.stalled())
		}
	}
}

func TestAStalledPolicyIsGivenEachSubgoalInTurn(t *testing.T) {
	// The goal succeeds, lava fails, and mud must be washed off first.
	m := &automaton.Machine{
		Table:    automaton.Table{Symbols: []string{"goal", "mud", "lava", "wash"}, Next: []int32{2, 1, 3, 0, 1, 1, 3, 0, 2, 2, 2, 2, 3, 3, 3, 3}},
		Rewards:  make([]float64, 16),
		Outcomes: []automaton.Outcome{automaton.Running, automaton.Running, automaton.Success, automaton.Failure},
	}
	// Each symbol to avoid costs a tenth.
	value := func(frames [][]float32, _ int32, harms []int32) []float64 {
		return []float64{0.9 - 0.1*float64(len(harms))}
	}
	p := newPlan(belief.NewTask(m), newExemplars(4, 1, 1), value, 0.99)
	var tried []option
	for i, want := range []string{"&{0 [0] [2]}", "&{0 [0] [1 2]}", "&{0 [1] [2]}", "<nil>", "&{0 [0] [2]}"} {
		if got := fmt.Sprint(p.another(0, []float32{0}, &tried)); got != want {
			t.Errorf("subgoal %d is %s, want %s", i, got, want)
		}
	}
}
