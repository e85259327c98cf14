package tasks

import (
	"math/rand/v2"
	"slices"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/ltlf"
)

// family is a kind of task that a Sampler draws.
type family struct {
	name string
	// depth and conjuncts are the defaults.
	depth, conjuncts span
	// atoms returns the fewest that its largest task needs.
	atoms func(depth, conjuncts int) int
	// draw returns a chain of each depth.
	draw func(symbols []string, depths []int, rng *rand.Rand) []*ltlf.Formula
}

// The last three are those of LTL2Action (Vaezipoor et al., 2021) and SymGroundMultiTask, with their ranges for training.
var families = []family{
	{"mixed", span{1, 2}, span{1, 1}, func(int, int) int { return 1 }, mixedChains},
	{"order", span{1, 5}, span{1, 4}, func(int, int) int { return 4 }, orderChains},
	{"avoid", span{1, 3}, span{1, 2}, func(depth, conjuncts int) int { return 2 * depth * conjuncts }, avoidChains},
	{"global-avoid", span{1, 3}, span{1, 2}, func(depth, conjuncts int) int { return depth*conjuncts + 1 }, globalAvoidChains},
}

// reach is the formula that comes to a goal, with nothing avoided before it. Avoided may be nil.
func reach(goal, avoided *ltlf.Formula) *ltlf.Formula {
	if avoided == nil {
		return apply(ltlf.Eventually, goal)
	}
	return apply(ltlf.Until, apply(ltlf.Not, avoided), goal)
}

// shuffled returns, in random order, those of some names that are not left out.
func shuffled(names, leftOut []string, rng *rand.Rand) []string {
	names = slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(leftOut, name) })
	rng.Shuffle(len(names), func(i, j int) { names[i], names[j] = names[j], names[i] })
	return names
}

// orderChains are F(t1 & F(t2 & …)). A term is an atom or, one time in four, either of two, and shares none with the one beside it.
func orderChains(symbols []string, depths []int, rng *rand.Rand) (chains []*ltlf.Formula) {
	for _, depth := range depths {
		var chain *ltlf.Formula
		var term []string
		for range depth {
			term = shuffled(automaton.AtomsOf(symbols), term, rng)[:1+rng.IntN(4)/3]
			chain = reach(combine(ltlf.And, joinAtoms(ltlf.Or, term), chain), nil)
		}
		chains = append(chains, chain)
	}
	return chains
}

// avoidChains are !p1 U (p2 & (!p3 U …)), with all atoms distinct.
func avoidChains(symbols []string, depths []int, rng *rand.Rand) (chains []*ltlf.Formula) {
	atoms := shuffled(automaton.AtomsOf(symbols), nil, rng)
	for _, depth := range depths {
		var chain *ltlf.Formula
		for range depth {
			chain, atoms = reach(combine(ltlf.And, joinAtoms(ltlf.Or, atoms[:1]), chain), joinAtoms(ltlf.Or, atoms[1:2])), atoms[2:]
		}
		chains = append(chains, chain)
	}
	return chains
}

// globalAvoidChains are !z U (p1 & (!z U …)), with one z for all.
func globalAvoidChains(symbols []string, depths []int, rng *rand.Rand) (chains []*ltlf.Formula) {
	atoms := shuffled(automaton.AtomsOf(symbols), nil, rng)
	forbidden, atoms := joinAtoms(ltlf.Or, atoms[:1]), atoms[1:]
	for _, depth := range depths {
		var chain *ltlf.Formula
		for range depth {
			chain, atoms = reach(combine(ltlf.And, joinAtoms(ltlf.Or, atoms[:1]), chain), forbidden), atoms[1:]
		}
		chains = append(chains, chain)
	}
	return chains
}

const (
	// One subgoal in manyGoalsOdds of a mixed task has several goals, of up to half the symbols: conjunctions of other tasks have as many.
	manyGoalsOdds = 3
	// mostAvoided is the most atoms that one subgoal avoids.
	mostAvoided = 4
)

// mixedChains cover what a policy can be asked for next: any of some symbols, before any of some atoms. A goal is
// a symbol of the alphabet, so atoms that only hold together are asked for together. Subgoals next to each other share
// no goal and avoid different atoms, and the first of several always avoids something, so that random play's failures name it.
func mixedChains(symbols []string, depths []int, rng *rand.Rand) (chains []*ltlf.Formula) {
	for _, depth := range depths {
		var chain *ltlf.Formula
		var goals, avoided []string
		for stage := depth; stage > 0; stage-- {
			if goals = shuffled(symbols, append(goals, automaton.Empty), rng); len(goals) == 0 {
				break
			}
			count := 1
			if rng.IntN(manyGoalsOdds) == 0 {
				count += rng.IntN(len(goals)/2 + 1)
			}
			goals = goals[:min(count, len(goals))]
			var terms []*ltlf.Formula
			for _, goal := range goals {
				terms = append(terms, joinAtoms(ltlf.And, automaton.Atoms(goal)))
			}
			exact := automaton.HasSets(symbols) && rng.IntN(2) == 0
			candidates, leftOut := automaton.AtomsOf(symbols), automaton.AtomsOf(goals)
			if exact {
				candidates, leftOut = symbols, goals
			}
			avoided = shuffled(candidates, slices.Concat(avoided, leftOut, []string{automaton.Empty}), rng)
			if count = rng.IntN(mostAvoided + 1); stage == 1 && chain != nil {
				count = max(count, 1)
			}
			if avoided = avoided[:min(count, len(avoided))]; chain != nil {
				chain = apply(ltlf.Next, chain)
			}
			var harm []*ltlf.Formula
			for _, name := range avoided {
				term := joinAtoms(ltlf.And, automaton.Atoms(name))
				if others := slices.DeleteFunc(automaton.AtomsOf(symbols), func(atom string) bool { return automaton.Holds(name, atom) }); exact && len(others) > 0 {
					term = apply(ltlf.And, term, apply(ltlf.Not, joinAtoms(ltlf.Or, others)))
				}
				harm = append(harm, term)
			}
			goal, harmful := combine(ltlf.Or, terms...), combine(ltlf.Or, harm...)
			// A set can hold a goal and an avoided atom at once. It counts as the goal in !a U b, and as a failure in F b & G !a. Both are drawn.
			if automaton.HasSets(symbols) && harmful != nil && rng.IntN(2) == 0 {
				goal = apply(ltlf.And, goal, apply(ltlf.Not, harmful))
			}
			chain = reach(combine(ltlf.And, goal, chain), harmful)
		}
		chains = append(chains, chain)
	}
	return chains
}
