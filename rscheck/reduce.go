package rscheck

import (
	"context"
	"math"
	"slices"

	"github.com/nrm/nrm/automaton"
)

// none stands for no state, position or index.
const none = -1

// never is the wait of a state from which nothing is paid. Adding a depth to it does not overflow.
const never = math.MaxInt32 / 2

// signal is all that a learner observes of a step.
type signal struct {
	reward float64
	// ends is set only by a hand-written machine, where no reward tells of termination.
	ends bool
}

func signalOf(m *automaton.Machine, q, s int) signal {
	return signal{m.Reward(q, s), m.HandWritten() && m.Terminal(m.Step(q, s))}
}

// silent is the label of a step on which nothing is observed.
const silent = 0

// cell is a transition: where it leads, and the number of its signal.
type cell struct{ next, label int32 }

// reduced is a machine cut down to what a learner can observe: no two of its
// states give the same signals on every trace, and no two columns are equal.
type reduced struct {
	width int
	cells []cell
	// column holds the column of each symbol.
	column []int
	// rewards holds the reward of each label.
	rewards []float64
	// sink is the state after which nothing happens, or none.
	sink int32
	// endsShow says that the signals alone tell where an episode terminates.
	endsShow bool
	// terminal marks the states where an episode stops, if no signal does. They are merged with no others.
	terminal []bool
	// wait holds the fewest steps from each state to a positive reward.
	wait []int32
	// An automorphism sends each state and each column to one of the same colour.
	stateColour, columnColour []uint64
}

func (r *reduced) states() int { return len(r.cells) / r.width }

func (r *reduced) pays(label int32) bool { return r.rewards[label] > 0 }

func (r *reduced) row(q int) []cell { return r.cells[q*r.width : (q+1)*r.width] }

// reduce returns the reduced form of m. In an episodic one, terminal states absorb.
func reduce(ctx context.Context, m *automaton.Machine, episodic bool) (*reduced, error) {
	r := &reduced{width: len(m.Symbols), sink: none, endsShow: endsShow(m)}
	after := r.readReachable(m, episodic || m.HandWritten())
	r.mergeColumns()
	if err := r.mergeStates(ctx); err != nil {
		return nil, err
	}
	r.mergeColumns()
	for q := range r.states() {
		if (r.terminal == nil || r.terminal[q]) && !slices.ContainsFunc(r.row(q), func(c cell) bool { return c != cell{int32(q), after} }) {
			r.sink = int32(q)
		}
	}
	r.wait = waits(r.states(), r.row, r.pays)
	r.colour()
	return r, nil
}

// endsShow is false where a terminal state has the potential of a running one,
// as a dead end has under the accept reward.
func endsShow(m *automaton.Machine) bool {
	terminal := map[float64]bool{}
	for q, potential := range m.Potentials {
		if seen, ok := terminal[potential]; ok && seen != m.Terminal(q) {
			return false
		}
		terminal[potential] = m.Terminal(q)
	}
	return true
}

// readReachable copies the states that a trace can reach, and returns the label of a step after termination.
func (r *reduced) readReachable(m *automaton.Machine, episodic bool) (after int32) {
	labels := map[signal]int32{{}: silent}
	r.rewards = []float64{0}
	if m.HandWritten() {
		// With a label of its own, a terminal state is not merged with one whose every step terminates.
		after, r.rewards = intern(labels, signal{reward: math.NaN()}), append(r.rewards, 0)
	}
	r.cells = make([]cell, 0, len(m.Next))
	number := slices.Repeat([]int32{none}, m.States())
	number[0] = 0
	last, label := signal{}, int32(silent)
	for order, i := []int{0}, 0; i < len(order); i++ {
		q := order[i]
		if episodic && !r.endsShow {
			r.terminal = append(r.terminal, m.Terminal(q))
		}
		for s, next := range m.Row(q) {
			if episodic && m.Terminal(q) {
				r.cells = append(r.cells, cell{int32(i), after})
				continue
			}
			if number[next] == none {
				number[next] = int32(len(order))
				order = append(order, int(next))
			}
			if sig := signalOf(m, q, s); sig != last {
				last, label = sig, intern(labels, sig)
				if int(label) == len(r.rewards) {
					r.rewards = append(r.rewards, sig.reward)
				}
			}
			r.cells = append(r.cells, cell{number[next], label})
		}
	}
	r.column = identity[int](r.width)
	return after
}

// mergeColumns keeps one of each set of equal columns.
func (r *reduced) mergeColumns() {
	var kept []int
	merged := make([]int, r.width)
	for c := range merged {
		merged[c] = slices.IndexFunc(kept, func(d int) bool {
			for i := 0; i < len(r.cells); i += r.width {
				if r.cells[i+c] != r.cells[i+d] {
					return false
				}
			}
			return true
		})
		if merged[c] == none {
			merged[c] = len(kept)
			kept = append(kept, c)
		}
	}
	for s, c := range r.column {
		r.column[s] = merged[c]
	}
	r.cells, r.width = r.columns(kept), len(kept)
}

// columns returns the table made of the listed columns.
func (r *reduced) columns(list []int) []cell {
	if slices.Equal(list, identity[int](r.width)) {
		return r.cells
	}
	cells := make([]cell, 0, r.states()*len(list))
	for q := range r.states() {
		row := r.row(q)
		for _, c := range list {
			cells = append(cells, row[c])
		}
	}
	return cells
}

// intern numbers keys in order of first appearance.
func intern[K comparable](numbers map[K]int32, key K) int32 {
	n, ok := numbers[key]
	if !ok {
		n = int32(len(numbers))
		numbers[key] = n
	}
	return n
}

func identity[T int | int32 | class](n int) []T {
	list := make([]T, n)
	for i := range list {
		list[i] = T(i)
	}
	return list
}
