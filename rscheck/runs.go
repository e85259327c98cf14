package rscheck

import (
	"context"
	"fmt"
	"math/bits"
	"slices"

	"github.com/nrm/nrm/automaton"
)

// maxPairs bounds the pairs of runs held at once, at about 400 MB. A map that
// is admitted on every trace needs just one pair for each state.
const maxPairs = 1 << 24

// pollEvery is the number of cheap steps between two looks at a context.
const pollEvery = 1 << 12

// runs walks the true and the remapped machine side by side, for many maps at once.
//
// Each symbol has a domain: the classes that it may still be read as. A class
// that gives the wrong signal on some step leaves the domain. Where the rest
// agree on the next state the walk goes on, and where they do not the step is
// left open. With no step open, every choice from the domains is admitted.
type runs struct {
	rules
	ctx   context.Context
	tasks []*task
	// capacity holds the size of each class if maps must be injective, and is nil otherwise.
	capacity []int
	classes  int

	// The domain of symbol s is values[s][:symbols[s].size]. Dropped classes
	// are kept after it, so that restoring the size restores the domain.
	values  [][]class
	symbols []symbolState
	open    [][]step
	// shrunk marks the symbols whose open steps need another look.
	shrunk []bool

	// pairs is a stack, and a queue from done on. A rigid task pairs each state
	// with just one, kept in partners; other pairs are chained through buckets.
	pairs    []pair
	done     int
	partners [][]int32
	buckets  []int32

	// work counts the transitions looked at.
	work, nextPoll int
	// budget bounds the work, unless it is 0.
	budget int
	err    error
}

type symbolState struct {
	size int32
	// The steps that may still be open are open[s][from:to].
	from, to int32
	// nearest is the open step that is closest to a reward, or none.
	nearest int32
}

// pair says that one trace takes the true run to a position and the remapped run to a state.
type pair struct{ task, position, state, depth, link int32 }

// step is the edge-th true step of a task, taken from a pair.
type step struct{ pair, edge int32 }

// checkpoint holds all that undo needs.
type checkpoint struct {
	symbols []symbolState
	pairs   int
}

func newRuns(ctx context.Context, off rules, tasks []*task, classes int, domains [][]class) *runs {
	r := &runs{rules: off, ctx: ctx, tasks: tasks, classes: classes, values: domains, buckets: slices.Repeat([]int32{none}, 64)}
	r.open, r.shrunk = make([][]step, len(domains)), make([]bool, len(domains))
	for _, domain := range domains {
		r.symbols = append(r.symbols, symbolState{size: int32(len(domain)), nearest: none})
	}
	r.partners = make([][]int32, len(tasks))
	for i, t := range tasks {
		if t.rigid {
			r.partners[i] = slices.Repeat([]int32{none}, t.states())
		}
		for _, start := range t.starts {
			r.reach(pair{task: int32(i), position: start})
		}
	}
	return r
}

func (r *runs) domain(s int) []class { return r.values[s][:r.symbols[s].size] }

// restrict drops from the domain of s every class for which keep is false.
func (r *runs) restrict(s int, keep func(class) bool) {
	for i := len(r.domain(s)) - 1; i >= 0; i-- {
		if !keep(r.values[s][i]) {
			r.drop(s, i)
		}
	}
}

func (r *runs) drop(s, i int) {
	r.symbols[s].size--
	values, last := r.values[s], r.symbols[s].size
	values[i], values[last] = values[last], values[i]
	r.shrunk[s] = true
}

// mark may be called only when settle has just succeeded.
func (r *runs) mark() checkpoint { return checkpoint{slices.Clone(r.symbols), len(r.pairs)} }

func (r *runs) undo(c checkpoint) {
	for i := len(r.pairs) - 1; i >= c.pairs; i-- {
		if p := r.pairs[i]; r.partners[p.task] != nil {
			r.partners[p.task][p.position] = none
		} else {
			*r.bucket(p) = p.link
		}
	}
	r.pairs, r.done = r.pairs[:c.pairs], c.pairs
	copy(r.symbols, c.symbols)
	clear(r.shrunk)
}

