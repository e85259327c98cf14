package grid

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/nrm/nrm/automaton"
)

const (
	// maxSupportEdges bounds any support: 128 MiB, or a 256×256 map with seven random symbols.
	maxSupportEdges = 16 << 20
	// maxCounts bounds how many times over the relaxed support grows by counting consumed items.
	maxCounts = 32
	// mergeRounds is where merging gives up. A map with no symmetry takes a round for each cell of its width to merge nothing.
	mergeRounds = 8
)

// Episodes returns the traces that can be walked in the world within its horizon, over all its layouts.
func (w *World) Episodes() (automaton.Episodes, error) {
	e := w.episodes
	e.once.Do(func() { e.err = e.relax(w) })
	return e, e.err
}

// episodes implements automaton.Episodes. It is built when first asked for.
type episodes struct {
	once sync.Once
	err  error

	w *World
	// copies counts, by kind, the things placed at random, and placeable lists those kinds.
	copies    []int
	placeable []kind
	isFree    []bool
	// uniform says that the map is a bare torus, on which every cell is like every other.
	uniform bool
	// stock counts the items of each kind on a map. If the relaxed support counts how many of them
	// are consumed, digit holds the value of one in relaxedNode.consumed, and otherwise 0.
	stock, digit []int32

	relaxed *automaton.Support
	nodeOf  map[relaxedNode]int32
	starts  []automaton.Situation

	mutex      sync.Mutex
	exact      *automaton.Support
	triedExact bool
}

// relaxedNode is what the relaxed support remembers. Each step may find on a cell anything that some episode could.
type relaxedNode struct {
	cell     int32
	on       kind
	consumed int32
}

func (e *episodes) Relaxed() (support *automaton.Support, exact bool) {
	return e.relaxed, len(e.w.placed) == 0 && !slices.ContainsFunc(e.w.fixed, func(k kind) bool { return e.w.consumed[k] })
}

func (e *episodes) relax(w *World) error {
	e.w = w
	e.takeStock()
	var starts []relaxedNode
	for _, cell := range e.startCells() {
		starts = append(starts, e.node(cell, w.empty(), 0))
	}
	support, numbers := explore(context.Background(), starts, w.Horizon(), maxSupportEdges, e.relaxedSteps)
	if support == nil {
		return fmt.Errorf("world %s has over %d kinds of step to audit: %w", w.Name(), maxSupportEdges, automaton.ErrLimit)
	}
	var merged []int32
	e.relaxed, merged = support.Merge(mergeRounds)
	for node, n := range numbers {
		numbers[node] = merged[n]
	}
	e.nodeOf = numbers
	for _, cell := range e.startCells() {
		if _, marks := e.undrawn(cell).parts(); e.completes(marks) {
			e.starts = append(e.starts, e.situation(e.undrawn(cell)))
		}
	}
	return nil
}

func (e *episodes) takeStock() {
	w := e.w
	kinds := int(w.wall()) + 1
	e.copies, e.stock, e.digit, e.isFree = make([]int, kinds), make([]int32, kinds), make([]int32, kinds), make([]bool, len(w.fixed))
	for _, k := range w.placed {
		e.copies[k]++
	}
	e.placeable = slices.Compact(slices.Clone(w.placed))
	for _, cell := range w.free {
		e.isFree[cell] = true
	}
	e.uniform = w.Wraps() && len(w.free) == len(w.fixed) && slices.Max(w.thin) == 0
	var scarce []kind
	for _, k := range slices.Concat(w.fixed, w.placed) {
		if e.stock[k]++; e.stock[k] == 1 && w.consumed[k] {
			scarce = append(scarce, k)
		}
	}
	slices.SortStableFunc(scarce, func(a, b kind) int { return cmp.Compare(e.stock[a], e.stock[b]) })
	// No task asks for more of an item than this, as a rule, so counting further would only cost time.
	const mostCounted = 8
	counts := int32(1)
	for _, k := range scarce {
		if more := counts * (e.stock[k] + 1); more <= maxCounts && e.stock[k] <= mostCounted {
			e.digit[k], counts = counts, more
		}
	}
}

func (e *episodes) startCells() []int32 {
	if e.uniform {
		return e.w.starts[:1]
	}
	return e.w.starts
}

// node returns the relaxed node of an agent that has just read a kind on a cell.
func (e *episodes) node(cell int32, on kind, consumed int32) relaxedNode {
	if e.uniform {
		cell = 0
	}
	if e.w.consumed[on] {
		on = e.w.empty()
	}
	return relaxedNode{cell, on, consumed}
}

func (e *episodes) relaxedSteps(from relaxedNode, step func(kind, relaxedNode)) {
	w := e.w
	read := func(cell int32, k kind) {
		if k == w.wall() {
			cell, k = from.cell, from.on
		}
		if digit := e.digit[k]; digit == 0 || from.consumed/digit%(e.stock[k]+1) < e.stock[k] {
			step(k, e.node(cell, k, from.consumed+digit))
		}
	}
	for _, to := range w.next[from.cell] {
		if to == from.cell {
			read(to, from.on)
			continue
		}
		if read(to, w.fixed[to]); w.consumed[w.fixed[to]] {
			read(to, w.empty())
		}
		for _, k := range e.placeable {
			// The only copy of a symbol cannot be on the next cell too.
			onlyCopy := k == from.on && e.copies[k] == 1 && e.isFree[from.cell]
			if e.isFree[to] && !onlyCopy {
				read(to, k)
			}
		}
	}
}

// explore builds the graph of all that can be reached within a horizon, and numbers its nodes.
// It returns nil past a number of edges, or if ctx ends.
func explore[N comparable](ctx context.Context, starts []N, horizon, limit int, steps func(from N, step func(kind, N))) (*automaton.Support, map[N]int32) {
	support := &automaton.Support{Horizon: horizon}
	var nodes []N
	numbers := map[N]int32{}
	number := func(node N) int32 {
		n, ok := numbers[node]
		if !ok {
			n = int32(len(nodes))
			numbers[node], nodes = n, append(nodes, node)
		}
		return n
	}
	for _, start := range starts {
		support.Starts = append(support.Starts, number(start))
	}
	var edges []automaton.SupportEdge
	add := func(k kind, to N) { edges = append(edges, automaton.SupportEdge{Symbol: int32(k), To: number(to)}) }
	for depth, total := 0, 0; depth < horizon && len(support.Edges) < len(nodes); depth++ {
		for _, node := range nodes[len(support.Edges):] {
			edges = edges[:0]
			steps(node, add)
			support.Edges = append(support.Edges, slices.Clone(edges))
			if total += len(edges); total > limit || ctx.Err() != nil {
				return nil, nil
			}
		}
	}
	support.Edges = append(support.Edges, make([][]automaton.SupportEdge, len(nodes)-len(support.Edges))...)
	return support, numbers
}
