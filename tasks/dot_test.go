package tasks

import (
	"strings"
	"testing"

	"github.com/nrm/nrm/ltlf"
)

// mona.dot is what mona -u -gw writes for A U B, and ltlf2dfa.dot what LTLf2DFA's to_dfa does.

func TestMONAsVariablesCanBeNamed(t *testing.T) {
	text := testText("mona.dot")
	if task := readText(text); len(task.Assumed) != 1 || !strings.Contains(task.Assumed[0], "// variables:") {
		t.Errorf("the notes are %q", task.Assumed)
	}
	for _, named := range []string{"// variables: key \"red door\"\n" + text, text + "# free variables: key, \"red door\""} {
		checkSame(t, readText(named), `key U "red door"`, ltlf.Default)
	}
}

func TestDOTByHand(t *testing.T) {
	checkSame(t, readText(strings.ReplaceAll(testText("ltlf2dfa.dot"), "\n ", "\n\u00a0")), "G(a -> X b) & F c", ltlf.Default)
	checkSame(t, readText(`strict digraph { in -> "p"; p -> q [label="a &amp; b"]; p -> p [label=true]; { q [shape="doublecircle"] } }`), "F(a & b & last)", ltlf.Default)
	checkSame(t, readText(`digraph MONA_DFA { node [shape = doublecircle]; node [shape = circle]; 1; init -> 1; 1 -> 1 [label="true"]; }`), "false", ltlf.Default)
	checkSame(t, readText(`digraph MONA_DFA { node [shape = doublecircle]; 1; init -> 0; 0 -> 1 [label=""]; 1 -> 1 [label=""]; }`), "true", ltlf.Default)
}

func TestFaultsInDOT(t *testing.T) {
	for _, c := range [][3]string{
		{"init -> 0;", "", "there are 0"},
		{"init -> 0;", "init -> 0 -> 1;", "just two states"},
		{"init -> 0;", "init -> ;", "m:12:10: this is not DOT"},
		{"doublecircle", "box", "no state has the shape doublecircle"},
		{"init -> 0;", `init -> 0; 0 -> 2 [label="1\nX"];`, "var0"},
		{`1\n0`, "1", "1 -> 1: it has 1 rows"},
		{`0 1\n1,1`, `0 1\n1`, "the same number of bits"},
		{`X\nX`, "F a", "is temporal"},
		{"digraph", "// variables: a a\ndigraph", "as many distinct variables"},
		{"}", "} digraph {}", "2 graphs"},
	} {
		_, err := ParseText("m", strings.Replace(testText("mona.dot"), c[0], c[1], 1), ltlf.Default)
		wantError(t, c[1], err, c[2])
	}
}

func FuzzDOT(f *testing.F) {
	fuzzFormat(f, "m.dot", testText("mona.dot"), "// variables: a b\n"+testText("mona.dot"), testText("ltlf2dfa.dot"))
}
