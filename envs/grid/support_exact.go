package grid

import (
	"context"
	"encoding/binary"
	"slices"

	"github.com/nrm/nrm/automaton"
)

const (
	// maxLayoutNodes bounds the layouts times the cells of a world whose layouts are listed. It takes about two seconds.
	maxLayoutNodes = 1 << 20
	// maxPartialEdges bounds the exact graph of any other world, which few worlds fit: it takes a tenth of a second.
	maxPartialEdges = 1 << 18
)

// partialLayout is an episode whose layout is drawn only as the agent meets it. It holds the agent's cell,
// and then a mark for each cell that is known to differ from the map or to have been left empty, in order.
// It is a string so that it can be a key.
type partialLayout string

// mark holds a cell, whether its item is consumed, and the kind that was put there, from its high bits down.
type mark uint32

const (
	markBytes    = 4
	consumedMark = 1 << 8
)

func markOf(cell int32, k kind) mark { return mark(cell)<<9 | mark(k) }
func (m mark) cell() int32           { return int32(m >> 9) }
func (m mark) kind() kind            { return kind(m) }

func newPartialLayout(agent int32, marks []mark) partialLayout {
	text := binary.LittleEndian.AppendUint32(make([]byte, 0, markBytes*(1+len(marks))), uint32(agent))
	for _, m := range marks {
		text = binary.LittleEndian.AppendUint32(text, uint32(m))
	}
	return partialLayout(text)
}

func (d partialLayout) parts() (agent int32, marks []mark) {
	marks = make([]mark, 0, len(d)/markBytes)
	for i := markBytes; i < len(d); i += markBytes {
		marks = append(marks, mark(binary.LittleEndian.Uint32([]byte(d[i:i+markBytes]))))
	}
	return int32(binary.LittleEndian.Uint32([]byte(d[:markBytes]))), marks
}

func findMark(marks []mark, cell int32) (i int, found bool) {
	i, _ = slices.BinarySearch(marks, markOf(cell, 0))
	return i, i < len(marks) && marks[i].cell() == cell
}

// undrawn returns the start of an episode, with nothing yet placed.
func (e *episodes) undrawn(start int32) partialLayout {
	if e.isFree[start] && len(e.w.placed) > 0 {
		return newPartialLayout(start, []mark{markOf(start, e.w.empty())})
	}
	return newPartialLayout(start, nil)
}

// kindAt returns what an agent that stays on a cell reads.
func (e *episodes) kindAt(cell int32, marks []mark) kind {
	i, found := findMark(marks, cell)
	switch {
	case !found:
		return e.w.fixed[cell]
	case marks[i]&consumedMark != 0:
		return e.w.empty()
	}
	return marks[i].kind()
}

// anyKind asks exactSteps for every step.
const anyKind = -1

// exactSteps visits the steps that read a kind, with every way to fill a cell that is met for the first time.
func (e *episodes) exactSteps(from partialLayout, only int32, step func(kind, partialLayout)) {
	w := e.w
	agent, marks := from.parts()
	unplaced, unknown := len(w.placed), len(w.free)
	var drawn [maxSymbols + 1]int32
	for _, m := range marks {
		if e.isFree[m.cell()] {
			unknown--
			if drawn[m.kind()]++; m.kind() != w.empty() {
				unplaced--
			}
		}
	}
	var after []mark
	// allows reports whether a layout can have a kind on a cell that is met for the first time.
	allows := func(cell int32, k kind) bool {
		i, _ := findMark(marks, cell)
		return !w.def.Connected || e.completes(slices.Insert(slices.Clone(marks), i, markOf(cell, k)))
	}
	// enter steps towards a cell that holds a kind. The kind is new if it is put there now.
	enter := func(cell int32, k kind, isNew bool) {
		to, read := cell, k
		if k == w.wall() {
			to, read = agent, e.kindAt(agent, marks)
		}
		if only != anyKind && only != int32(read) {
			return
		}
		after = append(after[:0], marks...)
		i, found := findMark(after, cell)
		if !found && (isNew || w.consumed[k]) {
			after = slices.Insert(after, i, markOf(cell, k))
		}
		if w.consumed[k] {
			after[i] |= consumedMark
		}
		if isNew && k != w.empty() && unplaced == 1 {
			// With all placed, an unmarked cell is empty too, and the way that led here can be forgotten.
			after = slices.DeleteFunc(after, func(m mark) bool { return m.kind() == w.empty() })
		}
		step(read, newPartialLayout(to, after))
	}
	for _, cell := range w.next[agent] {
		if _, known := findMark(marks, cell); known || !e.isFree[cell] || unplaced == 0 {
			enter(cell, e.kindAt(cell, marks), false)
			continue
		}
		if unknown > unplaced && (only == anyKind || only == int32(w.empty())) && allows(cell, w.empty()) {
			enter(cell, w.empty(), true)
		}
		asked, allowed := false, false
		for _, k := range e.placeable {
			if int(drawn[k]) == e.copies[k] || k != w.wall() && only != anyKind && only != int32(k) {
				continue
			}
			// The answer is the same for all symbols, and a wall comes last.
			if !asked || k == w.wall() {
				asked, allowed = true, allows(cell, k)
			}
			if allowed {
				enter(cell, k, true)
			}
		}
	}
}

