package rscheck

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/nrm/nrm/automaton"
)

func builtIn(t tb, name string) Problem {
	return auditCase{Formulas: []string{name}, Symbols: fiveSymbols}.problem(t)
}

// reading returns the confusion of a grounder that follows a map on all but some of 20 frames a symbol.
func reading(wrong float64, image ...int) [][]float64 {
	confusion := make([][]float64, len(image))
	for s, t := range image {
		if confusion[s] = make([]float64, len(image)); t != Unshown {
			confusion[s][t], confusion[s][(t+1)%len(image)] = 20-wrong, wrong
		}
	}
	return confusion
}

func TestVerdicts(t *testing.T) {
	for _, c := range []struct {
		task      string
		confusion [][]float64
		want      string
	}{
		{"figure13", reading(1, 0, 1, 2, 3, 4), "grounded 0.95 0.95 [0 1 2 3 4] [0 1 2 3 4] true"},
		{"figure13", reading(2, 0, 1, 2, 3, 4), "unlearned 0.90 0.90 [0 1 2 3 4] [0 1 2 3 4] true"},
		{"figure13", reading(0, 3, 1, 2, 0, 4), "shortcut 0.60 1.00 [3 1 2 0 4] [3 1 2 0 4] true"},
		{"figure13", reading(0, 0, 1, 2, 0, 4), "unlearned 0.80 0.80 [0 1 2 0 4] [0 1 2 3 4] false"},
		{"figure13", reading(0, 3, Unshown, 2, Unshown, 4), "shortcut 0.67 1.00 [3 -1 2 -1 4] [3 1 2 0 4] true"},
		{"paper3", reading(0, 0, 1, 4, 4, 4), "shortcut 0.60 1.00 [0 1 4 4 4] [0 1 4 4 4] true"},
	} {
		g, err := Judge(t.Context(), builtIn(t, c.task), c.confusion)
		got := fmt.Sprintf("%s %.2f %.2f %v %v %v", g.Verdict, g.Accuracy, g.TaskAccuracy, g.Mapping, g.BestAdmitted, g.Admitted)
		if err != nil || got != c.want {
			t.Errorf("%s: got %s, error %v; want %s", c.task, got, err, c.want)
		}
	}
}

func TestJudgeFindsOneMapAmongVeryMany(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for _, c := range readCases(t, "audit-scale.jsonl") {
		maps := solveWithout(t, c.problem(t), rules{})
		image, confusion := maps.Sample(rng), noise(len(c.Symbols))
		for s, to := range image {
			confusion[s][to] += 1e5
		}
		if g, err := maps.Judge(t.Context(), confusion); err != nil || g.Verdict != Shortcut || !g.Admitted || !slices.Equal(g.BestAdmitted, image) {
			t.Errorf("%s: got %+v, error %v; want %v", c.Name, g, err, image)
		}
	}
}

func TestSamplesAreUniform(t *testing.T) {
	// The swap sends two symbols to one and one to two, so the branches differ in size: 4 maps and 2.
	maps := solveWithout(t, auditCase{Formulas: []string{"F(s0 | s1) & F s2"}, Symbols: alphabet(4)}.problem(t), rules{})
	rng, draws := rand.New(rand.NewPCG(1, 2)), map[string]float64{}
	for range 6000 {
		draws[fmt.Sprint(maps.Sample(rng))]++
	}
	for image := range maps.All() {
		if n := draws[fmt.Sprint(image)]; math.Abs(n-1000) > 120 {
			t.Errorf("%v was drawn %v times of 6000, want about 1000", image, n)
		}
	}
	if got, want := maps.Shares()[2], []float64{1.0 / 6, 1.0 / 6, 4.0 / 6, 0}; !slices.Equal(got, want) {
		t.Errorf("shares %v, want %v", got, want)
	}
}

func TestLines(t *testing.T) {
	for _, c := range []struct {
		auditCase
		want string
	}{
		{auditCase{Formulas: []string{"figure13"}, Pin: []string{"gem"}}, "No shortcuts"},
		{auditCase{Formulas: []string{"paper2"}}, "pickaxe, lava and door can trade places. gem and empty are ignored by the task, and can collapse into one. No symbol is safe."},
		{auditCase{Formulas: []string{"paper8"}}, "door and gem can collapse into one. pickaxe, lava and empty are safe"},
		{auditCase{Formulas: []string{"paper7"}, Injective: true}, "gem and empty can be swapped. The task ignores gem and empty."},
		{auditCase{Formulas: []string{"paper7"}, Reward: automaton.Accept}, "door can be read as pickaxe, gem or empty."},
		{auditCase{Formulas: []string{"F gem"}, World: &gridWorld{[]string{"@G"}, map[string]string{"G": "gem"}, 9}}, "pickaxe, lava and door can collapse into one. pickaxe, lava and door can be read as gem or empty."},
	} {
		c.Symbols = fiveSymbols
		summary, err := Summarize(t.Context(), c.problem(t))
		if got := strings.Join(summary.Lines(), " "); err != nil || !strings.Contains(got, c.want) {
			t.Errorf("%v: got %q, error %v; want %q", c.Formulas, got, err, c.want)
		}
	}
}

