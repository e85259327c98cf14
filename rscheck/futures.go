package rscheck

import (
	"context"
	"fmt"
	"slices"

	"github.com/nrm/nrm/automaton"
)

// futures decides whether two runs of a machine that read the same symbols from here on can be told apart.
// In its places, q is the machine's true state, and r the other run's state in the reduced machine.
type futures struct {
	*reduced
	machine *automaton.Machine
	// block holds the reduced state of each of the machine's.
	block   []int32
	support *Support
	all     bool
	// rigid says that any two reduced states can be told apart, so that only a witness needs a search.
	rigid bool
	// toward holds, if any symbol may follow any other, the first of a shortest trace from each reduced state to a reward.
	toward []int32
	known  map[place]divergence
}

// divergence is what searches have found out about a place.
type divergence struct {
	// No future of up to agree steps tells the runs apart. If within is not 0, one of that many does, which starts with edge.
	agree, within int32
	edge          Edge
}

func newFutures(ctx context.Context, m *automaton.Machine, support *Support, all bool) (*futures, error) {
	r, err := reduce(ctx, m, !all)
	if err != nil {
		return nil, err
	}
	f := &futures{
		reduced: r, machine: m, block: slices.Repeat([]int32{none}, m.States()), support: orFree(support, len(m.Symbols)), all: all,
		rigid: support == nil && (all || r.endsShow), known: map[place]divergence{},
	}
	f.block[0] = 0
	for queue := []int32{0}; len(queue) > 0; queue = queue[1:] {
		for s, next := range m.Row(int(queue[0])) {
			if f.block[next] != none {
				continue
			}
			if f.block[next] = r.row(int(f.block[queue[0]]))[r.column[s]].next; all || !m.Terminal(int(next)) {
				queue = append(queue, next)
			}
		}
	}
	if support == nil {
		f.toward = make([]int32, r.states())
		for q := range f.toward {
			row := r.row(q)
			f.toward[q] = int32(slices.IndexFunc(r.column, func(c int) bool { return r.pays(row[c].label) || r.wait[row[c].next] < r.wait[q] }))
		}
	}
	return f, nil
}

// surelyDiverge is a quick test that spares most searches: it tries only the true run's shortest way to a reward.
func (f *futures) surelyDiverge(at place) (differ bool) {
	for f.toward != nil && !differ && !f.over(at) && f.wait[f.block[at.q]] < never {
		last := f.wait[f.block[at.q]] == 1
		if at, differ = f.step(at, Edge{Symbol: f.toward[f.block[at.q]]}); last {
			break
		}
	}
	return differ
}

// left returns the steps that a trace of some length may still take.
func (f *futures) left(depth int32) int32 {
	if f.support.Horizon == 0 {
		return never
	}
	return int32(min(f.support.Horizon, never)) - depth
}

// step takes an edge, and reports whether the runs differ on it.
func (f *futures) step(from place, edge Edge) (to place, differ bool) {
	column := f.column[edge.Symbol]
	truth, read := f.row(int(f.block[from.q]))[column], f.row(int(from.r))[column]
	return place{edge.To, int32(f.machine.Step(int(from.q), int(edge.Symbol))), read.next}, truth.label != read.label
}

// over reports whether the runs have met, or the episode has ended.
func (f *futures) over(at place) bool {
	return f.block[at.q] == at.r || !f.all && f.machine.Terminal(int(at.q))
}

// diverge reports whether some supported future of up to a number of steps tells the runs apart.
// It searches breadth first, and stops at whatever an earlier search has settled.
func (f *futures) diverge(ctx context.Context, from place, steps int32) (bool, error) {
	if f.over(from) {
		return false, nil
	} else if d := f.known[from]; d.agree >= steps || d.within > 0 && d.within <= steps {
		return d.agree < steps, nil
	}
	type visit struct {
		place
		parent, left int32
		edge         Edge
	}
	queue, seen := []visit{{place: from, parent: none, left: steps}}, map[place]bool{from: true}
	for i := 0; i < len(queue); i++ {
		if len(queue)+len(f.known) > maxPairs {
			return false, fmt.Errorf("the checked steps need over %d pairs of states: %w", maxPairs, automaton.ErrLimit)
		} else if i%pollEvery == 0 && ctx.Err() != nil {
			return false, ctx.Err()
		}
		v, left := queue[i], queue[i].left
		if left != never {
			left--
		}
		for _, edge := range f.support.Edges[v.node] {
			next, differ := f.step(v.place, edge)
			if !differ && (f.over(next) || seen[next]) {
				continue
			}
			var d divergence
			if !differ {
				d = f.known[next]
			}
			if differ || d.within > 0 && d.within <= left {
				for within := d.within + 1; ; within, edge, v = within+1, v.edge, queue[v.parent] {
					f.known[v.place] = divergence{f.known[v.place].agree, within, edge}
					if v.parent == none {
						return true, nil
					}
				}
			}
			if d.agree < left {
				seen[next], queue = true, append(queue, visit{next, int32(i), left, edge})
			}
		}
	}
	for _, v := range queue {
		d := f.known[v.place]
		d.agree = v.left
		f.known[v.place] = d
	}
	return false, nil
}

// future returns the symbols by which diverge has told two runs apart.
func (f *futures) future(at place) (symbols []int) {
	for differ := false; !differ; {
		edge := f.known[at].edge
		symbols = append(symbols, int(edge.Symbol))
		at, differ = f.step(at, edge)
	}
	return symbols
}
