package rscheck

import (
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/nrm/nrm/automaton"
)

// bruteChecked reports whether a machine checks s against another symbol in a state of the context machine. It tries
// every trace by the definition, with a flag for whether the one misreading has been made, and shares no code with the table.
func bruteChecked(p Problem, context, m *automaton.Machine, state, s, as int) (met, checked bool) {
	type point struct {
		node, c, q, r int
		misread       bool
	}
	graph, seen := newTester(p).graph, map[point]bool{}
	var layer []point
	for _, node := range graph.Starts {
		layer = append(layer, point{node: int(node)})
	}
	for depth := 0; len(layer) > 0 && (graph.Horizon == 0 || depth < graph.Horizon); depth++ {
		var next []point
		for _, at := range layer {
			for _, edge := range graph.Edges[at.node] {
				truth := int(edge.Symbol)
				reads := []int{truth}
				if !at.misread && at.c == state && truth == s {
					met, reads = true, append(reads, as)
				}
				for _, read := range reads {
					to := point{int(edge.To), context.Step(at.c, truth), m.Step(at.q, truth), m.Step(at.r, read), at.misread || read != truth}
					if m.Reward(at.q, truth) != m.Reward(at.r, read) || m.HandWritten() && m.Terminal(to.q) != m.Terminal(to.r) {
						return true, true
					}
					if !seen[to] && (p.All || !m.Terminal(to.q) && (to.misread || !context.Terminal(to.c))) {
						seen[to], next = true, append(next, to)
					}
				}
			}
		}
		layer = next
	}
	return met, false
}

// checkStepWitness replays a witness by hand.
func checkStepWitness(t *rapid.T, p Problem, context *automaton.Machine, at Place, w *StepWitness) {
	m := p.Machines[w.Task]
	c, q, r := 0, 0, 0
	for i, s := range w.Trace {
		read := s
		if i == w.Step {
			if read = w.As; c != at.State || s != at.Symbol {
				t.Fatalf("witness %+v is not at %v", w, at)
			}
		}
		differ := signalOf(m, q, s) != signalOf(m, r, read)
		if i > 0 && !p.All && m.Terminal(q) || differ != (i == len(w.Trace)-1) || w.Mapped.Rewards[i] != m.Reward(r, read) {
			t.Fatalf("witness %+v is wrong at step %d", w, i)
		}
		c, q, r = context.Step(c, s), m.Step(q, s), m.Step(r, read)
	}
	if !supports(p.Support, w.Trace) {
		t.Fatalf("witness %+v is not supported", w)
	}
}

func TestChecksAgreeWithBruteForce(t *testing.T) {
	forAll(t, func(t *rapid.T, p Problem, _ *Maps, _ [][]int) {
		checks, err := FindChecks(t.Context(), p)
		if err != nil {
			t.Fatal(err)
		}
		k, places := len(p.Symbols()), slices.Collect(checks.Places())
		for task, context := range p.Machines {
			for i := range context.States() * k * k {
				at, as := Place{task, i / k / k, i / k % k}, i%k
				var met, checked bool
				for _, m := range p.Machines {
					meets, checks := bruteChecked(p, context, m, at.State, at.Symbol, as)
					met, checked = met || meets, checked || checks
				}
				free := met && !checked && as != at.Symbol
				if checks.Checked(at, as) != checked || slices.Contains(places, at) != met || slices.Contains(checks.Free(at), as) != free {
					t.Fatalf("%+v as %d: want met %v and checked %v", at, as, met, checked)
				}
				if w, err := checks.Witness(t.Context(), at, as); err != nil || (w != nil) != checked {
					t.Fatalf("%+v as %d: witness %v, %v", at, as, w, err)
				} else if checked {
					checkStepWitness(t, p, context, at, w)
				}
			}
		}
	})
}

