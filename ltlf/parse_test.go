package ltlf

import (
	"errors"
	"reflect"
	"strings"
	"testing"

	"github.com/nrm/nrm/automaton"
)

// readings pairs a text with how it prints, or with "error: " and a part of its message.
// Spot's were checked against ltlfilt 2.16, and the others against the tools' grammars.
var readings = map[Dialect][][2]string{
	Default: {
		{"a & b | c -> d", "((a & b) | c) -> d"},
		{"!a U b & c", "(!a U b) & c"},
		{"F a U G b", "F a U G b"},
		{"a U b U c", "a U (b U c)"},
		{"a && ~b || c => (d <=> e)", "((a & !b) | c) -> (d <-> e)"},
		{"GF a", "G F a"},
		{"XWXF(a)", "X WX F a"},
		{"X[!] a & WX b", "X a & WX b"},
		{"¬a ∧ ◇b ∨ □c → d", "((!a & F b) | G c) -> d"},
		{`[]<>a /\ b`, "G F a & b"},
		{"last_room U last", "last_room U last"},
		{"TRUE | 0", "true | false"},
		{`"red key" & "Goal" & "a" & Key & pickUp`, `"red key" & "Goal" & a & Key & pickUp`},
		{"\ufeff# a comment\r\nF a // more\r\n& /* and */ b\r\n", "F a & b"},
		{"G(door -> O key) & F(a S b S WY!c)", "G(door -> O key) & F(a S (b S WY !c))"},
		{"HY a & Start & Sa", "H Y a & Start & Sa"},
		{"Ya", `error: write Y a for the operator, or "Ya" for an atom`},
		{"F Open", `error: "Open" for an atom`},
		{"aSb", "error: write a S b"},
		{"F O", `error: write "O" for an atom`},
		{"H & a", `error: write "H" for an atom`},
		{"a S b U c", "error: tools disagree"},
		{"a -> b -> c", "error: column 8: tools disagree on how -> groups after ->"},
		{"a <-> b <-> c", "error: tools disagree"},
		{"a -> b & c <-> d", "error: (a -> b) <-> c or a -> (b <-> c)"},
		{"a U b R c", "error: tools disagree"},
		{"a W b M c", "error: tools disagree"},
		{"X[!] a & X b", "error: column 10: a bare X"},
		{"Fa", `error: write F a for the operator, or "Fa" for an atom`},
		{"F Goal", `error: "Goal" for an atom`},
		{"GFa", "error: write G F a"},
		{"p1Up2", "error: write p1 U p2"},
		{"a U b\u0305", "error: column 5: an overline is negation to Spot"},
		{"b\u0304", "error: an overline"},
		{"ma\u0304ori & \"b\u0305\"", "ma\u0304ori & \"b\u0305\""},
		{"○ a", "error: papers differ"},
		{"a @ b", "error: column 3: unknown character '@'\n  a @ b\n    ^"},
		{"é ∧ $", "error: column 5"},
		{"a &\n(b | c", "error: line 2, column 1: this bracket is never closed"},
		{"a)", "error: closes nothing"},
		{"a and b", "error: write & for and"},
		{"not a", "error: write ! for not"},
		{"& F bakery F & park F library", "error: choose the prefix dialect"},
		{"G i a F b", "error: choose the prefix dialect"},
		{"a &", "error: expected a formula after &"},
		{"F U", `error: write "F" or "U" for an atom`},
		{"2a", "error: cannot start with a digit"},
		{`"a`, "error: not closed"},
		{`""`, "error: needs a name"},
		{"a /* b", "error: never closed"},
		{" # nothing", "error: there is no formula"},
	},
	Spot: {
		{"X a & X[!] b", "WX a & X b"},
		{"a -> b <-> c", "a -> (b <-> c)"},
		{"a W b U c & d", "(a W (b U c)) & d"},
		{"a xor b & c | d", "!(a <-> (b & c)) | d"},
		{"Goal & GFa & XF1", `G oal & G F a & WX "F1"`},
		{"aUb Ub V last", `"aUb" U (b R "last")`},
		{"a\u0305Ub\u0304 & Fab\u0305 & \"c d\" \u0305", `(!a U !b) & F !ab & !"c d"`},
		{"b\u0305\u0305", "error: unknown character"},
		{"a WX b", "a W WX b"},
		{"a.b=0 + c * Ra", `!"a.b" | (c & Ra)`},
		{"X[2!] a & F[1:2] b", "X X a & WX(b | WX b)"},
		{"G[0..1!] a & F[1:$] b", "(a & X a) & WX F b"},
		{`"a\b\"c"`, `"ab\"c"`},
		{"a\nReady", "error: expected an operator"},
		{"F[2] a", "error: bad bounds"},
		{"WX a", "error: expected an operator"},
	},
	LTLf2DFA: {
		{"X a & WX last", "X a & WX last"},
		{"a -> b -> c", "(a -> b) -> c"},
		{"a <-> b -> c", "a <-> (b -> c)"},
		{"a <-> b <-> c", "(a <-> b) & (b <-> c)"},
		{"a R b U c R d U e & f", "((a R b) U ((c R d) U e)) & f"},
		{"aU(GF b)", "a U G F b"},
		{"Fa", "error: needs a space"},
		{"a W b", "error: ltlf2dfa has no operator W"},
		{"a S b S c & H(start -> WY d)", "F(last & ((a S (b S c)) & H(WY false -> WY d)))"},
		{"F start", "F start"},
		{"a P b", "F(last & !(!a S !b))"},
		{"a P(b) S c", "F(last & (!(!a S !b) S c))"},
		{"F(a P b)", "error: does not mix"},
		{"Pay", "error: ltlf2dfa has no operator Pay"},
		{"G(a -> O b)", "error: does not mix"},
	},
	Prefix: {
		{"& F bakery F & park F library", "F bakery & F(park & F library)"},
		{`G i "red key" X U ! p0 p1`, `G("red key" -> X(!p0 U p1))`},
		{`e ^ t f V "e" W a M b c`, "!(true <-> false) <-> (e R (a W (b M c)))"},
		{"& a", "error: expected another operand after a"},
		{"a & b", "error: the formula is whole before &"},
		{"F(a)", "error: no brackets"},
	},
	Lydia: {
		{"X a & X[!] b", "WX a & X b"},
		{"a & b U c | d", "(a & b) U (c | d)"},
		{"a U b U c", "(a U b) U c"},
		{"a U b R c V d", "a U ((b R c) R d)"},
		{"a -> b -> c <-> d <-> e", "((a -> (b -> c)) <-> d) <-> e"},
		{"aUFb", "a U F b"},
		{"tt | ff | end | last", "true | false | false | last"},
		{"WX a", "error: lydia has no operator WX"},
		{"O a", "error: lydia has no operator O"},
		{`'Red key' U F'a"\'`, `"Red key" U F "a\"\\"`},
		{"'a\n'", "error: not closed"},
		{"''", "error: needs a name"},
	},
}