func (r *runs) bucket(p pair) *int32 {
	h := (uint64(p.position)<<32 | uint64(p.state) + uint64(p.task)<<24) * 0x9e3779b97f4a7c15
	return &r.buckets[(h^h>>32)*0x9e3779b97f4a7c15>>32&uint64(len(r.buckets)-1)]
}

// reach queues a pair, unless it was reached before with as many steps left.
func (r *runs) reach(p pair) {
	r.work++
	if partners := r.partners[p.task]; partners != nil {
		if partners[p.position] == none {
			partners[p.position], r.pairs = p.state, append(r.pairs, p)
		}
		return
	}
	head := r.bucket(p)
	for i := *head; i != none; i = r.pairs[i].link {
		if old := &r.pairs[i]; old.position == p.position && old.state == p.state && old.task == p.task && old.depth <= p.depth {
			return
		}
	}
	p.link, *head = *head, int32(len(r.pairs))
	r.pairs = append(r.pairs, p)
	if len(r.pairs) > len(r.buckets) {
		r.buckets = slices.Repeat([]int32{none}, 2<<bits.Len(uint(len(r.pairs))))
		for i, p := range r.pairs {
			if r.partners[p.task] == nil {
				head := r.bucket(p)
				r.pairs[i].link, *head = *head, int32(i)
			}
		}
	}
}

// fits reports whether a pair could belong to an admitted map, by looking ahead to rewards that are yet to come.
func (r *runs) fits(t *task, p pair) bool {
	if t.rigid {
		partner := r.partners[p.task][p.position]
		return partner == p.state || partner == none && t.stateColour[p.position] == t.stateColour[p.state]
	}
	due := t.due[p.position]
	return t.wait[p.state] <= due || t.horizon > 0 && p.depth+due > t.horizon || r.noLookahead
}

// take takes a step for every class in the domain of the symbol that it reads.
// It reports whether the step stays open, and whether any class is left.
func (r *runs) take(at step) (open, ok bool) {
	p := r.pairs[at.pair]
	t := r.tasks[p.task]
	want, s := t.steps[at.edge], int(t.reads[at.edge])
	row := t.byClass[int(p.state)*r.classes:]
	depth := p.depth
	if t.horizon > 0 {
		depth++
	}
	last := want.next == none || t.horizon > 0 && depth == t.horizon
	next, domain := int32(none), r.domain(s)
	r.work += len(domain)
	for i := len(domain) - 1; i >= 0; i-- {
		got := row[domain[i]]
		if got.label != want.label || !last && !r.fits(t, pair{p.task, want.next, got.next, depth, none}) {
			r.drop(s, i)
			continue
		}
		if !last {
			got.next = t.remappedState(want.next, got.next, depth)
		}
		open = open || next != none && next != got.next
		next = got.next
	}
	switch {
	case next == none || last:
		return false, next != none
	case open || next == unobservable:
	case want.next == p.position && next == p.state && !r.noSelfLoops:
	case next == t.sink && t.state[want.next] == t.sink && !r.noTerminal:
	default:
		r.reach(pair{task: p.task, position: want.next, state: next, depth: depth})
	}
	return open, true
}

// due returns the fewest steps to a reward after an open step.
func (r *runs) due(at step) int32 {
	t := r.tasks[r.pairs[at.pair].task]
	return t.due[t.steps[at.edge].next]
}

// noteOpen records that the i-th listed step of symbol s is open.
func (r *runs) noteOpen(s int, i int32) {
	if nearest := &r.symbols[s].nearest; *nearest == none || r.due(r.open[s][i]) < r.due(r.open[s][*nearest]) {
		*nearest = i
	}
}

// settle takes every step that needs no choice. It returns false if no map is left, or on an error.
func (r *runs) settle() bool {
	for {
		for ; r.done < len(r.pairs); r.done++ {
			if !r.poll() || !r.expand(int32(r.done)) {
				return false
			}
		}
		if r.capacity != nil && !r.enforceCapacity() {
			return false
		}
		if !slices.Contains(r.shrunk, true) {
			return r.poll()
		}
		for s := range r.shrunk {
			if r.shrunk[s] && !r.retake(s) {
				return false
			}
		}
	}
}

