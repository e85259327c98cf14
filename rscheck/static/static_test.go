package static

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat/combin"

	"github.com/nrm/nrm/automaton"
)

const examples = "../../examples/static"

func read(t testing.TB, path string) *File {
	file, err := ReadFile(t.Context(), path)
	if err != nil {
		t.Fatal(err)
	}
	return file
}

func TestShippedExamples(t *testing.T) {
	want := map[string]string{
		"digit-sum.toml": "shared 60", "digit-sum-more.toml": "shared 1", "sum-and-product.toml": "shared 4",
		"mnist-half.toml": "shared 3", "xor2.toml": "shared 2", "three-digit-sum.toml": "shared 1",
		"and3.cnf": "per-concept 6", "and3-only-111.toml": "per-concept 48", "and3-only-011.toml": "per-concept 336",
		"xor3.toml": "per-concept 24", "xor3-one-seen.toml": "per-concept 192", "xor12.toml": "per-concept 980995276800",
		"binary-number.toml": "joint 1", "or2.toml": "joint 27",
	}
	entries, err := os.ReadDir(examples)
	if err != nil || len(entries) != len(want) {
		t.Fatalf("%d examples, error %v; want %d", len(entries), err, len(want))
	}
	for name, want := range want {
		file := read(t, filepath.Join(examples, name))
		if count, err := file.Count(t.Context(), file.Extractor); err != nil || fmt.Sprint(file.Extractor, " ", count) != want {
			t.Errorf("%s: %s %v, error %v; want %s", name, file.Extractor, count, err, want)
		}
	}
}

func TestComplexityAndAmbiguity(t *testing.T) {
	for name, want := range map[string]string{
		"binary-number.toml": "3 [] []",
		"or2.toml":           "1.5 [] []", // (3 + 1 + 1 + 1) / 4
		"xor2.toml":          "2 [0 0] [1 1]",
		"digit-sum.toml":     "92 [] []", // (90 + 94) / 2
	} {
		file := read(t, filepath.Join(examples, name))
		if a, b, ambiguous := file.Ambiguity(); fmt.Sprint(file.Complexity(), a, b) != want || ambiguous != (a != nil) {
			t.Errorf("%s: got %v %v %v, want %s", name, file.Complexity(), a, b, want)
		}
	}
}

// table is a random task, with the plain definitions of the three counts.
type table struct {
	sizes     []int
	labels    map[string]int
	all, seen [][]int
}

func (b table) label(combination []int) int { return b.labels[fmt.Sprint(combination)] }

func (b table) keeps(read func(combination []int) []int) bool {
	return !slices.ContainsFunc(b.seen, func(c []int) bool { return b.label(read(c)) != b.label(c) })
}

func (b table) shared() int {
	n := b.sizes[0]
	distinct := map[string]bool{}
	for _, image := range combin.Cartesian(slices.Repeat([]int{n}, n)) {
		onSeen := slices.Repeat([]int{-1}, n)
		if b.keeps(func(c []int) (read []int) {
			for _, v := range c {
				read, onSeen[v] = append(read, image[v]), image[v]
			}
			return read
		}) {
			distinct[fmt.Sprint(onSeen)] = true
		}
	}
	return len(distinct)
}

func (b table) perConcept() (count int) {
	for _, to := range combin.Permutations(len(b.sizes), len(b.sizes)) {
		var choices, first []int
		for c, n := range b.sizes {
			first = append(first, len(choices))
			choices = append(choices, slices.Repeat([]int{b.sizes[to[c]]}, n)...)
		}
		for _, image := range combin.Cartesian(choices) {
			if b.keeps(func(combination []int) []int {
				read := make([]int, len(to))
				for c, v := range combination {
					read[to[c]] = image[first[c]+v]
				}
				return read
			}) {
				count++
			}
		}
	}
	return count
}

func (b table) joint() (count int) {
	for _, image := range combin.Cartesian(slices.Repeat([]int{len(b.all)}, len(b.seen))) {
		i := -1
		if b.keeps(func([]int) []int { i++; return b.all[image[i]] }) {
			count++
		}
	}
	return count
}