func (e *episodes) situation(d partialLayout) automaton.Situation {
	agent, marks := d.parts()
	var consumed int32
	for _, m := range marks {
		if m&consumedMark != 0 {
			consumed += e.digit[m.kind()]
		}
	}
	return automaton.Situation{Key: string(d), Node: e.nodeOf[e.node(agent, e.kindAt(agent, marks), consumed)]}
}

func (e *episodes) Starts() []automaton.Situation { return e.starts }

func (e *episodes) Step(from automaton.Situation, symbol int32, visit func(automaton.Situation)) {
	e.exactSteps(partialLayout(from.Key), symbol, func(_ kind, to partialLayout) { visit(e.situation(to)) })
}

// Exact starts from every layout if they are few. Otherwise it draws them as it
// goes, which takes a node for each way of walking, and so suits a short horizon.
func (e *episodes) Exact(ctx context.Context) *automaton.Support {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	if e.triedExact {
		return e.exact
	}
	steps := func(from partialLayout, step func(kind, partialLayout)) { e.exactSteps(from, anyKind, step) }
	var starts []partialLayout
	for _, start := range e.starts {
		starts = append(starts, partialLayout(start.Key))
	}
	support, _ := explore(ctx, starts, e.w.Horizon(), maxPartialEdges, steps)
	if support == nil && e.layoutNodes() <= maxLayoutNodes {
		support, _ = explore(ctx, e.layouts(), e.w.Horizon(), actions*maxLayoutNodes, steps)
	}
	if support != nil {
		e.exact, _ = support.Merge(mergeRounds)
	}
	e.triedExact = ctx.Err() == nil
	return e.exact
}

// layoutNodes estimates the size of the graph of every layout.
func (e *episodes) layoutNodes() float64 {
	w := e.w
	nodes, copy := float64(len(w.fixed)), 0
	for i, k := range w.placed {
		if copy++; i > 0 && k != w.placed[i-1] {
			copy = 1
		}
		nodes *= float64(len(w.free)-i) / float64(copy)
	}
	for _, k := range slices.Concat(w.fixed, w.placed) {
		if w.consumed[k] {
			nodes *= 2
		}
	}
	return nodes
}

// layouts returns every start of an episode with all things placed.
func (e *episodes) layouts() (starts []partialLayout) {
	w := e.w
	var marks []mark
	var place func(from int)
	place = func(from int) {
		if len(marks) == len(w.placed) {
			sorted := slices.Sorted(slices.Values(marks))
			if !e.completes(sorted) {
				return
			}
			for _, cell := range e.startCells() {
				if _, taken := findMark(sorted, cell); !taken {
					starts = append(starts, newPartialLayout(cell, sorted))
				}
			}
			return
		}
		k := w.placed[len(marks)]
		if len(marks) > 0 && marks[len(marks)-1].kind() != k {
			from = 0
		}
		for i := from; i <= len(w.free)-countFrom(w.placed, len(marks)); i++ {
			if !slices.ContainsFunc(marks, func(m mark) bool { return m.cell() == w.free[i] }) {
				marks = append(marks, markOf(w.free[i], k))
				place(i + 1)
				marks = marks[:len(marks)-1]
			}
		}
	}
	place(0)
	return starts
}

// countFrom counts the copies of sorted[i] from i on.
func countFrom(sorted []kind, i int) (n int) {
	for i+n < len(sorted) && sorted[i+n] == sorted[i] {
		n++
	}
	return n
}
