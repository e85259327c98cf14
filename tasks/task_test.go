package tasks

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/ltlf"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func parse(arg string) *Task { return must(Parse(arg, ltlf.Default)) }

func writeFile(t *testing.T, name, text string) string {
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func wantError(t *testing.T, input string, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("%q: got %v, want an error with %q", input, err, part)
	}
}

func TestBuiltinStates(t *testing.T) {
	for name, want := range map[string]int{
		"paper1": 4, "paper2": 8, "paper3": 3, "paper4": 6, "paper5": 5, "paper6": 5, "paper7": 4, "paper8": 4, "figure13": 6,
		"office1": 4, "office2": 4, "office3": 6, "office4": 6, "letters": 17,
	} {
		task := parse(name)
		if got := must(task.Machine(task.Symbols, "")).States(); got != want {
			t.Errorf("%s: %d states, want %d", name, got, want)
		}
	}
}

func TestSlipsOfBuiltinNames(t *testing.T) {
	for _, arg := range []string{"figure31", "paper9", "Figure13", "office", "figure-13"} {
		_, err := Parse(arg, ltlf.Default)
		wantError(t, arg, err, "unknown task")
	}
	for _, arg := range []string{"a", "pickaxe", "coffee", "(paper9)"} {
		task := parse(arg)
		notes := task.Notes(must(task.Machine(must(Alphabet(nil, nil, task)), "")))
		if len(notes) != 1 || !strings.Contains(notes[0], "no built-in task") {
			t.Errorf("%s: got the notes %q", arg, notes)
		}
	}
}

func TestNotes(t *testing.T) {
	for formula, want := range map[string][]string{
		"F a": nil, "G F a": {"lost again"}, "G !a": {"lost again", "Empty steps"}, "F(a & b)": {"No trace"},
	} {
		task := parse(formula)
		if got := task.Notes(must(task.Machine([]string{"a", "b", "empty"}, ""))); !slices.EqualFunc(got, want, strings.Contains) {
			t.Errorf("%s: got %q, want %q", formula, got, want)
		}
	}
}

func TestAlphabet(t *testing.T) {
	for _, c := range []struct{ given, world, tasks, want string }{
		{"", "", "F b & F a", "b a empty"},
		{"", "", "empty U a", "a empty"},
		{"", "", "F key,paper1", "key pickaxe lava door gem empty"},
		{"", "x a empty", "F a", "x a empty"},
		{"lava pickaxe", "x empty", "paper1", "lava pickaxe"},
	} {
		var all []*Task
		for arg := range strings.SplitSeq(c.tasks, ",") {
			all = append(all, parse(arg))
		}
		if got := strings.Join(must(Alphabet(strings.Fields(c.given), strings.Fields(c.world), all...)), " "); got != c.want {
			t.Errorf("%v: got %s", c, got)
		}
	}
	_, err := Alphabet(nil, []string{"lava", "empty"}, parse("F lavq"))
	wantError(t, "lavq", err, `not in the world: unknown symbol "lavq": did you mean "lava"?`)
}

func TestRewardsOfAFormula(t *testing.T) {
	task := parse("F(a & F b) & G !c")
	for reward, want := range map[automaton.Reward][]float64{"": {50, 0, -150}, automaton.Sparse: {0, 0, -100}, automaton.Accept: {0, 0, 0}} {
		for i, arrival := range must(must(task.Runner([]string{"a", "b", "c"}, false, reward)).Run([]string{"a", "a", "c"})) {
			if arrival.Reward != want[i] {
				t.Errorf("%q: step %d pays %g, want %g", reward, i+1, arrival.Reward, want[i])
			}
		}
	}
}

func TestBuiltInNamesAreNotSilentlyAtoms(t *testing.T) {
	if got, want := parse(writeFile(t, "task.ltlf", "# the usual\nfigure13\n")), parse("figure13"); !reflect.DeepEqual(got, want) {
		t.Errorf("a file that names figure13 gave %v", got)
	}
	for _, arg := range []string{"paper1 & G !gem", "(paper1)"} {
		task := parse(arg)
		notes := task.Notes(must(task.Machine(must(Alphabet(nil, nil, task)), "")))
		if len(notes) == 0 || !strings.HasPrefix(notes[0], "paper1 is read as a symbol") || strings.Contains(strings.Join(notes, " "), "is no built-in") {
			t.Errorf("%s: notes %q", arg, notes)
		}
	}
}

func TestMachinesAreKnownHoweverTheyAreSpelled(t *testing.T) {
	for _, text := range []string{
		"transition = [{from = 0, to = 1, when = 'a'}]\nstart = 0\naccepting = [1]\n",
		"00\n[01]\n(0,1,'a',ConstantRewardFunction(1))\n",
	} {
		m := must(parse(writeFile(t, "task.rm", text)).Machine([]string{"a"}, ""))
		if m.Outcomes[m.Step(0, 0)] != automaton.Success {
			t.Errorf("%q does not succeed on a", text)
		}
	}
}

func TestBinaryFilesAreRefusedBriefly(t *testing.T) {
	for _, text := range []string{"\x7fELF\x00\x01", strings.Repeat("x", 1<<20)} {
		if _, err := ReadEpisodes(writeFile(t, "traces", text), []string{"a"}); err == nil || len(err.Error()) > 500 {
			t.Errorf("error %.600v", err)
		}
	}
}

func TestEverySetOfTwelveAtoms(t *testing.T) {
	task := must(Parse("F(a & b & F(c & d & F(e | f))) & G(g -> F(h & i)) & G !(j & k & l)", ltlf.Default))
	symbols := must(Subsets(nil, nil, task))
	states, _, _ := task.Count(task.Atoms(), true, "")
	if m := must(task.Machine(symbols, "")); len(symbols) != 1<<12 || m.States() != states || symbols[12] != "a+b" || symbols[1<<12-1] != automaton.Empty {
		t.Errorf("%d symbols and %d states, want 4096 and %d", len(symbols), m.States(), states)
	}
}
