package picture

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/replays/internal/staged"
)

func TestGuardsHoldOfTheirOwnSetsAlone(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for range 300 {
		var parts [3][]string
		for _, set := range strings.Fields("empty a b c a+b a+c b+c a+b+c d a+d") {
			part := rng.IntN(len(parts))
			parts[part] = append(parts[part], set)
		}
		if parts[0] == nil || parts[1] == nil {
			continue
		}
		items := guards(parts[0], parts[1])
		for _, set := range slices.Concat(parts[0], parts[1]) {
			holds := slices.ContainsFunc(items, func(item string) bool {
				return !slices.ContainsFunc(strings.Split(item, " & "), func(literal string) bool {
					atom, negated := strings.CutPrefix(literal, "!")
					return automaton.Holds(set, atom) == negated
				})
			})
			if holds != slices.Contains(parts[0], set) {
				t.Fatalf("%v against %v gives %q, which is wrong of %s", parts[0], parts[1], items, set)
			}
		}
	}
}

func TestAStepCostIsNotMarkedAsAReward(t *testing.T) {
	all := staged.Unusual(t)
	for name, want := range map[string]float64{"mixed": -0.5, "floats": 0} {
		if usual, least := stepCost(all[name].Tasks[0].Machine, all[name].Episodes[0].Steps); usual != want || least != 0 {
			t.Errorf("%s: %v, %v", name, usual, least)
		}
	}
}
