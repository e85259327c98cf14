package ltlf

import (
	"cmp"
	"flag"
	"os"
	"reflect"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/internal/mtdfa"
)

// TestMain seeds the property tests; -rapid.seed and -rapid.checks still override it.
func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.checks", "300")
	os.Exit(m.Run())
}

func drawFormula(t *rapid.T, atoms []string, size int) *Formula {
	if size <= 1 {
		if op := Op(rapid.IntRange(0, 15).Draw(t, "leaf")); op > 12 {
			return apply(op - 13)
		}
		return &Formula{Op: Atom, Name: rapid.SampledFrom(atoms).Draw(t, "atom")}
	}
	op := Op(rapid.IntRange(int(Not), int(Iff)).Draw(t, "op"))
	if op.unary() {
		return apply(op, drawFormula(t, atoms, size-1))
	}
	left := rapid.IntRange(1, size-1).Draw(t, "left")
	f := apply(op, drawFormula(t, atoms, left), drawFormula(t, atoms, size-left))
	if (op == And || op == Or) && rapid.Bool().Draw(t, "third") {
		f.Args = append(f.Args, drawFormula(t, atoms, 2))
	}
	return f
}

var testAtoms = []string{"a", "b", "c", "d"}

func drawSmallFormula(t *rapid.T) *Formula {
	return drawFormula(t, testAtoms, rapid.IntRange(1, 14).Draw(t, "size"))
}

func names(symbols []string, trace [][]int) (steps [][]string) {
	for _, letter := range trace {
		var step []string
		for _, s := range letter {
			step = append(step, symbols[s])
		}
		steps = append(steps, step)
	}
	return steps
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// subset returns the letter whose atoms are the bits of a number.
func subset(bits int) (letter []int) {
	for atom := 0; bits>>atom > 0; atom++ {
		if bits>>atom&1 == 1 {
			letter = append(letter, atom)
		}
	}
	return letter
}

// checkMinimal fails unless Moore's refinement, done the plain way, tells all states apart.
func checkMinimal(t *rapid.T, d *automaton.DFA) {
	class := make([]int, d.States())
	for count := 0; ; {
		var signatures [][]int
		next := make([]int, len(class))
		for q := range class {
			signature := []int{0}
			if d.Accepting[q] {
				signature[0] = 1
			}
			for _, r := range d.Row(q) {
				signature = append(signature, class[r])
			}
			if next[q] = slices.IndexFunc(signatures, func(s []int) bool { return slices.Equal(s, signature) }); next[q] < 0 {
				next[q], signatures = len(signatures), append(signatures, signature)
			}
		}
		if len(signatures) == count {
			if count != d.States() {
				t.Fatalf("%d states, but only %d differ", d.States(), count)
			}
			return
		}
		class, count = next, len(signatures)
	}
}

func TestOneHotAgreesWithTheEvaluator(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		f := drawSmallFormula(t)
		symbols := rapid.Permutation(slices.Concat(testAtoms, []string{"e", "empty"}[:rapid.IntRange(0, 2).Draw(t, "others")])).Draw(t, "symbols")
		d, negated := must(Compile(f, symbols)), must(Compile(apply(Not, f), symbols))
		checkMinimal(t, d)
		for range 20 {
			trace := rapid.SliceOfN(rapid.IntRange(0, len(symbols)-1), 1, 8).Draw(t, "trace")
			want := f.Holds(names(symbols, slices.Collect(slices.Chunk(trace, 1))))
			if d.Accepts(trace) != want || negated.Accepts(trace) == want {
				t.Fatalf("%s on %v: want %v, and the opposite for its negation", f, trace, want)
			}
		}
	})
}

func TestPropsAgreeWithTheEvaluator(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		f := drawSmallFormula(t)
		s, negated := must(CompileProps(f, testAtoms)), must(CompileProps(apply(Not, f), testAtoms))
		g := must(s.Graph())
		dense := &automaton.DFA{Table: automaton.Table{Symbols: make([]string, 1<<len(testAtoms))}}
		for q, state := range g.States {
			dense.Accepting = append(dense.Accepting, state.Outcome == automaton.Success)
			for bits := range dense.Symbols {
				to := s.Step(q, subset(bits))
				if dense.Next = append(dense.Next, int32(to)); g.Step(q, subset(bits)).To != to {
					t.Fatalf("%s: the guards of state %d are wrong on %v", f, q, subset(bits))
				}
			}
		}
		checkMinimal(t, dense)
		if states, _ := s.Count(); states != dense.States() {
			t.Fatalf("%s: counted %d states of %d", f, states, dense.States())
		}
		for q, distance := range dense.Distances(dense.Accepting) {
			if (distance == automaton.Unreachable) != (s.Outcome(q) == automaton.Failure) {
				t.Fatalf("%s: state %d has the wrong outcome", f, q)
			}
		}
		for range 20 {
			trace := rapid.SliceOfN(rapid.Map(rapid.IntRange(0, 15), subset), 1, 8).Draw(t, "trace")
			if want := f.Holds(names(testAtoms, trace)); accepts(s, trace) != want || accepts(negated, trace) == want {
				t.Fatalf("%s on %v: want %v, and the opposite for its negation", f, trace, want)
			}
		}
	})
}

func accepts(s *Symbolic, trace [][]int) bool {
	q := 0
	for _, letter := range trace {
		q = s.Step(q, letter)
	}
	return s.Outcome(q) == automaton.Success
}

var futureOf = map[Op]Op{Yesterday: Next, WeakYesterday: WeakNext, Once: Eventually, Historically: Always, Since: Until}