func TestRelianceAgreesWithBruteForce(t *testing.T) {
	forAll(t, func(t *rapid.T, p Problem, _ *Maps, _ [][]int) {
		k := len(p.Symbols())
		target := Problem{Machines: []*automaton.Machine{drawMachine(t, k)}, Support: drawSupport(t, k), All: p.All}
		checks, _ := FindChecks(t.Context(), p)
		var want []Freedom
		for f := range checks.Freedoms() {
			f.As = slices.DeleteFunc(f.As, func(as int) bool {
				_, checked := bruteChecked(target, p.Machines[f.Task], target.Machines[0], f.State, f.Symbol, as)
				return !checked
			})
			if len(f.As) > 0 {
				want = append(want, f)
			}
		}
		got, err := checks.Transfer(t.Context(), target)
		if err != nil || fmt.Sprint(got.Freedoms) != fmt.Sprint(want) {
			t.Fatalf("relies on %v, want %v (%v)", got.Freedoms, want, err)
		} else if want != nil {
			checkStepWitness(t, target, p.Machines[want[0].Task], want[0].Place, got.Witness)
		}
	})
}

func TestFreedomsInWordsAndTheTasksThatCheckThem(t *testing.T) {
	const shod, summit, empty = 0, 1, 2
	played := Recorded([][]int{{empty, shod, shod, shod, summit}, {empty, summit, empty, shod, shod, shod}})
	for _, c := range []struct {
		reward       automaton.Reward
		support      *Support
		lines, tasks string
	}{
		{
			automaton.Distance, nil,
			"[After shod, nothing checks shod again: it can be read as empty. At the start, summit can be read as empty. At the start, empty can be read as summit; it is free in 2 states.]",
			"{[F summit F(shod & X F shod)] 0}",
		},
		{
			automaton.Distance, played,
			"[After shod, nothing checks shod again: it can be read as empty. At the start, summit can be read as empty.]",
			"{[F summit F(shod & X(shod U summit))] 0}",
		},
	} {
		p, err := taskSearch{reward: c.reward, setting: Problem{Support: c.support}}.problem("F(shod & F summit)", []string{"shod", "summit", "empty"})
		if err != nil {
			t.Fatal(err)
		}
		maps, _ := Solve(t.Context(), p)
		checks, _ := FindChecks(t.Context(), p)
		if got := fmt.Sprint(checks.Lines(maps)); got != c.lines {
			t.Errorf("got %s", got)
		}
		if got, err := checks.CheckingTasks(t.Context(), slices.Collect(checks.Freedoms()), c.reward, c.support); fmt.Sprint(got) != c.tasks {
			t.Errorf("got %v, %v", got, err)
		}
	}
}

// BenchmarkChecks is on 12 visits in any order: 4,096 states.
func BenchmarkChecks(b *testing.B) {
	for _, reward := range automaton.Rewards {
		c := visits(12, 2, 64)
		c.Reward = reward
		p := c.problem(b)
		b.Run(string(reward), func(b *testing.B) {
			for b.Loop() {
				if _, err := FindChecks(b.Context(), p); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func TestTraceChecksAgreesWithReplayingTheEpisode(t *testing.T) {
	forAll(t, func(t *rapid.T, p Problem, _ *Maps, _ [][]int) {
		m, k := p.Machines[0], len(p.Symbols())
		signals := func(trace []int) (all []signal) {
			q := 0
			for _, s := range trace {
				all, q = append(all, signalOf(m, q, s)), m.Step(q, s)
			}
			return all
		}
		trace := rapid.SliceOfN(rapid.IntRange(0, k-1), 1, 8).Draw(t, "trace")
		checks := NewTraceChecks(m, trace)
		for i := range len(trace) * k {
			read := slices.Clone(trace)
			read[i/k] = i % k
			if want := slices.Equal(signals(trace), signals(read)); checks.Unchecked(i/k, i%k) != want {
				t.Fatalf("%v read as %v: want %v", trace, read, want)
			}
		}
	})
}
