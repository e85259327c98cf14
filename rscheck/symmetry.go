package rscheck

import (
	"context"
	"slices"
)

// renaming is a permutation of the classes. Nil is the identity.
type renaming []class

func (g renaming) of(c class) class {
	if g == nil {
		return c
	}
	return g[c]
}

// after returns the renaming that does h and then g.
func (g renaming) after(h renaming) renaming {
	if h == nil {
		return g
	}
	both := make(renaming, len(h))
	for c := range both {
		both[c] = g.of(h[c])
	}
	return both
}

// symmetries finds the renamings that change no signal of any task on any
// trace. Applied after an admitted map, one gives another admitted map,
// whatever the support. They are themselves the maps admitted on every trace,
// so the same side-by-side runs find them.
type symmetries struct {
	tasks  []*task
	colour []uint64
	// walk is the cost of checking one renaming.
	walk  int
	known []renaming
}

func newSymmetries(m *model) *symmetries {
	y := &symmetries{colour: make([]uint64, len(m.members)), walk: m.cells()}
	for _, t := range m.tasks {
		columns := m.classColumns(t)
		y.tasks = append(y.tasks, &task{reduced: t.reduced, byClass: t.byClass, rigid: true, truth: freeTruth(t.reduced, columns, false)})
		for c, column := range columns {
			y.colour[c] = mix(y.colour[c], t.columnColour[column])
		}
	}
	return y
}

// symmetryEffort is how many times the work that a symmetry would save is spent on looking for it.
const symmetryEffort = 8

// find returns a symmetry that keeps the kind of every class and sends from to
// one of the classes in to, or nil if it finds none, and the work that it did.
func (y *symmetries) find(ctx context.Context, kinds []int32, from class, to []class, saving int) (renaming, int) {
	alike := func(c, d class) bool { return kinds[c] == kinds[d] && y.colour[c] == y.colour[d] }
	if !slices.ContainsFunc(to, func(c class) bool { return alike(from, c) }) {
		return nil, 0
	}
	if g := y.compose(kinds, from, to); g != nil {
		return g, 0
	}
	domains := make([][]class, len(kinds))
	for c := range class(len(kinds)) {
		for d := range class(len(kinds)) {
			if alike(c, d) && (c != from || slices.Contains(to, d)) {
				domains[c] = append(domains[c], d)
			}
		}
	}
	r := newRuns(ctx, rules{}, y.tasks, len(kinds), domains)
	r.capacity = slices.Repeat([]int{1}, len(kinds))
	if !r.settle() || !r.complete(symmetryEffort*(saving+y.walk)) {
		return nil, r.work
	}
	g := make(renaming, len(kinds))
	for c := range g {
		g[c] = r.domain(c)[0]
	}
	y.known = append(y.known, g)
	return g, r.work
}

// compose tries products of the known symmetries that keep the kinds.
func (y *symmetries) compose(kinds []int32, from class, to []class) renaming {
	usable := slices.DeleteFunc(slices.Clone(y.known), func(g renaming) bool {
		for c, d := range g {
			if kinds[c] != kinds[d] {
				return true
			}
		}
		return false
	})
	seen := make([]bool, len(kinds))
	seen[from] = true
	for orbit := []renaming{nil}; len(orbit) > 0; orbit = orbit[1:] {
		for _, g := range usable {
			if c := g[orbit[0].of(from)]; !seen[c] {
				seen[c] = true
				orbit = append(orbit, g.after(orbit[0]))
				if slices.Contains(to, c) {
					return orbit[len(orbit)-1]
				}
			}
		}
	}
	return nil
}

// complete makes choices until no step is open, and gives up once the work passes a budget.
func (r *runs) complete(budget int) bool {
	symbol, parts := r.split()
	start := r.mark()
	for _, part := range parts {
		if r.work > budget || r.err != nil {
			break
		}
		if r.choose(symbol, part) && r.complete(budget) {
			return true
		}
		r.undo(start)
	}
	return parts == nil
}
