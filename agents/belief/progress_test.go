package belief

import (
	"slices"
	"testing"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/ltlf"
	"github.com/nrm/nrm/tasks"
)

func TestAnAtomHelpsEvenWhereASetWouldDoAllAtOnce(t *testing.T) {
	for _, end := range automaton.Ends {
		task, err := tasks.Parse("F(a & F b) & G !c", ltlf.Default)
		if err != nil {
			t.Fatal(err)
		}
		m, err := task.WithEnd(end).Machine([]string{"a", "b", "a+b", "c", "empty"}, "")
		if err != nil {
			t.Fatal(err)
		}
		helps, harms, fatal, start := make([]float32, 5), make([]float32, 5), make([]float32, 5), make([]float64, m.States())
		start[0] = 1
		p := NewTask(m).Progress
		p.HelpHarm(helps, harms, start)
		p.Fatal(fatal, start, 1)
		if !slices.Equal(helps, []float32{1, 0, 1, 0, 0}) || !slices.Equal(harms, []float32{0, 0, 0, 1, 0}) || !slices.Equal(fatal, harms) {
			t.Errorf("%s: helps %v, harms %v, fatal %v", end, helps, harms, fatal)
		}
	}
}

func TestShapingLeavesTheProgressRewardAsItIs(t *testing.T) {
	task, err := tasks.Parse("F(key & F door)", ltlf.Default)
	if err != nil {
		t.Fatal(err)
	}
	m, err := task.Machine([]string{"key", "door+key", "empty"}, automaton.Progress)
	if err != nil {
		t.Fatal(err)
	}
	p, holding := NewTask(m).Progress, make([]float64, m.States())
	holding[m.Step(0, 0)] = 1
	if p.Shapes() || p.Share(holding) != 0.5 {
		t.Errorf("the potentials are %v, and the key is a share of %v", p.Potentials(), p.Share(holding))
	}
}