// Small formulas are not restricted unless asked, so ask: it must give the minimal automaton at once.
func TestRestrictingBuildsOnlyMinimalStates(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		f := drawSmallFormula(t)
		f.walk(func(g *Formula) { g.Op = cmp.Or(futureOf[g.Op], g.Op) })
		c := newCompiler(f, testAtoms)
		c.letters = letters{bits: int32(len(c.line)), levels: c.place}
		if rapid.Bool().Draw(t, "listed") {
			c.letters, _ = listLetters(testAtoms, []string{"a", "b", "c", "d", "a+d", "empty"})
		}
		v := c.variables(c.root)
		p := c.newProgression(v, maxFunctionNodes)
		p.restrict(v)
		got, want := p.explore(c.root), c.translate(c.root)
		if len(got.Roots) != len(want.Roots) {
			t.Fatalf("%s: %d states, want %d", f, len(got.Roots), len(want.Roots))
		}
		if trace := mtdfa.Iff(got, want).Negated().Witness(); trace != nil {
			t.Fatalf("%s: wrong on %v", f, trace)
		}
	})
}

func TestPrintingThenParsingGivesTheSameFormula(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		atoms := []string{"a", "last_room", "last", "True", "X", "U", "Up", "Goal", "WXa", "aUb", "Y", "S", "Open", "WYa", "aSb", "Start", "1", "2b", `say "hi" <b>\`, "clé", "a\nb",
			rapid.StringN(1, 5, -1).Draw(t, "name")}
		f := drawFormula(t, rapid.Permutation(atoms).Draw(t, "atoms"), rapid.IntRange(1, 14).Draw(t, "size"))
		if g, err := Parse(f.String(), Default); err != nil || !reflect.DeepEqual(f, g) {
			t.Fatalf("%s came back as %v, %v", f, g, err)
		}
	})
}

func TestSeparateFindsAShortestTrace(t *testing.T) {
	atoms := []string{"a", "b"}
	rapid.Check(t, func(t *rapid.T) {
		f, g, props := drawFormula(t, atoms, 5), drawFormula(t, atoms, 5), rapid.Bool().Draw(t, "props")
		if rapid.Bool().Draw(t, "alike") {
			g = apply(Or, f, apply(Next, apply(Next, g)))
		}
		steps := [][]string{{"a"}, {"b"}}
		if props {
			steps = append(steps, nil, atoms)
		}
		trace := must(Separate(f, g, atoms, props))
		if trace != nil && f.Holds(trace) == g.Holds(trace) {
			t.Fatalf("%v does not separate %s from %s", trace, f, g)
		}
		var search func(prefix [][]string)
		search = func(prefix [][]string) {
			if len(prefix) > 4 || trace != nil && len(prefix) >= len(trace) {
				return
			}
			if f.Holds(prefix) != g.Holds(prefix) {
				t.Fatalf("%v separates %s from %s, but got %v", prefix, f, g, trace)
			}
			for _, step := range steps {
				search(append(prefix, step))
			}
		}
		search(nil)
	})
}

// Random formulas seldom hold the nested goals that the compiler shortens, so these are made of them.
func TestSequencesAgreeWithTheEvaluator(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		small := func() *Formula { return drawFormula(t, testAtoms, rapid.IntRange(1, 3).Draw(t, "size")) }
		f, careful := apply(Eventually, small()), small()
		for range rapid.IntRange(1, 4).Draw(t, "stages") {
			rest := rapid.SampledFrom([]*Formula{f, apply(Next, f), apply(WeakNext, f), apply(Not, f), apply(Or, f, apply(Eventually, small()))}).Draw(t, "rest")
			f = apply(Until, rapid.SampledFrom([]*Formula{apply(True), careful, small()}).Draw(t, "meanwhile"), apply(And, small(), rest))
		}
		s := must(CompileProps(f, testAtoms))
		for range 30 {
			var trace [][]int
			q := 0
			for _, bits := range rapid.SliceOfN(rapid.IntRange(0, 15), 1, 8).Draw(t, "trace") {
				trace, q = append(trace, subset(bits)), s.Step(q, subset(bits))
			}
			if got := s.Outcome(q) == automaton.Success; got != f.Holds(names(testAtoms, trace)) {
				t.Fatalf("%v on %v: accepted is %v", f, trace, got)
			}
		}
	})
}

func TestSetsOfAtomsAgreeWithTheEvaluator(t *testing.T) {
	atoms := append(slices.Clone(testAtoms), "other")
	rapid.Check(t, func(t *rapid.T) {
		f := drawSmallFormula(t)
		var sets [][]string
		var symbols []string
		// The set of all comes first, so that every atom holds somewhere.
		for _, bits := range append([]int{31}, rapid.SliceOfNDistinct(rapid.IntRange(0, 30), 0, 20, rapid.ID).Draw(t, "sets")...) {
			set := names(atoms, [][]int{subset(bits)})[0]
			sets, symbols = append(sets, set), append(symbols, automaton.SymbolOf(set))
		}
		d := must(Compile(f, symbols))
		checkMinimal(t, d)
		for range 20 {
			trace := rapid.SliceOfN(rapid.IntRange(0, len(symbols)-1), 1, 6).Draw(t, "trace")
			var steps [][]string
			for _, s := range trace {
				steps = append(steps, sets[s])
			}
			if d.Accepts(trace) != f.Holds(steps) {
				t.Fatalf("%s on %v", f, steps)
			}
		}
		g := must(automaton.NewMachine(d, automaton.Distance)).Graph()
		for _, e := range g.States[0].Edges {
			guard := must(Parse(Guard(g, e), Default))
			for s := range symbols {
				if guard.Holds(sets[s:s+1]) != slices.Contains(e.Symbols, s) {
					t.Fatalf("the guard %s of %v is wrong on %s", guard, e.Symbols, symbols[s])
				}
			}
		}
	})
}
