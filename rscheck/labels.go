package rscheck

import (
	"cmp"
	"context"
	"fmt"
	"slices"
)

// Labels is a set of symbols that, once labelled, leaves only the identity.
type Labels struct {
	// Symbols leaves out those that are pinned already.
	Symbols []int
	// Smallest says that no smaller set would do. It is false when the proof took too long.
	Smallest bool
}

// labelRounds bounds the rounds in which Labels seeks a smallest set, before it
// settles for any. A task whose symbols are all interchangeable takes one round a symbol.
const labelRounds = 200

// Labels returns the fewest symbols to label, and checks them by a fresh search.
//
// The labels must include a symbol that each shortcut moves. So it takes a
// smallest set that does for the shortcuts seen so far, asks for the shortcuts
// that this set leaves, and repeats until there are none.
func (m *Maps) Labels(ctx context.Context) (Labels, error) {
	moved, err := m.movedWithinClasses(ctx)
	if err != nil {
		return Labels{}, err
	}
	var labels Labels
	for round := 0; ; round++ {
		if round < labelRounds {
			labels.Symbols, labels.Smallest = hittingSet(ctx, moved)
		}
		more, err := m.movedDespite(ctx, labels.Symbols)
		if err = cmp.Or(err, context.Cause(ctx)); err != nil {
			return Labels{}, err
		}
		if more == nil {
			break
		}
		if moved = append(moved, more...); round >= labelRounds {
			extra, _ := hittingSet(ctx, more)
			labels = Labels{Symbols: slices.Sorted(slices.Values(append(labels.Symbols, extra...)))}
		}
	}
	left, err := m.model.fresh().solve(ctx, labels.Symbols)
	if err != nil {
		return Labels{}, cause(err)
	}
	if !left.onlyIdentity() {
		return Labels{}, fmt.Errorf("internal error: labelling %v leaves %v maps", m.names(labels.Symbols), left.count)
	}
	labels.Smallest = labels.Smallest && m.Exact()
	return labels, nil
}

func (m *Maps) onlyIdentity() bool { return m.count.BitLen() == 1 }

// movedWithinClasses returns what the smallest shortcuts among alike symbols move.
func (m *Maps) movedWithinClasses(ctx context.Context) (moved [][]int, err error) {
	if m.model.injective {
		return m.swappedWithinClasses(ctx)
	}
	for _, free := range m.free {
		for _, s := range free {
			if len(free) > 1 && !m.pinned[s] {
				moved = append(moved, []int{s})
			}
		}
	}
	return moved, nil
}

// swappedWithinClasses is movedWithinClasses for injective maps, where a symbol cannot move alone.
func (m *Maps) swappedWithinClasses(ctx context.Context) (moved [][]int, err error) {
	across, err := m.movedDespite(ctx, nil)
	if err != nil {
		return nil, err
	}
	var leaves [MaxSymbols]bool
	for _, s := range slices.Concat(across...) {
		leaves[s] = true
	}
	for _, free := range m.free {
		// Any two may swap, so all but one need a label. In a class that none can leave, any one will do.
		closed := !slices.ContainsFunc(free, func(s int) bool { return leaves[s] })
		for i, s := range free {
			if !closed {
				for _, t := range free[:i] {
					moved = append(moved, []int{t, s})
				}
			} else if i < len(free)-1 {
				moved = append(moved, []int{s})
			}
		}
	}
	return moved, nil
}

// movedDespite returns, for each symbol that can still leave its class with
// these labels, the symbols that a small such shortcut moves.
func (m *Maps) movedDespite(ctx context.Context, labels []int) (moved [][]int, err error) {
	scores := m.scores(func(s int, c class) int64 {
		if m.stays(s, c) == 0 && slices.Contains(labels, s) {
			return barred
		}
		return m.stays(s, c)
	})
	for mover, row := range scores {
		// Only a reading that moves the symbol scores 0.
		if !slices.Contains(row, 0) {
			continue
		}
		scores[mover] = slices.Clone(row)
		for c, stays := range row {
			if stays == 1 {
				scores[mover][c] = barred
			}
		}
		classes, err := m.fittestBy(ctx, len(m.pinned), scores)
		scores[mover] = row
		if err != nil {
			return nil, err
		}
		var set []int
		for s, c := range classes {
			if c != m.model.classOf[s] {
				set = append(set, s)
			}
		}
		if set != nil {
			moved = append(moved, set)
		}
	}
	return moved, nil
}

// hitBudget bounds the sets looked at in proving one hitting set smallest: some tens of milliseconds.
const hitBudget = 1 << 20

// hittingSet returns a sorted list that has a member of each set, and whether it is proven shortest.
// Once the context has ended, its result means nothing.
func hittingSet(ctx context.Context, sets [][]int) (hit []int, smallest bool) {
	h := hitter{budget: hitBudget, stopped: ctx.Err}
	hit, _ = h.solve(sets, len(sets))
	slices.Sort(hit)
	return hit, h.budget > 0
}

type hitter struct {
	budget  int
	stopped func() error
}

// solve returns a shortest hitting set of at most limit members, if there is
// one. Once the budget is spent it takes the first that it finds.
func (h *hitter) solve(sets [][]int, limit int) (hit []int, ok bool) {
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
func (h *hitter) branch(sets [][]int, limit int) (best []int, ok bool) {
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
