package rscheck

import (
	"context"
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/ltlf"
	"github.com/nrm/nrm/tasks"
)

// tb is what tests, benchmarks and properties have in common.
type tb interface {
	Fatal(args ...any)
	Context() context.Context
}

// auditCase is a line of a file in testdata.
type auditCase struct {
	Name, Support, Maps    string
	Formulas, Symbols, Pin []string
	Reward                 automaton.Reward
	Injective              bool
	World                  *gridWorld
}

type gridWorld struct {
	Grid    []string
	Legend  map[string]string
	Horizon int
}

func (w *gridWorld) support(symbols []string) *Support {
	height, width := len(w.Grid), len(w.Grid[0])
	cells := strings.Join(w.Grid, "")
	g := &Support{Edges: make([][]Edge, len(cells)), Starts: []int32{int32(strings.Index(cells, "@"))}, Horizon: w.Horizon}
	for from := range cells {
		for _, move := range [][2]int{{1, 0}, {0, 1}, {-1, 0}, {0, -1}} {
			y, x := from/width+move[0], from%width+move[1]
			to := y*width + x
			if y < 0 || y >= height || x < 0 || x >= width || cells[to] == '#' {
				to = from
			}
			name, ok := w.Legend[cells[to:to+1]]
			if !ok {
				name = automaton.Empty
			}
			g.Edges[from] = append(g.Edges[from], Edge{Symbol: int32(slices.Index(symbols, name)), To: int32(to)})
		}
	}
	return g
}

func (c auditCase) problem(t tb) Problem {
	p := Problem{All: c.Support == "all", Injective: c.Injective}
	for _, formula := range c.Formulas {
		task, err := tasks.Parse(formula, ltlf.Default)
		if err != nil {
			t.Fatal(err)
		}
		m, err := task.Machine(c.Symbols, c.Reward)
		if err != nil {
			t.Fatal(err)
		}
		p.Machines = append(p.Machines, m)
	}
	for _, name := range c.Pin {
		p.Pins = append(p.Pins, slices.Index(c.Symbols, name))
	}
	if c.World != nil {
		p.Support = c.World.support(c.Symbols)
	}
	return p
}

func readCases(t tb, name string) (cases []auditCase) {
	data, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(data)) {
		var c auditCase
		if err := json.Unmarshal([]byte(line), &c); err != nil {
			t.Fatal(err)
		}
		cases = append(cases, c)
	}
	return cases
}

func solveWithout(t tb, p Problem, off rules) *Maps {
	m, err := (&model{rules: off}).with(t.Context(), p)
	if err != nil {
		t.Fatal(err)
	}
	maps, err := m.solve(t.Context(), nil)
	if err != nil {
		t.Fatal(err)
	}
	return maps
}

func (c auditCase) check(t *testing.T) {
	t.Run(c.Name, func(t *testing.T) {
		if got, err := Count(t.Context(), c.problem(t)); err != nil || got.String() != c.Maps {
			t.Errorf("%v maps, error %v; want %s", got, err, c.Maps)
		}
	})
}

// The counts in audit-cases.jsonl and audit-letters.jsonl come from an independent program, and those in audit-scale.jsonl from closed forms.
func TestRecordedCounts(t *testing.T) {
	for _, c := range slices.Concat(readCases(t, "audit-cases.jsonl"), readCases(t, "audit-letters.jsonl"), readCases(t, "audit-scale.jsonl")) {
		c.check(t)
	}
}

var fiveSymbols = []string{"pickaxe", "lava", "door", "gem", "empty"}

func TestBuiltInTasks(t *testing.T) {
	for name, maps := range map[string]string{
		"paper1": "54", "paper2": "24", "paper3": "27", "paper4": "4", "paper5": "8",
		"paper6": "8", "paper7": "4", "paper8": "4", "figure13": "2",
	} {
		c := auditCase{Name: name, Formulas: []string{name}, Symbols: fiveSymbols, Maps: maps}
		c.check(t)
		c.Name, c.Reward, c.Support = name+"-unremovable", automaton.Accept, "all"
		c.check(t)
	}
}
