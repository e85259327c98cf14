package ltlf

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// holdsAt is the textbook's semantics, with quantifiers over steps, and shares nothing with Holds.
func holdsAt(f *Formula, trace [][]string, i int) bool {
	arg := func(n int) func(int) bool { return func(j int) bool { return holdsAt(f.Args[n], trace, j) } }
	every := func(from, to int, holds func(int) bool) bool {
		for j := from; j < to; j++ {
			if !holds(j) {
				return false
			}
		}
		return true
	}
	some := func(from, to int, holds func(int) bool) bool {
		return !every(from, to, func(j int) bool { return !holds(j) })
	}
	a, b, n := arg(0), arg(1), len(trace)
	until := func() bool { return some(i, n, func(j int) bool { return b(j) && every(i, j, a) }) }
	release := func() bool { return every(i, n, func(j int) bool { return b(j) || some(i, j, a) }) }
	each := func(k int) bool { return arg(k)(i) }
	return map[Op]func() bool{
		True:          func() bool { return true },
		False:         func() bool { return false },
		Last:          func() bool { return i == n-1 },
		Atom:          func() bool { return slices.Contains(trace[i], f.Name) },
		Not:           func() bool { return !a(i) },
		Next:          func() bool { return i+1 < n && a(i+1) },
		WeakNext:      func() bool { return i+1 == n || a(i+1) },
		Eventually:    func() bool { return some(i, n, a) },
		Always:        func() bool { return every(i, n, a) },
		Yesterday:     func() bool { return i > 0 && a(i-1) },
		WeakYesterday: func() bool { return i == 0 || a(i-1) },
		Once:          func() bool { return some(0, i+1, a) },
		Historically:  func() bool { return every(0, i+1, a) },
		Until:         until,
		Release:       release,
		WeakUntil:     func() bool { return until() || every(i, n, a) },
		StrongRelease: func() bool { return release() && some(i, n, a) },
		Since:         func() bool { return some(0, i+1, func(j int) bool { return b(j) && every(j+1, i+1, a) }) },
		And:           func() bool { return every(0, len(f.Args), each) },
		Or:            func() bool { return some(0, len(f.Args), each) },
		Implies:       func() bool { return !a(i) || b(i) },
		Iff:           func() bool { return a(i) == b(i) },
	}[f.Op]()
}

// Random formulas seldom alternate deeply, so these wrap future and past operators in turn.
func TestAlternatingPastAndFutureAgreeWithTheDefinitions(t *testing.T) {
	turns := [][]Op{{Yesterday, WeakYesterday, Once, Historically, Since}, {Next, WeakNext, Eventually, Always, Until, Release}}
	rapid.Check(t, func(t *rapid.T) {
		small := func() *Formula { return drawFormula(t, testAtoms, rapid.IntRange(1, 3).Draw(t, "size")) }
		f := small()
		for turn := range 2 * rapid.IntRange(1, 3).Draw(t, "turns") {
			f = apply(rapid.SampledFrom([]Op{And, Or, Iff}).Draw(t, "join"), small(), f)
			if op := rapid.SampledFrom(turns[turn%2]).Draw(t, "op"); op.unary() {
				f = apply(op, f)
			} else {
				f = apply(op, rapid.Permutation([]*Formula{small(), f}).Draw(t, "args")...)
			}
		}
		s := must(CompileProps(f, testAtoms))
		for range 10 {
			trace := rapid.SliceOfN(rapid.Map(rapid.IntRange(0, 15), subset), 1, 6).Draw(t, "trace")
			steps := names(testAtoms, trace)
			if want := holdsAt(f, steps, 0); accepts(s, trace) != want || f.Holds(steps) != want {
				t.Fatalf("%s on %v: want %v", f, steps, want)
			}
		}
	})
}

func TestPastFormulasEqualTheirFutureForms(t *testing.T) {
	for past, future := range map[string]string{
		"G(door -> O key)":        "!door W key",
		"G(b -> Y a)":             "!b & G(X b -> a)",
		"F(c & O(b & O a))":       "F(a & F(b & F c))",
		"F(last & H a)":           "G a",
		"F(last & (a S b))":       "F(b & WX G a)",
		"F(a & Y F b) & WY false": "F(X a & F b)",
		"O a | Y b":               "a",
	} {
		if trace := must(Separate(mustParse(t, past), mustParse(t, future), nil, true)); trace != nil {
			t.Errorf("%s and %s differ on %v", past, future, trace)
		}
	}
}