func TestRandomTasksAgreeWithBruteForce(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	shapes := [][]int{{2}, {4}, {2, 2}, {3, 3}, {2, 3}, {2, 2, 2}, {2, 3, 2}, {2, 2, 2, 2}}
	rounds := 240
	if testing.Short() {
		rounds = 24
	}
	for round := range rounds {
		b := table{sizes: shapes[round%len(shapes)], labels: map[string]int{}}
		b.all = combin.Cartesian(b.sizes)
		// A label that depends only on the sum has symmetries, which a random table seldom does.
		kinds, bySum := 1+rng.IntN(4), rng.Perm(8)
		symmetric := rng.IntN(2) == 0
		for _, c := range b.all {
			label, sum := rng.IntN(kinds), 0
			for _, v := range c {
				sum += v
			}
			if symmetric {
				label = bySum[sum] % kinds
			}
			b.labels[fmt.Sprint(c)] = label
		}
		var seen [][]int
		if b.seen = b.all; rng.IntN(3) > 0 {
			for _, i := range rng.Perm(len(b.all))[:1+rng.IntN(len(b.all))] {
				seen = append(seen, b.all[i])
			}
			b.seen = seen
		}
		var concepts []Concept
		for c, n := range b.sizes {
			concepts = append(concepts, Concept{fmt.Sprint("c", c), []string{"p", "q", "r", "s"}[:n]})
		}
		task, err := New(t.Context(), concepts, func(c []int) (string, error) { return fmt.Sprint(b.label(c)), nil }, seen)
		if err != nil {
			t.Fatal(err)
		}
		want := map[Extractor]int{PerConcept: b.perConcept()}
		if task.SharesValues() {
			want[Shared] = b.shared()
		}
		if len(b.seen) <= 3 || len(b.all) <= 4 {
			want[Joint] = b.joint()
		}
		for extractor, want := range want {
			if got, err := task.Count(t.Context(), extractor); err != nil || got.Int64() != int64(want) {
				t.Fatalf("%+v, %s: %v maps, error %v; want %d", b, extractor, got, err, want)
			}
		}
	}
}