func TestReadings(t *testing.T) {
	for dialect, cases := range readings {
		for _, c := range cases {
			f, err := Parse(c[0], dialect)
			if want, refused := strings.CutPrefix(c[1], "error: "); refused {
				if _, ok := errors.AsType[*SyntaxError](err); !ok || !strings.Contains(err.Error(), want) {
					t.Errorf("%s: %q gave %v, %v; want an error with %q", dialect, c[0], f, err, want)
				}
			} else if err != nil || f.String() != want {
				t.Errorf("%s: %q gave %v, %v; want %s", dialect, c[0], f, err, want)
			}
		}
	}
}

func TestPrefixFormulasOnSeveralLines(t *testing.T) {
	lines, err := ParseLines("F a\n& a b\n", Prefix)
	if err != nil || len(lines) != 2 || lines[1].String() != "a & b" {
		t.Errorf("got %v, %v", lines, err)
	}
}

func TestFormulasPastTheLimitsAreRefused(t *testing.T) {
	if testing.Short() {
		t.Skip("parses formulas up to the limits")
	}
	for name, text := range map[string]string{
		"brackets":     strings.Repeat("(", 10*MaxDepth) + "a",
		"negations":    strings.Repeat("!", MaxDepth) + "a",
		"a chain":      strings.Repeat("a U ", MaxDepth) + "a",
		"size":         strings.Repeat("a&", MaxSize) + "a",
		"a far step":   "X[2000000000] a",
		"wide windows": strings.Repeat("F[0:99]", 9) + "a",
	} {
		if _, err := Parse(text, Spot); !errors.Is(err, automaton.ErrLimit) {
			t.Errorf("%s: got %v", name, err)
		}
	}
	deepest := strings.Repeat("X(", MaxDepth-1) + "a" + strings.Repeat(")", MaxDepth-1)
	if d, err := Compile(mustParse(t, deepest), []string{"a", "empty"}); err != nil || d.States() != MaxDepth+2 {
		t.Errorf("the deepest formula allowed: %v", err)
	}
}

func FuzzParse(f *testing.F) {
	for dialect, cases := range readings {
		for _, c := range cases {
			f.Add(c[0], uint8(dialect))
		}
	}
	f.Fuzz(func(t *testing.T, text string, dialect uint8) {
		formula, err := Parse(text, Dialect(dialect)%(Prefix+1))
		if err != nil {
			if err.Error() == "" {
				t.Fatal("an error with no message")
			}
			return
		}
		if again, err := Parse(formula.String(), Default); err != nil || !reflect.DeepEqual(formula, again) {
			t.Fatalf("%s came back as %v, %v", formula, again, err)
		}
	})
}
