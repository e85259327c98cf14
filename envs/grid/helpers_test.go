package grid

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/internal/textfile"
	"github.com/nrm/nrm/ltlf"
	"github.com/nrm/nrm/tasks"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got error %v, want one with %q", err, want)
	}
}

// testWorld returns the world of a grid over the symbols a, b and c, with more keys before the legend.
func testWorld(grid, keys string) *World {
	return must(Parse("test", fmt.Sprintf("grid = '''\n%s\n'''\n%s\n[legend]\na = 'a'\nb = 'b'\nc = 'c'", grid, keys)))
}

func machinesOf(task string, symbols []string) []*automaton.Machine {
	return []*automaton.Machine{must(must(tasks.Parse(task, ltlf.Default)).Machine(symbols, ""))}
}

var builtinNames = []string{"paper", "wilds", "letters", "office", "craft", "shapes"}

func builtinPath(name string) string { return "../worlds/" + name + ".toml" }

func builtin(name string) *World { return must(Parse(name, must(textfile.Read(builtinPath(name))))) }

// numbersIn returns the number in an alphabet of each of the world's symbols.
func (w *World) numbersIn(alphabet []string) (numbers []int32) {
	for _, symbol := range w.symbols {
		numbers = append(numbers, int32(slices.Index(alphabet, symbol)))
	}
	return numbers
}

func plannerOf(w *World, task string) *Planner {
	return NewPlanner(w, machinesOf(task, w.symbols), w.numbersIn(w.symbols))
}

func observation(e *Walk) []byte {
	width, height, _ := e.layout.View()
	obs := make([]byte, width*height*e.layout.Cell()*e.layout.Cell()*rgb)
	e.Frame(obs)
	return obs
}

// walk takes moves written as d, r, u and l, and returns the first letter of each symbol read.
func walk(e *Walk, moves string) (read string) {
	for _, move := range moves {
		read += e.layout.symbols[e.Step(strings.IndexRune("drul", move))][:1]
	}
	return read
}

// randomWorld returns a small world with solid and thin walls, and perhaps wrapping, consumed items and placed ones.
func randomWorld(rng *rand.Rand, placed bool) *World {
	pick := func(options ...string) string { return options[rng.IntN(len(options))] }
	width, height := 2+rng.IntN(3), 2+rng.IntN(2)
	var grid strings.Builder
	for y := range height {
		for x := range width {
			switch {
			case x+y == 0:
				grid.WriteString("@")
			case x == 1 && placed:
				grid.WriteString(".")
			default:
				grid.WriteString(pick(".", ".", "a", "a", "b", "c", "#"))
			}
			grid.WriteString(pick(" ", " ", " ", " ", " ", "|"))
		}
		grid.WriteString("\n")
		for range width {
			grid.WriteString(pick("  ", "  ", "  ", "  ", "- "))
		}
		grid.WriteString("\n")
	}
	keys := "horizon = 6\n" + pick("", "wrap = true\n") + pick("", "consumed = ['a']\n", "consumed = ['a', 'b', 'c']\n")
	if placed {
		keys += pick("place = {a = 1}", "place = {b = 1, '#' = 1}", "place = {a = 1, c = 1}", "place = {a = 2}")
	}
	return testWorld(grid.String(), keys)
}

// everyWalk calls visit after each step of each sequence of actions within the horizon, played on copies of the walk.
func everyWalk(e *Walk, trace []int, visit func(e *Walk, trace []int)) {
	for action := range actions {
		next := *e
		next.layout.kinds = slices.Clone(e.layout.kinds)
		longer := append(trace, next.Step(action))
		if visit(&next, longer); next.steps < e.layout.Horizon() {
			everyWalk(&next, longer, visit)
		}
	}
}
