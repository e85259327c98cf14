package rscheck

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/nrm/nrm/automaton"
)

// errUndecided is the error of a search through a world that neither found a trace nor ruled one out.
var errUndecided = fmt.Errorf("the world has too many layouts to search: %w", automaton.ErrLimit)

// maxVisits bounds the situations that one search through a world queues. It takes about 30 ms.
const maxVisits = 1 << 16

// walks searches the episodes of a problem's world.
type walks struct {
	automaton.Episodes
	// relaxed is over the problem's alphabet.
	relaxed *Support
	tight   bool
	// numbers holds the problem's number for each of the world's symbols.
	numbers []int32
	all     bool
	// visits counts the situations queued so far.
	visits int
}

func newWalks(p Problem) (*walks, error) {
	w := &walks{all: p.All}
	for _, symbol := range p.World.Symbols() {
		s := automaton.IndexOf(p.Symbols(), symbol)
		if s == none {
			return nil, fmt.Errorf("the world shows the symbol %q, which is not in the alphabet %s", symbol, strings.Join(p.Symbols(), ", "))
		}
		w.numbers = append(w.numbers, int32(s))
	}
	var err error
	if w.Episodes, err = p.World.Episodes(); err != nil {
		return nil, err
	}
	w.relaxed, w.tight = w.Relaxed()
	w.relaxed = w.relaxed.Renumber(w.numbers)
	return w, nil
}

// exact returns the whole graph over the problem's alphabet, or nil.
func (w *walks) exact(ctx context.Context) *Support {
	if support := w.Exact(ctx); support != nil {
		return support.Renumber(w.numbers)
	}
	return nil
}

// shortest is search, but turns to the world's whole graph if that does not decide.
func (w *walks) shortest(ctx context.Context, g goal) ([]int, error) {
	trace, err := w.search(ctx, g)
	if errors.Is(err, errUndecided) {
		if support := w.exact(ctx); support != nil {
			return g.shortestTrace(ctx, support, w.all)
		}
	}
	return trace, err
}

// search returns a trace of the world that meets a goal, or nil if there is none. It is A*
// (Hart, Nilsson and Raphael, 1968), whose estimate is the distance in the relaxed support. The trace is
// a shortest one unless A* runs out of visits, and a greedy search has to take over.
func (w *walks) search(ctx context.Context, g goal) ([]int, error) {
	trace, err := g.shortestTrace(ctx, w.relaxed, w.all)
	if trace == nil || w.tight {
		return trace, err
	}
	// As a rule some real trace is as short, and then little of the product is needed.
	near, err := w.newProduct(ctx, g, len(trace))
	if err != nil {
		return nil, err
	}
	if trace, _ = w.bestFirst(near, false); trace != nil {
		return trace, nil
	}
	horizon := w.relaxed.Horizon
	if horizon == 0 {
		horizon = never
	}
	whole, err := w.newProduct(ctx, g, horizon)
	if err != nil {
		return nil, err
	}
	if trace, err = w.bestFirst(whole, false); err != nil {
		return w.bestFirst(whole, true)
	}
	return trace, nil
}

// product is the relaxed support walked together with both runs, for traces of some length at most.
type product struct {
	goal
	length  int32
	numbers map[place]int32
	// distance holds the fewest steps from each place to the goal, or never.
	distance []int32
}

func (w *walks) newProduct(ctx context.Context, g goal, length int) (*product, error) {
	p := &product{goal: g, length: int32(length), numbers: map[place]int32{}}
	var places []place
	var depths []int32
	number := func(at place, depth int32) int32 {
		n := intern(p.numbers, at)
		if int(n) == len(places) {
			places, depths = append(places, at), append(depths, depth)
		}
		return n
	}
	for _, node := range w.relaxed.Starts {
		number(place{node: node}, 0)
	}
	const met = 1
	first := []int32{0}
	var steps []cell
	for i := 0; i < len(places); i++ {
		if len(steps) > maxSteps {
			return nil, errUndecided
		}
		if i%pollEvery == 0 && ctx.Err() != nil {
			return nil, ctx.Err()
		}
		for _, edge := range w.relaxed.Edges[places[i].node] {
			switch next, reached, ends := g.step(places[i], edge, w.all); {
			case reached:
				steps = append(steps, cell{none, met})
			case !ends && depths[i]+1 < p.length:
				steps = append(steps, cell{number(next, depths[i]+1), silent})
			}
		}
		first = append(first, int32(len(steps)))
	}
	p.distance = waits(len(places), func(i int) []cell { return steps[first[i]:first[i+1]] }, func(label int32) bool { return label == met })
	return p, nil
}

// estimate returns the fewest steps from a place to the goal, and whether a trace of some depth has time for them.
func (p *product) estimate(at place, depth int32) (steps int32, inTime bool) {
	n, ok := p.numbers[at]
	if !ok {
		return never, false
	}
	return p.distance[n], p.distance[n] < never && depth+p.distance[n] <= p.length
}

// bestFirst searches the world's situations, in the order of the whole trace's estimated length or, if greedy, of what is left of it.
func (w *walks) bestFirst(p *product, greedy bool) ([]int, error) {
	type point struct {
		key string
		place
	}
	type visit struct {
		point
		parent, symbol, depth int32
	}
	var visits []visit
	defer func() { w.visits += len(visits) }()
	fewest := map[point]int32{}
	// Each priority has a stack, so that a tie goes to the longer trace.
	var stacks [][]int32
	lowest := 0
	queue := func(v visit) {
		priority, inTime := p.estimate(v.place, v.depth)
		if depth, seen := fewest[v.point]; !inTime || seen && depth <= v.depth {
			return
		}
		if !greedy {
			priority += v.depth
		}
		for len(stacks) <= int(priority) {
			stacks = append(stacks, nil)
		}
		stacks[priority], lowest = append(stacks[priority], int32(len(visits))), min(lowest, int(priority))
		visits, fewest[v.point] = append(visits, v), v.depth
	}
	for _, start := range w.Starts() {
		queue(visit{point: point{start.Key, place{node: start.Node}}, parent: none})
	}
	for limit := len(visits) + maxVisits; lowest < len(stacks); {
		stack := stacks[lowest]
		if len(stack) == 0 {
			lowest++
			continue
		}
		if len(visits) > limit {
			return nil, errUndecided
		}
		i := stack[len(stack)-1]
		stacks[lowest] = stack[:len(stack)-1]
		v, tried, last := visits[i], int32(none), int32(none)
		if fewest[v.point] < v.depth {
			continue
		}
		for _, edge := range w.relaxed.Edges[v.node] {
			next, reached, ends := p.step(v.place, edge, w.all)
			if _, inTime := p.estimate(next, v.depth+1); edge.Symbol == tried || !reached && (ends || !inTime) {
				continue
			}
			tried = edge.Symbol
			w.Step(automaton.Situation{Key: v.key, Node: v.node}, int32(slices.Index(w.numbers, tried)), func(to automaton.Situation) {
				if reached {
					last = tried
				} else {
					queue(visit{point{to.Key, place{to.Node, next.q, next.r}}, i, tried, v.depth + 1})
				}
			})
			if last != none {
				trace := []int{int(last)}
				for ; v.parent != none; v = visits[v.parent] {
					trace = append(trace, int(v.symbol))
				}
				slices.Reverse(trace)
				return trace, nil
			}
		}
	}
	return nil, nil
}
