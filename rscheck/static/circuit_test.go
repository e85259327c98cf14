package static

import (
	"fmt"
	"math"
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
		file, _ := s.build(t.Context())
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
	c, err := Text{Path: "t.toml", TOML: fmt.Sprintf("concepts = [%s]\n%slabel = %q", strings.Join(names, ","), digitValues, strings.Join(terms, " + "))}.Circuit(t.Context())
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
