package automaton

import (
	"encoding/json"
	"reflect"
	"slices"
	"testing"
)

// patrol is F(a & F b) & G !c, but another a is to be answered by another b.
func patrol(t *testing.T, end End) *Machine {
	d := &DFA{Table{[]string{"a", "b", "c"}, []int32{1, 0, 3, 1, 2, 3, 1, 2, 3, 3, 3, 3}}, []bool{false, false, true, false}}
	m, err := NewMachine(d, Distance)
	if err == nil {
		m, err = m.WithEnd(end)
	}
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func TestEnds(t *testing.T) {
	for _, c := range []struct {
		end     End
		rewards []float64
		laps    int
	}{
		{EndAccept, []float64{50, 50}, 0},
		{EndHorizon, []float64{50, 50, 0, -50, 50, -200}, 0},
		{EndRepeat, []float64{50, 50, 0, 50, 50, -100}, 2},
	} {
		m := patrol(t, c.end)
		var stored Machine
		if text, _ := json.Marshal(m); json.Unmarshal(text, &stored) != nil || stored.Check() != nil || !reflect.DeepEqual(&stored, m) {
			t.Errorf("%s: %s does not read back", c.end, text)
		}
		for _, m := range []*Machine{m, m.Minimize(), m.Rename(m.Symbols, []int{0, 1, 2})} {
			var rewards []float64
			var signal Signal
			for q, laps, trace := 0, 0, []int{0, 1, 1, 0, 1, 2}; !signal.Terminated; trace = trace[1:] {
				if m.Lap(q, trace[0]) {
					laps++
				}
				signal, q = m.Signal(q, trace[0])
				if rewards = append(rewards, signal.Reward); signal.Terminated && (laps != c.laps || !slices.Equal(rewards, c.rewards)) {
					t.Errorf("%s: %d laps and rewards %v, want %d and %v", c.end, laps, rewards, c.laps, c.rewards)
				}
			}
		}
		if got := m.StepsToSuccess(); !slices.Equal(got, []int{2, 1, 0, Unreachable}) || !m.Achieves(1, 1) || m.SucceedsOnRepeating(0) {
			t.Errorf("%s: steps to success %v", c.end, got)
		}
	}
	if _, err := patrol(t, "").WithEnd("never"); err == nil {
		t.Error("an unknown end was taken")
	}
}
