package envs

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/nrm/nrm/automaton"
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
	return must(ParseWorld("test", fmt.Sprintf("grid = '''\n%s\n'''\n%s\n[legend]\na = 'a'\nb = 'b'\nc = 'c'", grid, keys)))
}

func machinesOf(task string, symbols []string) []*automaton.Machine {
	return []*automaton.Machine{must(must(tasks.Parse(task, ltlf.Default)).Machine(symbols, ""))}
}

func gameOf(w *World, task string) *Game {
	return must(NewGame(w, machinesOf(task, w.Symbols()), Pixels))
}

// idleGame returns a game whose episodes run to the horizon.
func idleGame(w *World, obs Observation) *Game {
	return must(NewGame(w, []*automaton.Machine{automaton.Blank(w.Symbols())}, obs))
}

func observation(e *Episode) []byte {
	obs := make([]byte, e.game.spec.Size())
	e.Observe(obs)
	return obs
}

// walk takes moves written as d, r, u and l, and returns the first letter of each symbol read.
func walk(e *Episode, moves string) (read string) {
	for _, move := range moves {
		e.Step(strings.IndexRune("drul", move))
		read += e.machine.Symbols[e.Truth().Symbol][:1]
	}
	return read
}

// randomWorld returns a small world with solid and thin walls, and perhaps wrapping, consumed items and placed ones.
func randomWorld(chance *rand.Rand, placed bool) *World {
	pick := func(options ...string) string { return options[chance.IntN(len(options))] }
	width, height := 2+chance.IntN(3), 2+chance.IntN(2)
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

// everyWalk calls visit after each step of each sequence of actions, played on copies of the episode.
func everyWalk(e *Episode, trace []int, visit func(e *Episode, trace []int)) {
	for action := range actions {
		next := *e
		next.layout.kinds = append([]kind(nil), e.layout.kinds...)
		next.Step(action)
		longer := append(trace, next.Truth().Symbol)
		if visit(&next, longer); !next.Ended() {
			everyWalk(&next, longer, visit)
		}
	}
}
