package ltlf

import (
	"fmt"
	"math/bits"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/nrm/nrm/automaton"
)

func paid(m *automaton.Machine, trace string) (rewards []float64) {
	q := 0
	for symbol := range strings.FieldsSeq(trace) {
		s := automaton.IndexOf(m.Symbols, symbol)
		rewards = append(rewards, m.Reward(q, s))
		q = m.Step(q, s)
	}
	return rewards
}

func TestProgressByHand(t *testing.T) {
	for _, c := range []struct {
		formula, symbols, trace string
		want                    []float64
	}{
		{"F(key & F door)", "key door+key empty", "empty key key door+key", []float64{0, 50, 0, 50}},
		{"F(key & F door)", "key door+key empty", "door+key", []float64{100}},
		{"F(a & X F(b & c & d))", "a b+c+d empty", "a b+c+d", []float64{25, 75}},
		{"F(a & X X X b)", "a a+b empty", "a empty empty a+b", []float64{25, 25, 25, 25}},
		{"F(a & F b) & G !c", "a a+b c", "a c", []float64{50, -150}},
		// An atom that spells a symbol costs that symbol's atoms, and cannot hold beside another.
		{`F("b+a" & X F(empty & F c))`, "a+b a+b+c c empty", "a+b+c a+b empty c", []float64{0, 50, 25, 25}},
		// No symbol holds both b and c, so d is a dead end. Over all sets it leaves a cost of 2, so the start is half way.
		{"F(b & c) | !d U a", "a+b c d", "d", []float64{-150}},
		{"X true", "a+b", "a+b a+b", []float64{50, 50}},
	} {
		m := must(Machine(must(Parse(c.formula, Default)), strings.Fields(c.symbols), ""))
		if got := paid(m, c.trace); !slices.Equal(got, c.want) {
			t.Errorf("%s pays %v on %s, want %v", c.formula, got, c.trace, c.want)
		}
	}
}

func TestProgressIsDistanceWithoutSets(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		f, symbols := drawSmallFormula(t), append(slices.Clone(testAtoms), automaton.Empty)
		symbols = symbols[:len(symbols)-rapid.IntRange(0, 1).Draw(t, "without empty")]
		if got, want := must(Machine(f, symbols, automaton.Progress)), must(Machine(f, symbols, automaton.Distance)); !reflect.DeepEqual(got, want) {
			t.Fatalf("%s has the machine %v, want %v", f, got, want)
		}
	})
}

// bruteCosts relaxes every transition of a DFA whose symbol s holds the atoms that are the bits of s.
func bruteCosts(d *automaton.DFA) []int {
	costs := slices.Repeat([]int{automaton.Unreachable}, d.States())
	for range d.States() + 1 {
		for q := range costs {
			for s, to := range d.Row(q) {
				cost := costs[to] + max(bits.OnesCount(uint(s)), 1)
				if d.Accepting[q] {
					costs[q] = 0
				} else if costs[to] != automaton.Unreachable && (costs[q] == automaton.Unreachable || cost < costs[q]) {
					costs[q] = cost
				}
			}
		}
	}
	return costs
}

func TestProgressAgainstEverySetOfAtoms(t *testing.T) {
	var sets []string
	for s := range 1 << len(testAtoms) {
		sets = append(sets, automaton.SymbolOf(names(testAtoms, [][]int{subset(s)})[0]))
	}
	rapid.Check(t, func(t *rapid.T) {
		f := drawSmallFormula(t)
		symbols := rapid.SliceOfNDistinct(rapid.SampledFrom(sets), 2, 8, rapid.ID).Draw(t, "symbols")
		if !automaton.HasSets(symbols) || CheckSymbols(symbols, f.Atoms()) != nil {
			t.Skip()
		}
		m, minimal, full := must(Machine(f, symbols, automaton.Progress)), must(Machine(f, symbols, automaton.Sparse)), must(Compile(f, sets))
		costs := bruteCosts(full)
		greatest := float64(slices.Max(costs))
		// Each triple holds the states of the three automata after one trace.
		triples := [][3]int{{}}
		for i := 0; i < len(triples); i++ {
			q, inMinimal, inFull := triples[i][0], triples[i][1], triples[i][2]
			want := minimal.Potentials[inMinimal]
			if minimal.Outcomes[inMinimal] == automaton.Running {
				want = 100 * (greatest - float64(costs[inFull])) / greatest
			}
			if m.Potentials[q] != want || m.Outcomes[q] != minimal.Outcomes[inMinimal] {
				t.Fatalf("state %d of %s is %v at %v, want %v at %v", q, f, m.Outcomes[q], m.Potentials[q], minimal.Outcomes[inMinimal], want)
			}
			for s, symbol := range symbols {
				next := [3]int{m.Step(q, s), minimal.Step(inMinimal, s), full.Step(inFull, slices.Index(sets, symbol))}
				if !slices.Contains(triples, next) {
					triples = append(triples, next)
				}
			}
		}
		// Under a horizon only dead states are terminal, so this minimisation keeps every state that matters.
		if least := must(m.WithEnd(automaton.EndHorizon)).Minimize().States(); m.States() != least {
			t.Fatalf("%s has %d states where %d will do", f, m.States(), least)
		}
	})
}

func TestProgressListsNoSets(t *testing.T) {
	const atoms = 100
	// Each subgoal still holds at all the later ones.
	var held, symbols []string
	var text string
	for i := range atoms {
		held = append(held, fmt.Sprint("p", i))
		symbols = append(symbols, automaton.SymbolOf(held))
		text += fmt.Sprintf("F(p%d & ", i)
	}
	m := must(Machine(must(Parse(text+"true"+strings.Repeat(")", atoms), Default)), symbols, automaton.Progress))
	if got := paid(m, strings.Join(symbols, " ")); !slices.Equal(got, slices.Repeat([]float64{1}, atoms)) {
		t.Errorf("the subgoals pay %v", got)
	}
}
