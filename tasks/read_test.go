package tasks

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/ltlf"
)

func testText(name string) string { return string(must(os.ReadFile(filepath.Join("testdata", name)))) }

// checkSame fails unless a task accepts what a formula does, when any atoms may hold together.
func checkSame(t *testing.T, task *Task, formula string, dialect ltlf.Dialect) {
	t.Helper()
	want := &Task{Formula: must(ltlf.Parse(formula, dialect))}
	if trace := must(Separate(task, want, must(Props(nil, task, want)), true)); trace != nil {
		t.Errorf("%s differs from %s on %v", task, formula, trace)
	}
}

// savedForms returns a text as editors and systems save it.
func savedForms(text string) []string {
	wide := "\xff\xfe"
	for _, c := range []byte(text) {
		wide += string([]byte{c, 0})
	}
	return []string{
		text, "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n"), strings.ReplaceAll(text, "\n", "\r"), wide,
		strings.TrimSpace(text), "\n\n" + strings.ReplaceAll(text, "\n", "  \n\n"),
	}
}

func TestFilesOfOtherTools(t *testing.T) {
	for name, formulas := range map[string][]string{
		"past.ltlf":          {"!door W key"},
		"task.hoa":           {"F(key & F door) & G !lava"},
		"to-finite.hoa":      {"G(a -> X F b)"},
		"ltlf2dfa.dot":       {"G(a -> X b) & F c"},
		"mona.dot":           {"v1 U v2"},
		"model.decl":         {`F "Open Ticket" & G("Open Ticket" -> F "Close Ticket")`},
		"one-a-line.txt":     {"F(gem & F door)", "!lava U pickaxe"},
		"plain-rewards.txt":  {"F(lever & X F gate)"},
		"absorbing-goal.txt": {"!lava U gem"},
		"both-hold.txt":      {"F(green & ball)"},
	} {
		for _, text := range savedForms(testText(name)) {
			// With no extension, only the content tells the format.
			all, err := ReadAll(writeFile(t, "task", text), ltlf.Default)
			if err != nil || len(all) != len(formulas) {
				t.Fatalf("%s as %q: %d tasks, error %v", name, text, len(all), err)
			}
			for i, task := range all {
				checkSame(t, task, formulas[i], ltlf.Default)
				if notes := task.Notes(must(task.Machine(alphabetOf(task, false), ""))); strings.Contains(fmt.Sprint(notes), "No trace") {
					t.Errorf("%s: %q", name, notes)
				}
			}
		}
	}
}

func TestLogWithSpacesInNames(t *testing.T) {
	symbols := alphabetOf(parse("testdata/model.decl"), false)
	for _, text := range append(savedForms(testText("spaced-names.csv")),
		"Open Ticket; Close Ticket ;\nOpen Ticket;;", "\"Open Ticket\"\tClose Ticket # done\nOpen Ticket # not yet") {
		if got, err := ReadEpisodes(writeFile(t, "log.csv", text), symbols); fmt.Sprint(got) != "[[0 1] [0]]" {
			t.Errorf("%q: got %v, %v", text, got, err)
		}
	}
	symbols = []string{"red", "key", "red key", `say "hi"`, "key+red key"}
	for text, want := range map[string]string{
		"red key":                  "[[0 1]]",
		"red key\nkey,red key":     "[[2] [1 2]]",
		"key red, red key+key":     "[[1 0 4]]",
		`"say ""hi""",red`:         "[[3 0]]",
		`red "red key", key "key"`: "[[0 2 1 1]]",
	} {
		if got, err := ReadEpisodes(writeFile(t, "log.csv", text), symbols); fmt.Sprint(got) != want {
			t.Errorf("%q: got %v, %v; want %s", text, got, err, want)
		}
	}
	_, err := ReadEpisodes(writeFile(t, "log.csv", "red,rad kay"), symbols)
	wantError(t, "a slip", err, `step 2: unknown symbol "rad kay": did you mean "red key"`)
}

func TestSeveralTasksInAFile(t *testing.T) {
	path := writeFile(t, "tasks.txt", "F a\n\nshapes # built in\nG b\n")
	var names []string
	for _, task := range must(ParseAll(path, ltlf.Default)) {
		if names = append(names, filepath.Base(task.Name)); parse(task.Name).String() != task.String() {
			t.Errorf("%s does not read back as %s", task.Name, task)
		}
	}
	if want := []string{"tasks.txt:1", "shapes", "tasks.txt:4"}; !slices.Equal(names, want) {
		t.Errorf("the names are %q, want %q", names, want)
	}
	for arg, want := range map[string]string{
		path: "the file holds 3", path + ":2": "starts on line 2",
		writeFile(t, "titled.txt", "Tasks\nF a\n"): `titled.txt:1: the task "Tasks" is a bare atom`,
	} {
		_, err := Parse(arg, ltlf.Default)
		wantError(t, arg, err, want)
	}
}

