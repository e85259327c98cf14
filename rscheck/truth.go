package rscheck

import (
	"context"
	"fmt"

	"github.com/nrm/nrm/automaton"
)

// truth holds the true runs. A position is a node of the support with a state of the machine.
type truth struct {
	starts  []int32
	horizon int32
	// The steps out of position p are steps[first[p]:first[p+1]]. A step that ends the trace leads to none.
	first []int32
	steps []cell
	// reads holds the symbol of each step.
	reads []int16
	// state and due hold each position's state, and its fewest steps to a positive reward.
	state, due []int32
	// With a horizon, these hold the fewest steps to any signal from each position, and from each state.
	trueSilence, silence []int32
}

// freeTruth returns the true runs when any symbol may follow any other: its
// positions are the states. Symbol s reads columns[s].
func freeTruth(r *reduced, columns []int, stop bool) truth {
	n := r.states()
	t := truth{
		starts: []int32{0},
		due:    r.wait,
		first:  make([]int32, n+1),
		state:  make([]int32, n),
		steps:  make([]cell, 0, n*len(columns)),
		reads:  make([]int16, 0, n*len(columns)),
	}
	for q := range n {
		row := r.row(q)
		for s, c := range columns {
			step := row[c]
			if stop && step.next == r.sink {
				step.next = none
			}
			t.steps, t.reads = append(t.steps, step), append(t.reads, int16(s))
		}
		t.state[q], t.first[q+1] = int32(q), int32(len(t.steps))
	}
	return t
}

// walkTruth returns the true runs on the walks of a support.
func walkTruth(ctx context.Context, r *reduced, support *Support, stop bool) (truth, error) {
	type position struct{ node, state int32 }
	t := truth{horizon: int32(min(support.Horizon, never-1)), first: []int32{0}}
	numbers := map[position]int32{}
	var nodes, depths []int32
	visit := func(p position, depth int32) int32 {
		n := intern(numbers, p)
		if int(n) == len(nodes) {
			nodes, t.state, depths = append(nodes, p.node), append(t.state, p.state), append(depths, depth)
		}
		return n
	}
	for _, node := range support.Starts {
		t.starts = append(t.starts, visit(position{node, 0}, 0))
	}
	for p := 0; p < len(nodes); p++ {
		if len(t.steps) > maxSteps {
			return t, fmt.Errorf("the support and the task together have over %d steps: %w", maxSteps, automaton.ErrLimit)
		}
		if p%pollEvery == 0 && ctx.Err() != nil {
			return t, ctx.Err()
		}
		row := r.row(int(t.state[p]))
		for _, edge := range support.Edges[nodes[p]] {
			step := row[r.column[edge.Symbol]]
			if stop && step.next == r.sink || depths[p]+1 == t.horizon || len(support.Edges[edge.To]) == 0 {
				step.next = none
			} else {
				step.next = visit(position{edge.To, step.next}, depths[p]+1)
			}
			t.steps, t.reads = append(t.steps, step), append(t.reads, int16(edge.Symbol))
		}
		t.first = append(t.first, int32(len(t.steps)))
	}
	steps := func(p int) []cell { return t.steps[t.first[p]:t.first[p+1]] }
	t.due = waits(len(nodes), steps, r.pays)
	if t.horizon > 0 {
		shows := func(label int32) bool { return label != silent }
		t.trueSilence, t.silence = waits(len(nodes), steps, shows), waits(r.states(), r.row, shows)
	}
	return t, nil
}

// unobservable stands for every state from which, like the true run, nothing more can be observed in the time left.
const unobservable = -2

// remappedState returns the remapped run's state, or unobservable, with the true run at a position depth steps in.
func (t *truth) remappedState(position, state, depth int32) int32 {
	if left := t.horizon - depth; t.horizon > 0 && t.silence[state] > left && t.trueSilence[position] > left {
		return unobservable
	}
	return state
}
