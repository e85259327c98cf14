package tasks

import (
	"fmt"
	"strings"
	"testing"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/ltlf"
)

const parallelEdges = `start = "u"
accepting = ["won"]
failing = ["lost"]
transition = [
  {from = "u", to = "v", when = "a & !b", reward = 1},
  {from = "u", to = "v", when = "b", reward = 2.5},
  {from = "v", to = "won", when = "a & !c", reward = 10},
  {from = "v", to = "lost", when = "c", reward = -1},
]
`

const imported = `# a comment
3 # start
[2, 7]
(3,3,'!F&!n',ConstantRewardFunction(0))
(3,1,'F&!n',ConstantRewardFunction(0.5))

( 1, 2, "g&!n", ConstantRewardFunction( 1 ) )  # paid, so a success
(1,2,'n|False',ConstantRewardFunction(-1))
(2,2,'True',RewardControl())
`

func readText(text string) *Task { return must(ParseText("m", text, ltlf.Default)) }

func alphabetOf(task *Task, props bool) []string {
	if props {
		return must(Props(nil, task))
	}
	return must(Alphabet(nil, nil, task))
}

func TestRunsOfMachines(t *testing.T) {
	for _, c := range [][3]string{
		{parallelEdges, "empty a b a c", "u:0 v:1 v:0 won:10 won:0"},
		{parallelEdges, "b c a", "v:2.5 lost:-1 lost:0"},
		{parallelEdges, "a+b a+c", "v:2.5 lost:-1"},
		{`otherwise = "fail"` + "\n" + parallelEdges, "a b", "v:1 failure:0"},
		{imported, "empty F g n", "3:0 1:0.5 success:1 success:0"},
		{imported, "F n", "1:0.5 failure:-1"},
		{imported, "F empty", "1:0.5 failure:0"},
		{imported, "F+n", "failure:0"},
	} {
		for _, props := range []bool{true, strings.Contains(c[1], "+")} {
			task := readText(c[0])
			var got []string
			for _, arrival := range must(must(task.Runner(alphabetOf(task, props), props, "")).Run(strings.Fields(c[1]))) {
				got = append(got, fmt.Sprint(arrival.State, ":", arrival.Reward))
			}
			if strings.Join(got, " ") != c[2] {
				t.Errorf("%s (props %v): got %v, want %s", c[1], props, got, c[2])
			}
		}
	}
}

func TestOverlapDependsOnTheAlphabet(t *testing.T) {
	task := readText(strings.Replace(parallelEdges, "a & !b", "a", 1))
	must(task.Machine(alphabetOf(task, false), ""))
	_, err := task.Graph(alphabetOf(task, true), true, "")
	wantError(t, "props", err, "guards overlap in state u: a (transition 1) and b (transition 2) both hold on a+b")
	_, err = task.Machine([]string{"a", "b", "c", "a+b"}, "")
	wantError(t, "sets", err, "both hold on a+b")
}

func TestImportedMachinesTakeTheFirstGuardThatHolds(t *testing.T) {
	task := readText("0\n[1]\n(0,1,'a',ConstantRewardFunction(1))\n(0,0,'b',ConstantRewardFunction(2))")
	for props, symbols := range map[bool][]string{false: {"b", "a+b"}, true: {"a", "b"}} {
		if run := must(must(task.Runner(symbols, props, "")).Run([]string{"b", "a+b"})); run[0].Reward != 2 || run[1].Reward != 1 {
			t.Errorf("props %v: %+v", props, run)
		}
	}
}

func TestMachinesTakeNoReward(t *testing.T) {
	for _, text := range []string{parallelEdges, imported} {
		task := readText(text)
		_, err := task.Machine(alphabetOf(task, false), automaton.Distance)
		wantError(t, text, err, "reward does not apply")
	}
}

