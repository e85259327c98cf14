package tasks

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/nrm/nrm/ltlf"
)

// Each template is checked against a regular expression over a, b and another activity c.
func TestTemplatesAgreeWithRegularExpressions(t *testing.T) {
	const never, notNext = "[^a]*(a[^b]*)?", "([^a]|a+c)*a*"
	cases := map[string]string{
		"Existence[a]": ".*a.*", "Existence2[a]": ".*a.*a.*", "Absence[a]": "[^a]*", "Absence3[a]": "[^a]*(a[^a]*){0,2}",
		"Exactly1[a]": "[^a]*a[^a]*", "exactly2[a]": "[^a]*(a[^a]*){2}", "Init[a]": "a.*", "End[a]": ".*a",
		"Choice[a, b]": ".*[ab].*", "Exclusive Choice[a, b]": "c*a[ac]*|c*b[bc]*",
		"RespondedExistence[a,b]": "[^a]*|.*b.*", "Co-Existence[a, b]": "c*|.*a.*b.*|.*b.*a.*",
		"Response[a, b]": "[^a]*|.*b[^a]*", "Precedence[a, b]": "c*(a.*)?", "Succession[a, b]": "c*(a.*b)?c*",
		"Alternate Response[a, b]": "([^a]|ac*b)*", "Alternate Precedence[a, b]": "([^b]|ac*b)*", "Alternate Succession[a, b]": "(c|ac*b)*",
		"Chain Response[a, b]": "([^a]|ab)*", "Chain Precedence[a, b]": "([^b]|ab)*", "Chain Succession[a, b]": "(c|ab)*",
		"Not Responded Existence[a, b]": "[^a]*|[^b]*", "Not CoExistence[a, b]": "[^a]*|[^b]*",
		"Not Response[a, b]": never, "Not Precedence[a, b]": never, "Not Succession[a, b]": never,
		"Not Chain Response[a, b]": notNext, "Not Chain Precedence[a, b]": notNext, "Not Chain Succession[a, b]": notNext,
		"Not Chain Succession[a, a]": "([^a]|a[^a])*a?",
	}
	tested := map[*template]bool{}
	for constraint, pattern := range cases {
		found, _ := findTemplate(strings.Split(constraint, "[")[0])
		tested[found] = true
		m, want := must(readText(constraint+" | | |").Machine([]string{"a", "b", "c"}, "")), regexp.MustCompile("^("+pattern+")$")
		var walk func(q int, trace string)
		walk = func(q int, trace string) {
			if trace != "" && m.Accepting(q) != want.MatchString(trace) {
				t.Fatalf("%s on %s: accepted is %v", constraint, trace, m.Accepting(q))
			}
			for s := 0; s < 3 && len(trace) < 6; s++ {
				walk(m.Step(q, s), trace+m.Symbols[s])
			}
		}
		walk(0, "")
	}
	if len(tested) != len(templates) {
		t.Errorf("tested %d of %d templates", len(tested), len(templates))
	}
}

const ticketModel = `# a comment
activity Open, "urgent"
activity b
Response[Open, "urgent", b] | | |
Existence[Open, "urgent"] | |
activity Unused: [1]
`

func TestNamesOfActivities(t *testing.T) {
	task := readText(ticketModel)
	checkSame(t, task, `G("Open, \"urgent\"" -> F b) & F "Open, \"urgent\""`, ltlf.Default)
	if got := strings.Join(alphabetOf(task, false), "/"); got != `Open, "urgent"/b/Unused: [1]/empty` {
		t.Errorf("the symbols are %s", got)
	}
}

func TestAnActivityWithAPlusIsNoSet(t *testing.T) {
	const constraints = "Absence[A] | |\nExistence[A+B] | |\n"
	for _, text := range []string{constraints, "activity A\nactivity B\nactivity A+B\n" + constraints} {
		task := readText(text)
		m := must(task.Machine(alphabetOf(task, false), ""))
		for trace, want := range map[string]bool{"A+B": true, "empty A+B A+B": true, "A": false, "A A+B": false, "empty": false} {
			q := 0
			for step := range strings.FieldsSeq(trace) {
				q = m.Step(q, slices.Index(m.Symbols, step))
			}
			if m.Accepting(q) != want {
				t.Errorf("%q on %s: accepted is %v", text, trace, !want)
			}
		}
	}
}

func TestAttributesThatNoConstraintUsesAreIgnored(t *testing.T) {
	const attributes = "bind b: table, org:group\ntable: window, corner [2]\norg:group: x\nresponse: yes, no\nprice: integer between 5 and 60\n"
	got, want := readText(ticketModel+attributes), readText(ticketModel)
	if got.String() != want.String() || !slices.Equal(got.Symbols, want.Symbols) {
		t.Errorf("got %s over %q", got, got.Symbols)
	}
}

var declareFaults = map[string]string{
	"activity x+y\nactivity y+x":         `"x+y" and "y+x" cannot be told apart`,
	"activity x y\nactivity x\u00a0y":    `"x y" and "x\u00a0y" cannot be told apart`,
	"Response: b, b":                     "m:7: expected an activity",
	"Existence[b] |A.grade > 2 |":        `the activation condition, "A.grade > 2"`,
	"Existence[b] | |0,5,s":              "the time condition",
	"Chain Response[b, b] | |same key |": "the correlation condition",
	"Chain Response[b, b] | | |1,2,d":    "the time condition",
	"Respnse[b, b]":                      `did you mean "Response"`,
	"Init[bb]":                           `unknown activity "bb"`,
	"Init[b, b]":                         "takes one activity",
	"Choice[b]":                          "takes two activities",
	"Choice[{b, b}, b]":                  "branching",
	"Response[b, b]":                     "with itself",
	"Init2[b]":                           "takes no count",
	"Existence0[b]":                      "starts at 1",
	"Existence99999999999999999999[b]":   "limit reached",
	"Init[b":                             "expected ]",
	"Init b":                             "expected an activity",
}

func TestFaultsInDeclareModels(t *testing.T) {
	for line, want := range declareFaults {
		_, err := ParseText("m", ticketModel+line, ltlf.Default)
		wantError(t, line, err, want)
	}
}

func FuzzDeclare(f *testing.F) {
	seeds := []string{ticketModel, testText("model.decl"), "Alternate Succession[a, b]\nExactly2[a]"}
	for line := range declareFaults {
		seeds = append(seeds, ticketModel+line)
	}
	fuzzFormat(f, "m.decl", seeds...)
}