// Were the memory of finished stages kept, this would pass the limit on states.
func TestMemoryIsDroppedWhenItCannotMatter(t *testing.T) {
	var goals []string
	for i := range 40 {
		goals = append(goals, fmt.Sprintf("O a%d", i))
	}
	f := mustParse(t, "F("+strings.Join(goals, " | ")+")")
	if states, _ := must(CompileProps(f, nil)).Count(); states != 2 {
		t.Errorf("%d states, want 2", states)
	}
}

func TestRequote(t *testing.T) {
	for old, want := range map[string]string{
		"F(Open & (S U aSb)) & G !Y": `F("Open" & ("S" U "aSb")) & G !"Y"`,
		`WYa | Start | "Open door"`:  `"WYa" | Start | "Open door"`,
		"O U H":                      `"O" U "H"`,
		"G(a -> O b)":                "G(a -> O b)",
		"F(a S b)":                   "F(a S b)",
		"the automaton a.hoa":        "the automaton a.hoa",
	} {
		if got := Requote(old); got != want {
			t.Errorf("%s became %s, want %s", old, got, want)
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		if text := drawSmallFormula(t).String(); Requote(text) != text {
			t.Fatalf("%s became %s", text, Requote(text))
		}
	})
}

func TestNoHintOffersToJoinFormulas(t *testing.T) {
	for _, c := range []struct {
		dialect    Dialect
		text, want string
	}{
		{Spot, "G(door -> O key)", "spot has no past operators"},
		{Spot, "a S b", "spot has no past operators"},
		{Default, "once key", "write O for once"},
		{Default, "P key", "the operators are"},
		{Default, "a v b", "the operators are"},
		{Default, "a V b", "R if V is release"},
		{Default, "N a", "X for the strong next, or WX"},
		{Default, "a xor b", "!(a <-> b) for xor"},
		{Default, "red key", "needs double quotes"},
		{Default, "F a; F b", "several tasks"},
		{Default, "F[1:2] a", "a bare X is weak"},
		{LTLf2DFA, "F Goal", `"Goal" for an atom`},
	} {
		if _, err := Parse(c.text, c.dialect); err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "join") {
			t.Errorf("%s: got %v, want a hint with %q", c.text, err, c.want)
		}
	}
}

func TestParseLines(t *testing.T) {
	for text, want := range map[string]string{
		"F a\n!b U c\n":                  "1:F a, 2:!b U c",
		"# two\n\n(a) // one\n/*\n*/(b)": "3:a, 5:b",
		"F a\n& F b":                     "1:F a & F b",
		"\nF a &\nF b":                   "2:F a & F b",
		"F a &\nF b\nF c":                "line 1, column 1: this formula spans lines",
		"F c\nF a\n& F b":                "line 2, column 1: this formula spans lines",
		"F a\nF b F c":                   "line 2, column 5: expected an operator",
		"F a\n)":                         "closes nothing",
	} {
		lines, err := ParseLines(text, Default)
		var read []string
		for _, line := range lines {
			read = append(read, fmt.Sprint(line.Number, ":", line.Formula))
		}
		if got := strings.Join(read, ", "); got != want && (err == nil || !strings.Contains(err.Error(), want)) {
			t.Errorf("%q: got %s, %v; want %s", text, got, err, want)
		}
	}
}

func TestNFAsAgreeWithTheirRuns(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		states := rapid.IntRange(1, 5).Draw(t, "states")
		state := rapid.IntRange(0, states-1)
		nfa := &Formula{Op: Automaton, NFA: &NFA{rapid.SliceOfN(state, 0, 2).Draw(t, "starts"), make([][]Move, states)}}
		for guard := range rapid.IntRange(0, 12).Draw(t, "moves") {
			text := rapid.SampledFrom([]string{"a", "!a", "b & !c", "a <-> d", "true", "false"}).Draw(t, "guard")
			from := &nfa.NFA.States[state.Draw(t, "from")]
			*from, nfa.Args = append(*from, Move{guard, state.Draw(t, "to"), rapid.Bool().Draw(t, "accepts")}), append(nfa.Args, must(Parse(text, Default)))
		}
		f := rapid.SampledFrom([]*Formula{nfa, apply(Not, nfa), apply(Until, drawFormula(t, testAtoms, 3), apply(Always, nfa))}).Draw(t, "context")
		s := must(CompileProps(f, testAtoms))
		for range 20 {
			trace := rapid.SliceOfN(rapid.Map(rapid.IntRange(0, 15), subset), 1, 6).Draw(t, "trace")
			if want := f.Holds(names(testAtoms, trace)); accepts(s, trace) != want {
				t.Fatalf("%s with %v on %v: want %v", f, nfa.NFA, trace, want)
			}
		}
	})
}
