package tasks

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/ltlf"
)

// The files spot*.hoa hold the output of Spot's ltlf2dfa, autfilt and ltl2tgba. Each automaton is named by its formula.

func automata(name string) []string {
	return strings.SplitAfter(strings.TrimSuffix(testText(name), "--END--\n"), "--END--\n")
}

func whole(text string) string { return strings.TrimSuffix(text, "--END--\n") + "--END--\n" }

var hoaName = regexp.MustCompile(`name: "(.*?)"`)

func TestSpotsAutomataAcceptWhatTheirFormulasDo(t *testing.T) {
	all := must(ReadAll("testdata/spot.hoa", ltlf.Default))
	if len(all) != 19 {
		t.Fatalf("%d automata, want 19", len(all))
	}
	for i, task := range all {
		// On infinite words the two nexts are one, and ltl2tgba respelled one that it was given as strong.
		formula := strings.Replace(hoaName.FindStringSubmatch(task.Source)[1], "XX[!]", "X[!]X[!]", 1)
		checkSame(t, task, formula, ltlf.Spot)
		// Only the two that went through autfilt need their names.
		if i != 12 && i != 13 {
			checkSame(t, readText(hoaName.ReplaceAllString(task.Source, "")), formula, ltlf.Spot)
		}
	}
}

func TestAutomataForInfiniteWordsAreRefused(t *testing.T) {
	reasons := []string{"again and again", "guesses", "differs from that formula", "Inf(0)&Inf(1)", "again and again", "Fin(0)", "Fin("}
	for i, text := range automata("spot-infinite.hoa") {
		_, err := ParseText("m", whole(text), ltlf.Default)
		wantError(t, text, err, "only makes sense on infinite words")
		wantError(t, text, err, reasons[i])
	}
}

// Each automaton of spot-alive.hoa is named by the formula that went through ltlfilt --from-ltlf and ltl2tgba.
func TestEncodingsOfFiniteTracesAreDecoded(t *testing.T) {
	for _, text := range automata("spot-alive.hoa") {
		formula := hoaName.FindStringSubmatch(text)[1]
		bare := regexp.MustCompile(`(?m)^(name|properties):.*\n`).ReplaceAllString(text, "")
		for _, form := range []string{text, bare} {
			task := readText(whole(form))
			checkSame(t, task, formula, ltlf.Spot)
			if symbols := strings.Join(alphabetOf(task, false), " "); strings.Contains(symbols, "alive") || strings.Contains(symbols, "dead") {
				t.Errorf("%s has the symbols %s", formula, symbols)
			}
		}
	}
	renamed := strings.ReplaceAll(whole(automata("spot-alive.hoa")[0]), "alive", "powered")
	_, err := ParseText("m", renamed, ltlf.Default)
	wantError(t, renamed, err, `"powered" may be an atom of the task or may only mark`)
}

func TestAnAtomMayBeNamedAlive(t *testing.T) {
	const text = `HOA: v1 Start: 0 AP: 2 "alive" "goal" Acceptance: 1 Inf(0) properties: deterministic terminal
		--BODY-- State: 0 [0&!1] 0 [1] 1 State: 1 {0} [t] 1 --END--`
	checkSame(t, readText(text), "alive U goal", ltlf.Default)
}

const handHOA = `/* a /* nested */ comment */ HOA: v1
Alias: @both 0 & 1
States: 9
Start: 8
Start: 3
AP: 2 "a" "b \"c\""
x-mine: 1 "two" three
Acceptance: 2 (Inf(1))
--BODY--
State: 8 "guessing" {0}
[t] 8
[@both | f] 3
State: 3
[!(0 | 1)] 5
State: 5 {0 1}
--END--
`

func TestHOAByHand(t *testing.T) {
	checkSame(t, readText(handHOA), `(last & !a & !"b \"c\"") | F(a & "b \"c\"" & X(last & !a & !"b \"c\""))`, ltlf.Default)
}

var hoaFaults = [][3]string{
	{"v1", "v2", "m:1: expected the version"},
	{"States: 9\nStart: 8", "Start: 8\nStates: 5", "the start 8 is not among"},
	{"States: 9", "States: 9 States: 9", "given twice"},
	{"Start: 8\nStart: 3", "", "no Start:"},
	{"Start: 3", "Start: 3&5", "m:5: the automaton is alternating"},
	{"0 & 1", "0 & 2", "an alias uses the proposition 2"},
	{`"a"`, `""`, "needs a name"},
	{"AP: 2", "AP: 3", "m:7: expected a name"},
	{"x-mine", "Mine", "unknown header Mine:"},
	{"Acceptance: 2 (Inf(1))", "", "no Acceptance:"},
	{"Inf(1)", "Inf(2)", "m:8: cannot read the acceptance"},
	{"Inf(1)", "Inf(!1)", "infinite words"},
	{"[t] 8", "[t] 9", "m:11: 9 is too large for a state"},
	{"[t] 8", "[2] 8", "too large for a proposition"},
	{"[t] 8", "8", "a label goes on"},
	{"[t] 8", "[@none] 8", "a known alias"},
	{"[!(0 | 1)] 5", "5 5 5", "an edge for each set"},
	{"State: 5", "State: 3", "m:15: state 3 is listed twice"},
	{"{0 1}", "{2}", "too large for an acceptance set"},
	{"--END--", "", "cut short"},
	{"--END--", "--ABORT--", "gave up"},
	{"--END--", "--END-- /*", "never closed"},
	{"--END--", "--END-- more", `expected HOA:, not "more"`},
}

func TestFaultsInHOA(t *testing.T) {
	for _, c := range hoaFaults {
		_, err := ParseText("m", strings.Replace(handHOA, c[0], c[1], 1), ltlf.Default)
		wantError(t, c[1], err, c[2])
	}
}

func TestLabelsPastTheLimitsAreRefused(t *testing.T) {
	doubling := "HOA: v1 Alias: @a0 0"
	for i := range 80 {
		doubling += fmt.Sprintf(" Alias: @a%d @a%d & @a%[2]d", i+1, i)
	}
	for _, text := range []string{doubling, "HOA: v1 Alias: @a " + strings.Repeat("(", 2*ltlf.MaxDepth)} {
		if _, err := ParseText("m", text, ltlf.Default); !errors.Is(err, automaton.ErrLimit) {
			t.Errorf("%.40s: got %v", text, err)
		}
	}
}

func FuzzHOA(f *testing.F) {
	seeds := []string{handHOA, testText("task.hoa")}
	for _, text := range slices.Concat(automata("spot.hoa"), automata("spot-infinite.hoa"), automata("spot-alive.hoa")) {
		seeds = append(seeds, whole(text))
	}
	fuzzFormat(f, "m.hoa", seeds...)
}