// impatient is a context that ends after it has been asked some number of times.
type impatient struct {
	context.Context
	left int
}

func (c *impatient) Err() error {
	if c.left--; c.left < 0 {
		return context.Canceled
	}
	return nil
}

func TestStoppingGivesALowerBound(t *testing.T) {
	for _, injective := range []bool{false, true} {
		p := visits(7, 1, 10).problem(t)
		p.Injective = injective
		whole, bounds := solveWithout(t, p, rules{}).Count(), map[string]bool{}
		for patience := 0; ; patience++ {
			count, err := Count(&impatient{t.Context(), patience}, p)
			if err == nil {
				if count.Cmp(whole) != 0 {
					t.Errorf("a search with little time to spare counted %v, want %v", count, whole)
				}
				break
			}
			stopped, ok := errors.AsType[*Incomplete](err)
			if !ok || !errors.Is(err, context.Canceled) || stopped.AtLeast.Sign() <= 0 || stopped.AtLeast.Cmp(whole) > 0 {
				t.Fatalf("error %v, for a count of %v", err, whole)
			}
			bounds[stopped.AtLeast.String()] = true
		}
		if len(bounds) < 2 {
			t.Errorf("the bound never grew: %v", bounds)
		}
	}
}

func TestClosedForms(t *testing.T) {
	factorial := func(n int64) *big.Int { return new(big.Int).MulRange(1, n) }

	// A symbol that is never seen can be read as anything, which leaves no step to branch on.
	unseen := auditCase{Formulas: []string{sequence(alphabet(40))}, Symbols: alphabet(41), Injective: true}.problem(t)
	unseen.Support = Recorded([][]int{{0}})

	// Minimising this chain by rounds would take one round for each state.
	const n = 20_000
	chain := &automaton.Machine{Table: automaton.Table{Symbols: alphabet(3)}, Outcomes: make([]automaton.Outcome, n+1)}
	for q := range int32(n) {
		chain.Next, chain.Rewards = append(chain.Next, q+1, q, q), append(chain.Rewards, 1, 0, 0)
	}
	chain.Next, chain.Rewards, chain.Outcomes[n] = append(chain.Next, n, n, n), append(chain.Rewards, 0, 0, 0), automaton.Success

	// Every step from state 1 ends the episode unpaid, yet it is no terminal state: reading s1 as s0 shows a step later.
	doomed := &automaton.Machine{
		Table:    automaton.Table{Symbols: alphabet(2), Next: []int32{0, 1, 2, 2, 2, 2}},
		Rewards:  make([]float64, 6),
		Outcomes: []automaton.Outcome{2: automaton.Failure},
	}

	for name, c := range map[string]struct {
		Problem
		want *big.Int
	}{
		"doomed": {Problem{Machines: []*automaton.Machine{doomed}, Support: Recorded([][]int{{1, 0}})}, big.NewInt(2)},
		"unseen": {unseen, factorial(40)},
		"chain":  {Problem{Machines: []*automaton.Machine{chain}}, big.NewInt(4)},
	} {
		if got, err := Count(t.Context(), c.Problem); err != nil || got.Cmp(c.want) != 0 {
			t.Errorf("%s: %v maps, error %v; want %v", name, got, err, c.want)
		}
	}
}

func TestInjectiveLabelsOfManyAlikeSymbols(t *testing.T) {
	const symbols = 400
	p := visits(1, 0, symbols).problem(t)
	p.Injective = true
	maps, err := Solve(t.Context(), p)
	if err != nil {
		t.Fatal(err)
	}
	// The goal cannot move, and the last of the others has nowhere left to go.
	if labels, err := maps.Labels(t.Context()); err != nil || len(labels.Symbols) != symbols-2 || !labels.Smallest {
		t.Errorf("%d labels, smallest %v, error %v", len(labels.Symbols), labels.Smallest, err)
	}
}

func TestBadInput(t *testing.T) {
	machines := builtIn(t, "paper1").Machines
	for want, p := range map[string]Problem{
		"no task":             {},
		"different alphabets": {Machines: slices.Concat(machines, visits(2, 0, 5).problem(t).Machines)},
		"pin 5":               {Machines: machines, Pins: []int{5}},
		"reads symbol 7":      {Machines: machines, Support: Recorded([][]int{{7}})},
		"starts at node 0":    {Machines: machines, Support: &Support{Starts: []int32{0}}},
		"horizon is -1":       {Machines: machines, Support: &Support{Horizon: -1}},
		"limit reached":       visits(1, 0, MaxSymbols+1).problem(t),
	} {
		if _, err := Count(t.Context(), p); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error %v, want %q", err, want)
		}
	}
	p := Problem{Machines: machines}
	for want, confusion := range map[string][][]float64{
		"5 by 5":    reading(0, 0, 1),
		"no count":  reading(math.NaN(), 0, 1, 2, 3, 4),
		"all zeros": reading(0, slices.Repeat([]int{Unshown}, 5)...),
	} {
		if _, err := Judge(t.Context(), p, confusion); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error %v, want %q", err, want)
		}
	}
	if _, err := Check(t.Context(), p, []int{0, 1, 2, 3, 5}); err == nil {
		t.Error("a map to a sixth symbol was accepted")
	}
}
