package envs_test

import (
	"math"
	"testing"

	. "github.com/nrm/nrm/envs"
	. "github.com/nrm/nrm/envs/internal/envtest"
)

// The means are of another implementation of LetterWorld, over 1,500 maps, and have a standard error of up to 0.06.
func TestLetterWorldsFewestSteps(t *testing.T) {
	w := Must(LoadWorld("letterworld"))
	for task, want := range map[string]float64{
		"F(a & (!b U c)) & F d":                              6.68,
		"F d & (!f U (d & F b))":                             5.23,
		"F((a | c | j) & F b) & F(c & F d) & F k":            8.27,
		"!a U (b & (!c U (d & (!e U f))))":                   7.80,
		"((a | b | c | d) -> F(e & F(f & F g))) U (h & F i)": 5.40,
	} {
		s := Must(NewGame(w, Machines(task, w.Symbols()), Pixels)).Survey(0, 2000)
		if s.Solvable() != 1 || math.Abs(s.MeanSteps-want) > 0.2 {
			t.Errorf("%s: got %+v, want a mean of %v", task, s, want)
		}
	}
}