var faults = [][4]string{
	{parallelEdges, `start = "u"`, "version = 2", "version is 2"},
	{parallelEdges, `start = "u"`, "", "name the first state"},
	{parallelEdges, `start = "u"`, `start = "won"`, "start state won cannot"},
	{parallelEdges, `accepting = ["won"]`, "", "name the accepting states"},
	{parallelEdges, `["won"]`, `["wonn"]`, `did you mean "won"`},
	{parallelEdges, `["lost"]`, `["lost", "won"]`, "both accepting and failing"},
	{parallelEdges, `["lost"]`, `[]`, "no transition leaves state lost"},
	{parallelEdges, `["lost"]`, `["lost", "v"]`, "transition 3 leaves state v"},
	{parallelEdges, `from = "u"`, `from = "uu"`, "no transition leads to state uu"},
	{parallelEdges, "failing", "faling", `m:3: unknown key "faling": did you mean "failing"`},
	{parallelEdges, "failing", "otherwise = 'die'\nfailing", "otherwise"},
	{parallelEdges, "failing", "symbols = ['a', 'b']\nfailing", `unknown symbol "c"`},
	{parallelEdges, `when = "b", `, "", "transition 2: it needs from, to and when"},
	{parallelEdges, `"b"`, `"F b"`, "is temporal"},
	{parallelEdges, `"b"`, `"b &"`, "transition 2: column 4"},
	{parallelEdges, "2.5", "nan", "finite"},
	{imported, "[2, 7]", "[2, x]", "m:3: expected the list"},
	{imported, "[2, 7]", "", "m:9: RewardControl depends"},
	{imported, "ConstantRewardFunction(0.5)", "half", `m:5: the reward "half"`},
	{imported, "[2, 7]", "[3]", "cannot be terminal"},
	{imported, "3 # start", "4", "no transition leaves the start state 4"},
	{imported, "0.5", "__import__('os')", "m:5: the reward"},
	{imported, "ConstantRewardFunction(0.5)", "RewardForward()", "only ConstantRewardFunction"},
	{imported, "'F&!n'", "'!(F|n)'", "cannot read the guard"},
	{imported, "(3,1,", "(3,", "m:5: expected a transition"},
}

func TestFaultsInMachines(t *testing.T) {
	for _, c := range faults {
		_, err := ParseText("m", strings.Replace(c[0], c[1], c[2], 1), ltlf.Default)
		wantError(t, c[2], err, c[3])
	}
}

// checkRoundTrip fails unless a graph's file reads back with the same rewards and outcomes.
func checkRoundTrip(t *testing.T, g *automaton.Graph) {
	t.Helper()
	text := string(must(EncodeTOML(g)))
	if trace := automaton.Separate(g, must(readText(text).Graph(g.Symbols, g.Props, ""))); trace != nil {
		t.Errorf("differs on %v:\n%s", trace, text)
	}
}

func TestEncodeTOML(t *testing.T) {
	for _, arg := range append(Names(), `F("a \"b\"" & X F "Goal")`) {
		task := parse(arg)
		checkRoundTrip(t, must(task.Graph(alphabetOf(task, false), false, "")))
		if task.Formula != nil {
			checkRoundTrip(t, must(task.Graph(alphabetOf(task, true), true, "")))
		}
	}
}

func TestSeparate(t *testing.T) {
	toml, text := parse("../examples/machines/coffee.toml"), parse("../examples/machines/coffee.txt")
	for _, c := range []struct {
		a, b *Task
		want string
	}{
		{toml, parse("office1"), ""},
		{text, parse("office1"), ""},
		{toml, parse("F(coffee & F office)"), "coffee plant office"},
		{toml, text, "coffee"},
		{parse("G !a"), parse("!a"), "empty a"},
	} {
		if got := must(Separate(c.a, c.b, must(Alphabet(nil, nil, c.a, c.b)), false)); strings.Join(got, " ") != c.want {
			t.Errorf("%s and %s: got %q, want %q", c.a, c.b, got, c.want)
		}
	}
}

func FuzzParseText(f *testing.F) {
	f.Add(parallelEdges)
	f.Add(imported)
	f.Add("0\n(0,0,'a',0)")
	for _, name := range []string{"plain-rewards.txt", "absorbing-goal.txt", "both-hold.txt"} {
		f.Add(testText(name))
	}
	for _, c := range faults {
		f.Add(strings.Replace(c[0], c[1], c[2], 1))
	}
	f.Fuzz(func(t *testing.T, text string) {
		task, err := ParseText("m", text, ltlf.Default)
		if err != nil || task.Formula != nil {
			return
		}
		for _, props := range []bool{false, true} {
			if g, err := task.Graph(alphabetOf(task, props), props, ""); err == nil {
				checkRoundTrip(t, g)
			}
		}
	})
}

func TestPastedCharactersAreNamed(t *testing.T) {
	for text, want := range map[string]string{"version = 1\nstart =\u00a0'u'": "U+00A0", "start = “u”": "'“'"} {
		if _, err := ParseText("m.toml", text, ltlf.Default); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: error %v, want %s", text, err, want)
		}
	}
}
