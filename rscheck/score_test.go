package rscheck

import (
	"fmt"
	"testing"
)

func TestFiguresByAtomWorkedByHand(t *testing.T) {
	for _, c := range []struct {
		name      string
		symbols   []string
		confusion [][]float64
		want      string
	}{
		{
			"the number of frames of a symbol does not count", []string{"key", "door", "empty"},
			[][]float64{{8, 2, 0}, {0, 1, 0}, {400, 0, 600}},
			"[{key 0.800 0.667} {door 1.000 0.833}]", // 0.8/(0.8+0.4) and 1/(1+0.2)
		},
		{
			// The frames drawn for key are half key and half door+key, and those for door all door+key: 0.5, 1.5 and 1 in all.
			"sets", []string{"key", "door+key", "empty"},
			[][]float64{{5, 5, 0}, {2, 8, 0}, {1, 0, 9}},
			"[{key 1.000 0.952} {door 0.800 0.828}]", // 2/(2+0.1) and 1.2/(1.2+0.25)
		},
		{
			"one atom is never read, and one never met", []string{"a", "b", "c"},
			[][]float64{{0, 1, 0}, {0, 3, 1}, {0, 0, 0}},
			"[{a 0.000 0.000} {b 0.750 0.429}]",
		},
		{
			"a set that is never shown is read with its atoms", []string{"a", "b", "a+b"},
			[][]float64{{0, 0, 1}, {0, 1, 0}, {0, 0, 0}},
			"[{a 1.000 1.000} {b 1.000 0.500}]",
		},
	} {
		got := ""
		for _, atom := range ScoreAtoms(c.symbols, c.confusion) {
			got += fmt.Sprintf(" {%s %.3f %.3f}", atom.Name, atom.Recall, atom.Precision)
		}
		if got = "[" + got[1:] + "]"; got != c.want {
			t.Errorf("%s: got %s, want %s", c.name, got, c.want)
		}
	}
}

func TestTheVerdictHasAFloorAndAMean(t *testing.T) {
	for want, lists := range map[bool][][]AtomScore{
		true:  {{{"a", 0.9, 1}}, {{"a", 0.9, 0.9}, {"b", 1, 1}}},
		false: {{}, {{"a", 0.94, 0.95}}, {{"a", 0.89, 1}, {"b", 1, 1}}, {{"a", 1, 0.89}, {"b", 1, 1}}},
	} {
		for _, atoms := range lists {
			if AtomsGrounded(atoms) != want {
				t.Errorf("%v: want %v", atoms, want)
			}
		}
	}
}

// Each of these has an accuracy, or a task accuracy, of at least 0.95.
func TestAMeanHidesNoAtom(t *testing.T) {
	large := auditCase{Formulas: []string{"F(s0 & F(s1 | s2))"}, Symbols: alphabet(21)}.problem(t)
	for _, c := range []struct {
		name    string
		problem Problem
		change  func(confusion [][]float64)
		want    string
	}{
		{"nothing is misread", large, func([][]float64) {}, Grounded},
		{"two alike atoms are merged", large, func(c [][]float64) { c[1][1], c[1][2] = 0, 20 }, Shortcut},
		{"an atom that matters is lost", large, func(c [][]float64) { c[0][0], c[0][5] = 0, 20 }, Unlearned},
		{"one frame in 20 of everything is read as one atom", large, func(c [][]float64) {
			for s := 1; s < len(c); s++ {
				c[s][s], c[s][0] = 19, 1
			}
		}, Unlearned},
		{"a swap with a weak atom", builtIn(t, "figure13"), func(c [][]float64) {
			c[0], c[3] = c[3], c[0]
			c[2][2], c[2][4] = 17, 3
		}, Unlearned},
	} {
		identity := make([]int, len(c.problem.Symbols()))
		for s := range identity {
			identity[s] = s
		}
		confusion := reading(0, identity...)
		c.change(confusion)
		g, err := Judge(t.Context(), c.problem, confusion)
		if err != nil || g.Verdict != c.want || g.TaskAccuracy < Threshold {
			t.Errorf("%s: got %s at a task accuracy of %v, error %v; want %s", c.name, g.Verdict, g.TaskAccuracy, err, c.want)
		}
	}
}
