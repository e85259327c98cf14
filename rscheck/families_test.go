package rscheck

import (
	"fmt"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/nrm/nrm/automaton"
)

func sequence(symbols []string) string {
	return "F(" + strings.Join(symbols, " & F(") + strings.Repeat(")", len(symbols))
}

// randomSequences returns a conjunction of two to four sequences of three to
// five steps over 12 to 20 symbols, which they may or may not share.
func randomSequences(rng *rand.Rand) auditCase {
	c := auditCase{Symbols: alphabet(12 + rng.IntN(9))}
	pool := rng.Perm(len(c.Symbols))
	share := rng.IntN(3)
	var parts []string
	for range 2 + rng.IntN(3) {
		var steps []string
		for range 3 + rng.IntN(3) {
			s := rng.IntN(len(c.Symbols) / max(share, 1))
			if share == 0 && len(pool) > 0 {
				s, pool = pool[0], pool[1:]
			}
			steps = append(steps, c.Symbols[s])
		}
		parts = append(parts, sequence(steps))
	}
	c.Formulas = []string{strings.Join(parts, " & ")}
	return c
}

// variants returns a case under every reward, on episodes and on all traces.
func (c auditCase) variants() (all []auditCase) {
	for _, reward := range automaton.Rewards {
		for _, support := range []string{"episodes", "all"} {
			v := c
			v.Name, v.Reward, v.Support = fmt.Sprintf("%s/%s/%s", c.Name, reward, support), reward, support
			all = append(all, v)
		}
	}
	return all
}

// checkLarge demands what can be known of a count too large for brute force:
// that it is reached with little work, and that Check admits a map and a
// random change to it just when the diagram holds them.
func checkLarge(t *testing.T, c auditCase, rng *rand.Rand) *big.Int {
	p := c.problem(t)
	maps := solveWithout(t, p, rules{})
	// This is about half a second.
	const mostWork = 100e6
	if maps.work > mostWork {
		t.Errorf("%s %v took %d steps", c.Name, c.Formulas, maps.work)
	}
	image := maps.Sample(rng)
	for range 2 {
		refusal, err := Check(t.Context(), p, image)
		held, _ := maps.extends(t.Context(), image)
		if err != nil || held != (refusal == nil) {
			t.Errorf("%s %v: map %v is held: %v; refusal %+v, error %v", c.Name, c.Formulas, image, held, refusal, err)
		}
		image[rng.IntN(len(image))] = rng.IntN(len(image))
	}
	return maps.Count()
}

func TestRandomSequences(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for range 25 {
		c := randomSequences(rng)
		// A support that says in so many words that anything may follow anything is searched without colours.
		p := c.problem(t)
		p.Support = orFree(nil, len(c.Symbols))
		want := solveWithout(t, p, rules{}).Count()
		for _, v := range c.variants() {
			if got := checkLarge(t, v, rng); got.Cmp(want) != 0 {
				t.Errorf("%s %v: %v maps, want %v", v.Name, v.Formulas, got, want)
			}
		}
	}
}

func TestScaleUnderEveryRewardAndOrder(t *testing.T) {
	if testing.Short() {
		t.Skip("audits sixty large cases")
	}
	rng := rand.New(rand.NewPCG(3, 4))
	for _, c := range readCases(t, "audit-scale.jsonl") {
		rng.Shuffle(len(c.Symbols), func(i, j int) { c.Symbols[i], c.Symbols[j] = c.Symbols[j], c.Symbols[i] })
		for _, v := range c.variants() {
			// Only a dead end that nothing pays for leaves more maps.
			hidden := v.Reward == automaton.Accept && v.Support == "episodes" && slices.Contains(v.problem(t).Machines[0].Outcomes, automaton.Failure)
			if got := checkLarge(t, v, rng); (got.String() == c.Maps) == hidden {
				t.Errorf("%s: %v maps, against %s by default", v.Name, got, c.Maps)
			}
		}
	}
}
