package rscheck

import (
	"context"
	"slices"
)

// search branches on open steps until none is left, and records the outcome as a diagram.
type search struct {
	*runs
	model   *model
	diagram *diagram
	// placed marks the symbols that a node on the path from the root accounts for.
	placed []bool
	// own holds the class of each symbol.
	own []class
}

// solve finds the admitted maps, with further symbols pinned.
func (m *model) solve(ctx context.Context, pins []int) (*Maps, error) {
	pinned := make([]bool, len(m.symbols))
	for _, s := range slices.Concat(m.pins, pins) {
		pinned[s] = true
	}
	domains := make([][]class, len(m.symbols))
	for s := range domains {
		if domains[s] = []class{m.classOf[s]}; !pinned[s] {
			domains[s] = m.candidates(s)
		}
	}
	x := &search{
		runs:    newRuns(ctx, m.rules, m.tasks, len(m.members), domains),
		model:   m,
		diagram: newDiagram(len(m.members)),
		placed:  make([]bool, len(m.symbols)),
		own:     m.classOf,
	}
	x.budget = m.budget
	if m.injective {
		x.capacity = m.sizes()
	}
	var root *node
	if x.settle() {
		root = x.explore()
	}
	return newMaps(m, pinned, root, x.work, x.err)
}

func (m *model) sizes() []int {
	sizes := make([]int, len(m.members))
	for c, members := range m.members {
		sizes[c] = len(members)
	}
	return sizes
}

// explore returns the admitted maps within the settled domains, or nil if there
// are none. After an error it returns those found so far.
func (x *search) explore() *node {
	symbol, parts := x.split()
	var choices []choice
	for s, placed := range x.placed {
		if domain := x.domain(s); !placed && (len(domain) == 1 || parts == nil && x.capacity == nil) {
			choices = append(choices, choice{s, slices.Sorted(slices.Values(domain))})
			x.placed[s] = true
		}
	}
	var branches []branch
	switch {
	case parts != nil:
		branches = x.branch(symbol, parts)
	case slices.Contains(x.placed, false):
		branches = x.matchings()
	default:
		branches = []branch{}
	}
	for _, c := range choices {
		x.placed[c.symbol] = false
	}
	if branches == nil {
		return nil
	}
	return x.node(choices, branches)
}

func (x *search) node(choices []choice, branches []branch) *node {
	n, err := x.diagram.node(choices, branches)
	if x.err == nil {
		x.err = err
	}
	return n
}

// explored is a part of a domain that has been searched.
type explored struct {
	part []class
	node *node
	work int
}

// branch explores each part of a symbol's domain, or recognises it as the image
// of an explored one under a symmetry of the machines.
func (x *search) branch(symbol int, parts [][]class) (branches []branch) {
	// The identity comes first, in lists and in a search that is cut short.
	if i := slices.IndexFunc(parts, func(part []class) bool { return slices.Contains(part, x.own[symbol]) }); i > 0 {
		parts[0], parts[i] = parts[i], parts[0]
	}
	var done []explored
	start := x.mark()
	for _, part := range parts {
		if x.err != nil {
			break
		}
		child, rename := x.bySymmetry(done, part)
		if rename == nil {
			before := x.work
			if x.choose(symbol, part) {
				child = x.explore()
			}
			x.undo(start)
			done = append(done, explored{part, child, x.work - before})
		}
		if child != nil {
			branches = append(branches, branch{child, rename})
		}
	}
	return branches
}

// bySymmetry looks for a symmetry that keeps every domain and takes an explored part
// to this one. The maps here are then that part's maps, renamed.
func (x *search) bySymmetry(done []explored, part []class) (*node, renaming) {
	if x.noSymmetry || len(done) == 0 {
		return nil, nil
	}
	var kinds []int32
	for _, old := range done {
		// Finding a symmetry costs a walk through the machines, so cheap parts are just searched.
		if len(old.part) != len(part) || old.work < x.model.cells()/cheapShare {
			continue
		}
		if kinds == nil {
			kinds = x.kinds()
		}
		if x.model.symmetries == nil {
			x.model.symmetries = newSymmetries(x.model)
		}
		rename, work := x.model.symmetries.find(x.ctx, kinds, old.part[0], part, old.work)
		x.work += work
		if rename != nil {
			return old.node, rename
		}
	}
	return nil, nil
}

// cheapShare sets what a cheap part is: one that took under this fraction of a walk through the machines.
const cheapShare = 4

func (m *model) cells() (n int) {
	for _, t := range m.tasks {
		n += len(t.byClass)
	}
	return n
}

// kinds numbers the classes, alike if they lie in the same domains and, where it matters, are of one size.
func (x *search) kinds() []int32 {
	domains := make([][]class, len(x.symbols))
	for s := range domains {
		domains[s] = x.domain(s)
	}
	return kindsOf(x.classes, domains, x.capacity)
}

// kindsOf gives two classes one number if each domain holds both or neither, and they have the same room, if any is given.
func kindsOf(classes int, domains [][]class, room []int) []int32 {
	kinds, fresh := make([]int32, classes), int32(MaxSymbols)
	for c := range room {
		kinds[c] = int32(room[c])
	}
	moved := map[int32]int32{}
	for _, domain := range domains {
		clear(moved)
		for _, c := range domain {
			if _, ok := moved[kinds[c]]; !ok {
				fresh++
				moved[kinds[c]] = fresh
			}
			kinds[c] = moved[kinds[c]]
		}
	}
	return kinds
}
