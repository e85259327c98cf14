package rscheck

import (
	"context"
	"slices"
)

// hitBudget bounds the sets looked at in proving one hitting set smallest: some tens of milliseconds.
const hitBudget = 1 << 20

// hittingSet returns a sorted list that has a member of each set, and whether it is proven shortest.
// Once the context has ended, its result means nothing.
func hittingSet(ctx context.Context, sets [][]int) (hit []int, smallest bool) {
	h := hittingSearch{budget: hitBudget, stopped: ctx.Err}
	hit, _ = h.solve(sets, len(sets))
	slices.Sort(hit)
	return hit, h.budget > 0
}

type hittingSearch struct {
	budget  int
	stopped func() error
}

// solve returns a shortest hitting set of at most limit members, if there is
// one. Once the budget is spent it takes the first that it finds.
func (h *hittingSearch) solve(sets [][]int, limit int) (hit []int, ok bool) {
	for len(sets) > 0 {
		var linked [][]int
		linked, sets = component(sets)
		part, ok := h.branch(linked, limit-len(hit))
		if !ok {
			return nil, false
		}
		hit = append(hit, part...)
	}
	return hit, true
}

// branch tries each member of the smallest set, and rules it out for those tried after it.
func (h *hittingSearch) branch(sets [][]int, limit int) (best []int, ok bool) {
	var tried [][][]int
	for _, s := range slices.MinFunc(sets, func(a, b []int) int { return len(a) - len(b) }) {
		if h.budget -= len(sets); limit <= 0 || tried != nil && h.budget <= 0 || h.stopped() != nil {
			break
		}
		has := func(set []int) bool { return slices.Contains(set, s) }
		rest := slices.DeleteFunc(slices.Clone(sets), has)
		// A member that hits nothing which an earlier one missed is no better than that one.
		if slices.ContainsFunc(tried, func(missed [][]int) bool { return !slices.ContainsFunc(missed, has) }) {
			continue
		}
		tried = append(tried, rest)
		if hit, found := h.solve(rest, limit-1); found {
			best, ok, limit = append(hit, s), true, len(hit)
		}
		sets = slices.Clone(sets)
		for i, set := range sets {
			if at := slices.Index(set, s); at != none {
				sets[i] = slices.Concat(set[:at], set[at+1:])
			}
		}
	}
	return best, ok
}

// component parts the sets into those linked to the first by shared members, and the rest.
func component(sets [][]int) (linked, rest [][]int) {
	var in [MaxSymbols]bool
	rest = slices.Clone(sets)
	for before := -1; before < len(linked); {
		before = len(linked)
		rest = slices.DeleteFunc(rest, func(set []int) bool {
			if linked != nil && !slices.ContainsFunc(set, func(s int) bool { return in[s] }) {
				return false
			}
			for _, s := range set {
				in[s] = true
			}
			linked = append(linked, set)
			return true
		})
	}
	return linked, rest
}
