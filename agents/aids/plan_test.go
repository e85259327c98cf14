package aids

import (
	"math"
	"reflect"
	"slices"
	"testing"

	"github.com/nrm/nrm/agents/belief"
	"github.com/nrm/nrm/ltlf"
	"github.com/nrm/nrm/tasks"
)

// The symbols lie on a line, which the value knows exactly: a harm between here and the goal blocks the way.
func TestPlanPassesByASubgoalThatRuinsTheNext(t *testing.T) {
	const a, b, c, wall, discount = 0, 1, 2, 3, 0.98
	symbols, places := []string{"a", "b", "c", "wall", "empty"}, []float32{a: -2, b: 20, c: 25, wall: 10}
	exemplars := NewExemplars(len(symbols), 2, 1)
	for s, place := range places {
		exemplars.Add(s, []float32{place})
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
		got := NewPlan(m, NewProgress(belief.NewTask(m)), exemplars, value, discount).Choose(0, []float32{c.from})
		if got != nil && len(got.Harms) == 0 {
			got.Harms = nil
		}
		if !reflect.DeepEqual(got, c.want) {
			t.Errorf("%s from %v: %+v, want %+v", c.formula, c.from, got, c.want)
		}
	}
}