func (r *runs) poll() bool {
	if r.work >= r.nextPoll && r.err == nil {
		r.nextPoll, r.err = r.work+pollEvery, r.ctx.Err()
		if r.budget > 0 && r.work > r.budget {
			r.err = errUndecided
		}
		if len(r.pairs) > maxPairs {
			r.err = fmt.Errorf("the search needs over %d pairs of states: %w", maxPairs, automaton.ErrLimit)
		}
	}
	return r.err == nil
}

// expand takes each step out of a pair.
func (r *runs) expand(i int32) bool {
	p := r.pairs[i]
	t := r.tasks[p.task]
	row, partners := t.byClass[int(p.state)*r.classes:], r.partners[p.task]
	for edge := t.first[p.position]; edge < t.first[p.position+1]; edge++ {
		s := int(t.reads[edge])
		// Most steps of a large machine are of a symbol with one class left, into a pair that is known.
		if want, got := t.steps[edge], row[r.values[s][0]]; partners != nil && r.symbols[s].size == 1 && got.label == want.label &&
			!r.noSelfLoops && (want.next == none || partners[want.next] == got.next) {
			r.work++
			continue
		}
		open, ok := r.take(step{i, edge})
		if !ok {
			return false
		}
		if open {
			state := &r.symbols[s]
			r.open[s] = append(r.open[s][:state.to], step{i, edge})
			r.noteOpen(s, state.to)
			state.to++
		}
	}
	return true
}

// retake takes the open steps of a symbol again, now that its domain is smaller.
func (r *runs) retake(s int) bool {
	state := &r.symbols[s]
	r.shrunk[s], state.nearest = false, none
	for i := state.from; i < state.to; i++ {
		open, ok := r.take(r.open[s][i])
		switch {
		case !ok:
			return false
		case open:
			r.noteOpen(s, i)
		case i == state.from:
			state.from++
		}
	}
	return state.size > 0
}

// enforceCapacity keeps symbols out of the classes that others have filled.
func (r *runs) enforceCapacity() bool {
	spare := r.spare()
	if slices.Min(spare) < 0 {
		return false
	}
	for s := range r.symbols {
		if len(r.domain(s)) > 1 {
			r.restrict(s, func(c class) bool { return spare[c] > 0 })
		}
	}
	return true
}

// spare returns the room in each class that symbols with no other choice leave.
func (r *runs) spare() []int {
	spare := slices.Clone(r.capacity)
	for s := range r.symbols {
		if domain := r.domain(s); len(domain) == 1 {
			spare[domain[0]]--
		}
	}
	return spare
}

// split picks an open step, and parts its symbol's domain by the state that each
// class leads to. It returns no parts if no step is open. Heading for the
// nearest reward fixes a whole paying trace early, which refutes the most.
func (r *runs) split() (symbol int, parts [][]class) {
	symbol = none
	var at step
	for s, state := range r.symbols {
		if state.nearest == none {
			continue
		}
		open := r.open[s][state.nearest]
		if symbol == none || r.due(open) < r.due(at) || r.due(open) == r.due(at) && state.size < r.symbols[symbol].size {
			symbol, at = s, open
		}
	}
	if symbol == none {
		return none, nil
	}
	p := r.pairs[at.pair]
	t := r.tasks[p.task]
	leadsTo := func(c class) int32 {
		return t.remappedState(t.steps[at.edge].next, t.byClass[int(p.state)*r.classes+int(c)].next, p.depth+1)
	}
	for _, c := range slices.Sorted(slices.Values(r.domain(symbol))) {
		i := slices.IndexFunc(parts, func(part []class) bool { return leadsTo(part[0]) == leadsTo(c) })
		if i == none {
			i, parts = len(parts), append(parts, nil)
		}
		parts[i] = append(parts[i], c)
	}
	return symbol, parts
}

// choose limits a symbol to one part of its domain and settles what follows.
func (r *runs) choose(s int, part []class) bool {
	r.restrict(s, func(c class) bool { return slices.Contains(part, c) })
	return r.settle()
}
