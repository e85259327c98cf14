package tasks

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
)

var traceFiles = map[string]string{
	"spaces":        "a b c\n\n# a comment\nb  empty # another\n",
	"bare comments": "#first\na b c #second\n## a, b\nb,empty,# third\n#\n",
	"a sheet":       "\ufeffa,b,c\r\nb,empty,\r\n,,\r\n",
	"semicolons":    "a; b; c\rb;empty;",
	"a sep line":    "sep=;\na;b;c\nb;empty",
	"tabs":          "a\tb\tc\nb\tempty\t\n",
	"quoted cells":  "\"a\",\"b\",\"c\"\n\"b\",\"empty\",\"\"\n",
	"JSON":          `["a", "b", "c"]` + "\n" + `[["b"], []]`,
}

func TestReadEpisodes(t *testing.T) {
	symbols := []string{"a", "b", "c", "empty"}
	for name, text := range traceFiles {
		if got, err := ReadEpisodes(writeFile(t, "traces", text), symbols); fmt.Sprint(got) != "[[0 1 2] [1 3]]" {
			t.Errorf("%s: got %v, %v", name, got, err)
		}
	}
	for text, want := range map[string]string{
		"a\na,,b": ":2: step 2 is blank", ",a": "step 1 is blank", "a\t\tb": "step 2 is blank", `"a","","b"`: "step 2 is blank",
		"a d": `:1: step 2: unknown symbol "d"`, "a+b": "use props",
		"a,b,#N/A,c": "step 3: #N/A is no symbol", "#N/A": "step 1: #N/A", "a #DIV/0! b": "step 2: #DIV/0!", "#7;a": "step 1: #7", "a\t#\tb": "step 2: #",
		`a "b`: "not closed", "[1]": "JSON array", "[]": "at least one step", "# none": "holds no trace",
	} {
		_, err := ReadEpisodes(writeFile(t, "traces", text), symbols)
		wantError(t, text, err, want)
	}
}

func FuzzSplitSteps(f *testing.F) {
	for _, text := range traceFiles {
		for line := range strings.Lines(text) {
			f.Add(line)
		}
	}
	f.Fuzz(func(t *testing.T, line string) {
		steps, err := SplitSteps(line)
		if err != nil {
			return
		}
		quoted := make([]string, len(steps))
		for i, step := range steps {
			quoted[i] = strconv.Quote(step)
		}
		if again, err := SplitSteps(strings.Join(quoted, ",")); err != nil || !slices.Equal(steps, again) {
			t.Errorf("%q came back as %q, %v", steps, again, err)
		}
	})
}

func TestJoinedStepsReadBack(t *testing.T) {
	steps := []string{"[x]", "a+b", "red key", "a,b", "#1", `"q"`, "empty"}
	if got := JoinSteps(steps); got != `"[x]" a+b "red key" "a,b" "#1" "\"q\"" empty` {
		t.Errorf("got %s", got)
	} else if read, err := SplitSteps(got); err != nil || !slices.Equal(read, steps) {
		t.Errorf("%s reads back as %q, error %v", got, read, err)
	}
}
