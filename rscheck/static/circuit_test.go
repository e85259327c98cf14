package static

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/rscheck"
)

const digitValues = "values = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]\n"

// The oracle adds up the probability of every combination, and the audit of the listed task counts the maps.
func TestACircuitGivesEachLabelItsProbability(t *testing.T) {
	for _, c := range []struct {
		label, more string
		factors     bool
		value       func(a, b, c, d int) int
	}{
		{"10*a + b + 10*c + d", "", true, func(a, b, c, d int) int { return 10*a + b + 10*c + d }},
		{"3 * (a % 2 - b) - c*c + 7 - d", "", true, func(a, b, c, d int) int { return 3*(a%2-b) - c*c + 7 - d }},
		{"a % 5 + b % 5 + c % 5 + 2 * (d % 5)", "", true, func(a, b, c, d int) int { return a%5 + b%5 + c%5 + 2*(d%5) }},
		{"a + b + c + d", `extractor = "per-concept"`, true, func(a, b, c, d int) int { return a + b + c + d }},
		{"a * b + c + d", "", false, func(a, b, c, d int) int { return a*b + c + d }},
		{"(a + b) % 3 + c + d", `extractor = "joint"`, false, func(a, b, c, d int) int { return (a+b)%3 + c + d }},
	} {
		text := Text{Path: "t.toml", TOML: fmt.Sprintf("concepts = ['a', 'b', 'c', 'd']\n%slabel = %q\n%s", digitValues, c.label, c.more)}
		circuit, err := text.Circuit(t.Context())
		if err != nil || (circuit.sum != nil) != c.factors {
			t.Fatal(c.label, err)
		}
		k, rng := len(circuit.Symbols), rand.New(rand.NewPCG(1, 2))
		prior, p := make([]float64, 4*k), [4][10]float64{}
		for step, concept := range circuit.Order {
			for v := range 10 {
				p[concept][v] = rng.Float64()
				prior[step*k+circuit.First[concept]+v] = p[concept][v]
			}
		}
		want := map[int]float64{}
		for i := range 10_000 {
			want[c.value(i/1000, i/100%10, i/10%10, i%10)] += p[0][i/1000] * p[1][i/100%10] * p[2][i/10%10] * p[3][i%10]
		}
		for label := -130; label < 210; label++ {
			number, ok := circuit.Find(strconv.Itoa(label))
			if ok != (want[label] > 0) {
				t.Errorf("%s: %d is found: %v", c.label, label, ok)
			} else if ok {
				if got := new(automaton.Trellis).LogLikelihood(circuit.Machine(number), prior, circuit.Signals(), automaton.Posterior{}); math.Abs(got-math.Log(want[label])) > 1e-9 {
					t.Errorf("%s: label %d has %v, want %v", c.label, label, math.Exp(got), want[label])
				}
			}
		}
		if circuit.Extractor != Shared {
			continue
		}
		s, _ := text.decode()
		file, _ := s.build(t.Context(), MaxCombinations)
		file.sum = nil
		count, _ := file.Count(t.Context(), Shared)
		problem, _ := circuit.Problem(nil)
		if maps, err := rscheck.Solve(t.Context(), problem); err != nil || maps.Count().Cmp(count) != 0 {
			t.Errorf("%s: got %v, %v, want %v maps", c.label, maps.Count(), err, count)
		}
	}
}

func TestALongSumKeepsACarry(t *testing.T) {
	var names, terms []string
	for i := range 30 {
		names, terms = append(names, fmt.Sprintf("'d%d'", i)), append(terms, fmt.Sprintf("10**%d * d%d", i%15, i))
	}
	text := fmt.Sprintf("concepts = [%s]\n%slabel = %q", strings.Join(names, ","), digitValues, strings.Join(terms, " + "))
	// With a network for each digit, the two digits of each place can be swapped.
	file := read(t, write(t, "t.toml", text))
	for extractor, want := range map[Extractor]int64{Shared: 1, PerConcept: 1 << 15} {
		if count, err := file.Count(t.Context(), extractor); err != nil || count.Int64() != want {
			t.Errorf("%s: %v maps, %v, want %d", extractor, count, err, want)
		}
	}
	if _, err := file.Count(t.Context(), Joint); !errors.Is(err, automaton.ErrLimit) {
		t.Errorf("joint: %v, want a limit", err)
	}
	c, err := Text{Path: "t.toml", TOML: text}.Circuit(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	prior := make([]float64, 300)
	for i := range prior {
		prior[i] = 1
	}
	// With every weight 1, the likelihood counts the n+1 ways to make n of two numbers.
	label, _ := c.Find("123456789012345")
	m := c.Machine(label)
	if got := math.Exp(new(automaton.Trellis).LogLikelihood(m, prior, c.Signals(), automaton.Posterior{})); math.Abs(got/123456789012346-1) > 1e-12 || m.States > 15*13 {
		t.Errorf("%v ways, in %d states", got, m.States)
	}
	if _, ok := c.Find("1999999999999999"); ok {
		t.Error("the largest sum ends in 8")
	}
}

// The oracle is the audit of the same task with every combination listed.
func TestASumIsAuditedAsItsListIs(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	terms := []string{"%s", "-%s", "2*%s", "%s %% 2", "(%s + 1) %% 2", "0*%s", "3*%s + 1", "%[1]s*%[1]s", "max(%s, 1)", "2*(%s %% 2)"}
	for i := range 150 {
		var parts []string
		for _, name := range []string{"a", "b", "c"} {
			parts = append(parts, "("+fmt.Sprintf(terms[rng.IntN(len(terms))], name)+")")
		}
		text := fmt.Sprintf("concepts = ['a', 'b', 'c']\nvalues = [0, 1, 2]\nlabel = %q\n%s", strings.Join(parts, " + "), []string{"", "values_of.b = [1, 0]"}[i%2])
		s, _ := Text{Path: "t.toml", TOML: text}.decode()
		var answers []string
		for _, most := range []int{0, MaxCombinations} {
			file, err := s.build(t.Context(), most)
			if err != nil || file.Listed() != (most > 0) {
				t.Fatal(text, err)
			}
			answer := fmt.Sprint(file.Ambiguity())
			for _, extractor := range []Extractor{file.Extractor, PerConcept} {
				maps, err := file.Solve(t.Context(), extractor)
				if err != nil {
					t.Fatal(text, err)
				}
				answer += fmt.Sprint(maps.Count(), maps.Readings())
			}
			answers = append(answers, answer)
		}
		if answers[0] != answers[1] {
			t.Errorf("%s\nas a sum: %s\nas a list: %s", text, answers[0], answers[1])
		}
	}
}

// A machine that reads 18 bits in any order would pass the limit on transitions.
func TestAListedSumNeedsNoMachineForEveryOrder(t *testing.T) {
	var names []string
	for i := range 18 {
		names = append(names, fmt.Sprint("x", i))
	}
	file := read(t, write(t, "t.toml", fmt.Sprintf("concepts = ['%s']\nvalues = [0, 1]\nlabel = %q", strings.Join(names, "', '"), strings.Join(names, " + "))))
	if count, err := file.Count(t.Context(), PerConcept); err != nil || !file.Listed() || count.Cmp(new(big.Int).MulRange(1, 18)) != 0 {
		t.Errorf("%v maps, %v, want 18!", count, err)
	}
}