func TestPastAtTheFirstStepIsNoted(t *testing.T) {
	for formula, want := range map[string]bool{"F b & O a": true, "F(b & O a)": false} {
		task := parse(formula)
		if notes := task.Notes(must(task.Machine(alphabetOf(task, false), ""))); strings.Contains(fmt.Sprint(notes), "first step") != want {
			t.Errorf("%s: %q", formula, notes)
		}
	}
}

func TestEndingsOfImportedMachines(t *testing.T) {
	const costs = "(0,0,'!g&!l',-1)\n(0,1,'g',0)\n(0,2,'l',-9)\n"
	for _, c := range [][3]string{
		{testText("plain-rewards.txt"), "gate empty lever empty gate gate", "0:0 0:0 1:0 1:0 success:1 success:0"},
		{testText("absorbing-goal.txt"), "empty gem lava", "0:0 success:1 success:0"},
		{testText("absorbing-goal.txt"), "lava", "failure:-1"},
		{testText("both-hold.txt"), "green ball green+ball", "0:0 0:0 success:1"},
		{"0\n[1,2]\n" + costs, "empty g", "0:-1 success:0"},
		{"0\n[1,2]\n" + costs, "l", "failure:-9"},
		{"0\n" + costs, "g", "success:0"},
		{"0\n" + costs, "l", "failure:-9"},
		{"0\n[]\n" + costs + "(1,1,'g',0)\n(1,1,'!g',0)", "g", "success:0"},
		{"0\n[1]\n(0,0,'!g',-1)\n(0,1,'g',-1)", "g", "success:-1"},
		{"0\n[1,2]\n(0,1,'g',0)\n(0,2,'l',-1)", "empty g", "0:0 success:0"},
		// An ending that costs more than waiting, or that stops the pay, is no goal.
		{"0\n[1]\n(0,0,'!l',-1)\n(0,1,'l',-9)", "l", "failure:-9"},
		{"0\n[1]\n(0,0,'!l',1)\n(0,1,'l',0)", "l", "failure:0"},
		// A file that spells out its waiting fails where it is silent.
		{"0\n(0,0,'!g&!l',0)\n(0,1,'g',1)\n(1,1,'True',0)", "empty l", "0:0 failure:0"},
		// These states do not end an episode: a trap off the list, a goal that pays on, and one that can be lost.
		{"0\n[1]\n(0,1,'g',1)\n(0,2,'l',0)\n(2,2,'True',0)", "l g", "2:0 2:0"},
		{"0\n(0,1,'g',1)\n(1,1,'True',1)", "g g", "1:1 1:1"},
		{"0\n[]\n(0,0,'!g',0)\n(0,1,'g',1)\n(1,1,'!l',0)", "g l", "1:1 failure:0"},
		{"start = 0\naccepting = [1]\ntransition = [{from = 0, to = 1, when = 'a & b', reward = 1}]", "a a+b", "0:0 1:1"},
	} {
		task := readText(c[0])
		var got []string
		for _, arrival := range must(must(task.Runner(alphabetOf(task, false), false, "")).Run(strings.Fields(c[1]))) {
			got = append(got, fmt.Sprint(arrival.State, ":", arrival.Reward))
		}
		if strings.Join(got, " ") != c[2] {
			t.Errorf("%q on %s: got %v, want %s", c[0], c[1], got, c[2])
		}
	}
}

// fuzzFormat checks that a reader refuses a text in words or gives a task whose automaton agrees with the evaluator.
func fuzzFormat(f *testing.F, name string, seeds ...string) {
	for _, seed := range seeds {
		f.Add(seed, []byte{1, 0, 2, 7})
	}
	f.Fuzz(func(t *testing.T, text string, steps []byte) {
		all, err := parseAllText(name, text, ltlf.Default, 0)
		if err != nil && !strings.HasPrefix(err.Error(), name) {
			t.Fatalf("the error does not name the file: %v", err)
		}
		for _, task := range all {
			symbols, err := Alphabet(nil, nil, task)
			if err != nil {
				t.Fatal(err)
			}
			m, err := task.Machine(symbols, "")
			if task.Formula == nil || errors.Is(err, automaton.ErrLimit) {
				continue
			} else if err != nil {
				t.Fatal(err)
			}
			q, trace := 0, [][]string(nil)
			for _, step := range steps {
				s := int(step) % len(symbols)
				q = m.Step(q, s)
				trace = append(trace, slices.DeleteFunc(task.Atoms(), func(atom string) bool { return !automaton.Holds(symbols[s], atom) }))
			}
			if m.Accepting(q) != task.Formula.Holds(trace) {
				t.Fatalf("the automaton is wrong on %v", trace)
			}
		}
	})
}

func FuzzFormulas(f *testing.F) {
	fuzzFormat(f, "m", testText("one-a-line.txt"), testText("past.ltlf"), "F(a S X b)\nH Y F c\npaper1")
}
