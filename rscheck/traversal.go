package rscheck

import (
	"context"
	"fmt"
	"slices"

	"github.com/nrm/nrm/automaton"
)

// traversal walks a support, breadth first, with the machine whose rewards check and the machine whose table it fills.
type traversal struct {
	*futures
	task   int
	table  *checkTable
	visits []visit
	// inState lists the visits in each state of the table's machine, and order those states as they were met.
	inState  [][]int32
	order    []int32
	deferred bool
}

// visit is a node of the support with the state of each machine, and a shortest trace to it.
type visit struct {
	node, q, state        int32
	parent, symbol, depth int32
}

func (t *traversal) fill(ctx context.Context) error {
	m, steps := t.table.machine, 0
	t.inState = make([][]int32, m.States())
	seen := map[[3]int32]bool{}
	reach := func(at visit) {
		if key := [3]int32{at.node, at.q, at.state}; !seen[key] {
			if t.inState[at.state] == nil {
				t.order = append(t.order, at.state)
			}
			seen[key], t.inState[at.state], t.visits = true, append(t.inState[at.state], int32(len(t.visits))), append(t.visits, at)
		}
	}
	for _, node := range t.support.Starts {
		reach(visit{node: node, parent: none})
	}
	for i := 0; i < len(t.visits); i++ {
		at := t.visits[i]
		if steps += len(t.support.Edges[at.node]); steps > maxSteps {
			return fmt.Errorf("the support and the tasks together have over %d steps: %w", maxSteps, automaton.ErrLimit)
		} else if err := ctx.Err(); err != nil {
			return err
		}
		for _, edge := range t.support.Edges[at.node] {
			if err := t.check(ctx, at, edge); err != nil {
				return err
			}
			s := int(edge.Symbol)
			q, state := t.machine.Step(int(at.q), s), m.Step(int(at.state), s)
			moved := edge.To != at.node || q != int(at.q) || state != int(at.state)
			if moved && t.left(at.depth+1) > 0 && (t.all || !t.machine.Terminal(q) && !m.Terminal(state)) {
				reach(visit{edge.To, int32(q), int32(state), int32(i), edge.Symbol, at.depth + 1})
			}
		}
	}
	return nil
}

// check adds to the table what one step checks.
func (t *traversal) check(ctx context.Context, at visit, edge Edge) error {
	s, row := int(edge.Symbol), t.row(int(t.block[at.q]))
	t.table.met[int(at.state)*len(t.column)+s] = true
	checked, truth := t.table.against(int(at.state), s), row[t.column[s]]
	sure := truth // The latest reading that was checked: in a large alphabet, most symbols do the same.
	for as, column := range t.column {
		read := row[column]
		if read == truth || has(checked, as) {
			continue
		}
		if read.label == truth.label && !t.rigid && read != sure && !t.surelyDiverge(t.after(at, edge, read)) {
			shows, err := t.diverge(ctx, t.after(at, edge, read), t.left(at.depth+1))
			if err != nil {
				return err
			} else if !shows {
				continue
			}
			t.deferred = true
		}
		checked[as/64], sure = checked[as/64]|1<<(as%64), read
	}
	return nil
}

// after returns where the two runs stand once a step has been misread.
func (t *traversal) after(at visit, edge Edge, read cell) place {
	return place{edge.To, int32(t.machine.Step(int(at.q), int(edge.Symbol))), read.next}
}

// witness returns a trace that checks s in a state against another symbol, and the index of that step; or nil.
func (t *traversal) witness(ctx context.Context, state, s, as int) (trace []int, step int, err error) {
	for _, i := range t.inState[state] {
		at := t.visits[i]
		row := t.row(int(t.block[at.q]))
		for _, edge := range t.support.Edges[at.node] {
			if int(edge.Symbol) != s {
				continue
			}
			var future []int
			if read := row[t.column[as]]; read.label == row[t.column[s]].label {
				from := t.after(at, edge, read)
				if shows, err := t.diverge(ctx, from, t.left(at.depth+1)); err != nil {
					return nil, 0, err
				} else if !shows {
					continue
				}
				future = t.future(from)
			}
			for back := at; back.parent != none; back = t.visits[back.parent] {
				trace = append(trace, int(back.symbol))
			}
			slices.Reverse(trace)
			return slices.Concat(trace, []int{s}, future), len(trace), nil
		}
	}
	return nil, 0, nil
}