func write(t testing.TB, name, text string) string {
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

const twoBits = "concepts = ['a', 'b']\nvalues = [0, 1]\n"

func TestKindsOfValueAndLabel(t *testing.T) {
	for text, want := range map[string]int{
		twoBits + "label = 'a == 1 ? b : b * 1.0'":                            2, // 1 and 1.0 are one label
		twoBits + "label = 'a == 1 ? 1 : \"1\"'":                              2, // 1 and "1" are two
		twoBits + "label = '(a - b) * 0.0'":                                   1, // so are 0 and −0 one
		"concepts = ['max', 'count']\nvalues = [0, 1]\nlabel = 'max + count'": 3,
		"concepts = ['shape', 'big']\nlabel = 'shape == \"box\" and big'\n[values_of]\nshape = ['box', 'ball']\nbig = [false, true]": 2,
	} {
		if _, _, labels := read(t, write(t, "task.toml", text)).Size(); labels != want {
			t.Errorf("%s: %d labels, want %d", text, labels, want)
		}
	}
}

func TestLabelsMeanWhatTheySay(t *testing.T) {
	const threeBits = "concepts = ['a', 'b', 'c']\nvalues = [0, 1]\n"
	for text, want := range map[string][]int32{
		twoBits + "label = 'a or b'":                     {0, 1, 1, 1},
		twoBits + "label = '!a && b'":                    {0, 1, 0, 0},
		twoBits + "label = 'a ? b : 0'":                  {0, 0, 0, 1},
		twoBits + "label = 'a in [true]'":                {0, 0, 1, 1},
		twoBits + "label = '(a == b) not in 1..2'":       {0, 1, 1, 0},
		twoBits + "label = 'a * 0.1 + b * 0.2 in [0.3]'": {0, 0, 0, 1},
		twoBits + "label = 'a == true'":                  {0, 0, 1, 1},
		twoBits + "label = ['a + b', 'a * b']":           {0, 1, 1, 2},
		twoBits + "label = '2 ^ a + b ^ 2'":              {0, 1, 1, 2},
		twoBits + "label = 'a * 0.3 + b * (0.1 + 0.2)'":  {0, 1, 1, 2},
		twoBits + "label = 'a * 0.3 == b * (0.1 + 0.2)'": {0, 1, 1, 0},
		twoBits + "label = 'count([a, b], # == 1)'":      {0, 1, 1, 2},
		"concepts = ['a', 'b']\nvalues = ['9', '10']\nlabel = ['a + b', 'a == \"9\" and b in [\"9\"]']": {0, 1, 1, 2},
		"concepts = ['a', 'b']\nvalues = ['9', '10']\nlabel = 'a < b'":                                  {0, 1, 0, 0},
		threeBits + "label = 'a != b != c'":                                                             {0, 1, 1, 0, 1, 0, 0, 1},
	} {
		if got := read(t, write(t, "task.toml", text)).labels; !slices.Equal(got, want) {
			t.Errorf("%s: labels %v, want %v", text, got, want)
		}
	}
}

func TestBadFiles(t *testing.T) {
	for _, c := range [][3]string{
		{"t.toml", twoBits, "either as an expression"},
		{"t.toml", twoBits + "label = 'a + c'", "unknown name c"},
		{"t.toml", twoBits + "label = 'a % b'", "the label of (0, 0)"},
		{"t.toml", twoBits + "label = 'now()'", "now"},
		{"t.toml", twoBits + "label = 'a ^ b'", "write a != b or a ** b"},
		{"t.toml", twoBits + "label = 'a + b and a'", "the label of (1, 1): 2 is neither true nor false"},
		{"t.toml", "concepts = ['a']\nvalues = [false, true]\n" + `label = 'a == "true"'`, "leave out the quotes"},
		{"t.toml", twoBits + "label = 1", "no expression"},
		{"t.toml", "concepts = ['a']\nvalues = ['red', 'green']\n" + `label = 'a != "rde"'`, `did you mean "red"`},
		{"t.toml", twoBits + "lable = 'a'", `did you mean "label"`},
		{"t.toml", twoBits + "label = 'a'\nseen = [[0, 2]]", `seen combination 1, concept b: unknown value "2"`},
		{"t.toml", twoBits + "label = 'a'\nseen = [[0]]", "has 1 values, for 2 concepts"},
		{"t.toml", twoBits + "label = 'a'\nseen = []", "no combination is seen"},
		{"t.toml", twoBits + "label = 'a'\nextractor = 'share'", `did you mean "shared"`},
		{"t.toml", twoBits + "label = 'a'\n[values_of]\nc = [1, 2]", `unknown concept "c"`},
		{"t.toml", "concepts = ['a', 'a']\nvalues = [0, 1]\nlabel = 'a'", "two concepts are named a"},
		{"t.toml", "concepts = ['a']\nvalues = [1, 1]\nlabel = 'a'", "the value 1 twice"},
		{"t.toml", "concepts = ['a']\nvalues = [[1], 2]\nlabel = 'a'", "no number, string or boolean"},
		{"t.toml", "concepts = ['a']\nlabel = 'a'", "concept a has no values"},
		{"t.toml", "label = '1'", "no concepts"},
		{"t.cnf", "1 2 0", "t.cnf:1: expected the header"},
		{"t.cnf", "c nothing", "has no header"},
		{"t.cnf", "p cnf 2 1\n1 3 0", `t.cnf:2: "3" is no literal`},
		{"t.cnf", "p cnf 2 1\n1 2", "does not end with 0"},
		{"t.cnf", "p cnf 2 2\n1 2 0", "promises 2 clauses, but there are 1"},
	} {
		if _, err := ReadFile(t.Context(), write(t, c[0], c[1])); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%q: error %v, want %q", c[1], err, c[2])
		}
	}
	if _, err := ReadFile(t.Context(), write(t, "t.cnf", "p cnf 23 0")); !errors.Is(err, automaton.ErrLimit) {
		t.Errorf("23 variables: error %v, want a limit", err)
	}
}

func TestDIMACSAsItIsSaved(t *testing.T) {
	file := read(t, write(t, "xor.cnf", "\ufeffc XOR\r\np  cnf\t2 2 \r\n 1 2\r\n0 -1 -2 0\r\n%\r\n0\r\n"))
	if want := []int32{0, 1, 1, 0}; !slices.Equal(file.labels, want) {
		t.Errorf("labels %v, want %v", file.labels, want)
	}
}

func FuzzDIMACS(f *testing.F) {
	f.Add("c x\np cnf 3 2\n1 -2 0\n3 0\n")
	f.Fuzz(func(t *testing.T, text string) {
		formula, err := parseDIMACS("f", text)
		if err != nil {
			return
		}
		for _, c := range formula.clauses {
			if (c.ones|c.zeros)>>formula.variables != 0 {
				t.Errorf("clause %+v is outside %d variables", c, formula.variables)
			}
		}
	})
}

func BenchmarkExamples(b *testing.B) {
	for _, name := range []string{"digit-sum.toml", "three-digit-sum.toml", "xor12.toml"} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				file := read(b, filepath.Join(examples, name))
				if _, err := file.Count(b.Context(), file.Extractor); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
