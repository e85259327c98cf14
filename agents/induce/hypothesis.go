package induce

import (
	"cmp"
	"math"
	"math/bits"
	"slices"

	"github.com/nrm/nrm/automaton"
)

// hypothesis is a symbol for each kind of frame, and the transitions among each task's
// running states. What a transition pays, and whether it ends the episode, follows by counting.
type hypothesis struct {
	symbolOf []uint8
	tables   []table
}

// table holds the successor of state q on symbol s at q*width+s. State 0 starts.
type table struct {
	width int
	next  []uint8
}

func (t *table) states() int       { return len(t.next) / t.width }
func (t *table) row(q int) []uint8 { return t.next[q*t.width : (q+1)*t.width] }

// runningTable returns a machine's transitions, with a loop in place of each that ends an episode.
func runningTable(m *automaton.Machine) table {
	t := table{len(m.Symbols), make([]uint8, len(m.Next))}
	for i, to := range m.Next {
		if t.next[i] = uint8(to); m.Terminal(int(to)) {
			t.next[i] = uint8(i / t.width)
		}
	}
	return t
}

// newHypothesis returns the one that keeps every frame's symbol, and the transitions of some machines.
func (e *evidence) newHypothesis(machines []*automaton.Machine) *hypothesis {
	h := &hypothesis{}
	for _, k := range e.kinds {
		h.symbolOf = append(h.symbolOf, uint8(k.readAs))
	}
	for _, m := range machines {
		h.tables = append(h.tables, runningTable(m))
	}
	h.tidy()
	return h
}

func (h *hypothesis) clone() *hypothesis {
	c := &hypothesis{slices.Clone(h.symbolOf), slices.Clone(h.tables)}
	for i, t := range c.tables {
		c.tables[i].next = slices.Clone(t.next)
	}
	return c
}

func (h *hypothesis) equal(other *hypothesis) bool {
	return slices.Equal(h.symbolOf, other.symbolOf) &&
		slices.EqualFunc(h.tables, other.tables, func(a, b table) bool { return slices.Equal(a.next, b.next) })
}

// key returns a string that only equal hypotheses share.
func (h *hypothesis) key() string {
	key := slices.Clone(h.symbolOf)
	for _, t := range h.tables {
		key = append(key, uint8(t.states()))
		key = append(key, t.next...)
	}
	return string(key)
}

// used returns the set of symbols that some kind has.
func (h *hypothesis) used() (set uint64) {
	for _, s := range h.symbolOf {
		set |= 1 << s
	}
	return set
}

// tidy makes unused symbols loop, drops the states that are then out of reach, and puts the rest in breadth-first order.
func (h *hypothesis) tidy() {
	used := h.used()
	for i, t := range h.tables {
		var places [math.MaxUint8 + 1]uint8
		order, next := append(make([]uint8, 0, t.states()), 0), make([]uint8, 0, len(t.next))
		for q := 0; q < len(order); q++ {
			for s, to := range t.row(int(order[q])) {
				if used>>s&1 == 0 {
					to = order[q]
				}
				if to != 0 && places[to] == 0 {
					places[to], order = uint8(len(order)), append(order, to)
				}
				next = append(next, places[to])
			}
		}
		h.tables[i].next = next
	}
}

// keepNumbers renumbers the symbols so that as many frames as can be keep the one that
// they were read as. The grounder and the policy then have the least to learn again.
func (h *hypothesis) keepNumbers(e *evidence) {
	type pair struct{ from, to, frames int }
	pairs := make([]pair, e.symbols*e.symbols)
	for i := range pairs {
		pairs[i].from, pairs[i].to = i/e.symbols, i%e.symbols
	}
	for i, k := range e.kinds {
		pairs[int(h.symbolOf[i])*e.symbols+k.readAs].frames += k.frames
	}
	slices.SortStableFunc(pairs, func(a, b pair) int { return cmp.Compare(b.frames, a.frames) })
	numbers := make([]uint8, e.symbols)
	var moved, taken uint64
	for _, p := range pairs {
		if moved>>p.from&1 == 0 && taken>>p.to&1 == 0 {
			numbers[p.from], moved, taken = uint8(p.to), moved|1<<p.from, taken|1<<p.to
		}
	}
	for i, s := range h.symbolOf {
		h.symbolOf[i] = numbers[s]
	}
	for _, t := range h.tables {
		for i, to := range slices.Clone(t.next) {
			t.next[i-i%t.width+int(numbers[i%t.width])] = to
		}
	}
}

// The costs of a hypothesis's parts, in nats. Each must explain that much of the signals to be kept.
const (
	symbolCost = 4
	stateCost  = 4
	// edgeCost is that of a transition to another state.
	edgeCost = 3
	// strayCost is that of a kind whose symbol is not its neighbour's, though both were read as one.
	strayCost = 2
)

// size returns the cost of describing a hypothesis. It is infinite past the bound on states.
func (e *evidence) size(h *hypothesis) float64 {
	cost := symbolCost * bits.OnesCount64(h.used())
	for i := 1; i < len(e.kinds); i++ {
		if e.kinds[i].readAs == e.kinds[i-1].readAs && h.symbolOf[i] != h.symbolOf[i-1] {
			cost += strayCost
		}
	}
	for task, t := range h.tables {
		if t.states() > e.room[task] {
			return math.Inf(1)
		}
		for q := range t.states() {
			cost += stateCost
			for _, to := range t.row(q) {
				if int(to) != q {
					cost += edgeCost
				}
			}
		}
	}
	return float64(cost)
}

// count adds to counts how often each transition gave each signal on some traces.
func (e *evidence) count(counts []int32, symbolOf []uint8, t table, traces [][]step) {
	signals := len(e.signals)
	for _, trace := range traces {
		q, row := 0, 0
		for _, s := range trace {
			transition := row + int(symbolOf[s.kind])
			counts[transition*signals+int(s.signal)]++
			// Most steps stay in their state, so with a branch the next step need not wait for this load.
			if to := int(t.next[transition]); to != q {
				q, row = to, to*t.width
			}
		}
	}
}

// concentration is the Dirichlet prior on a transition's signals. Far below 1, it expects one signal, and bears a few others.
const concentration = 0.02

// costTables holds the logarithms of the rising factorials in the Dirichlet-multinomial distribution.
type costTables struct{ one, all []float64 }

func newCostTables(steps, signals int) costTables {
	c := costTables{make([]float64, steps+1), make([]float64, steps+1)}
	for n := range steps {
		c.one[n+1] = c.one[n] + math.Log(float64(n)+concentration)
		c.all[n+1] = c.all[n] + math.Log(float64(n)+concentration*float64(signals))
	}
	return c
}

// nll returns the negative logarithm of the probability of the counted signals, whatever each transition's emissions are.
func (e *evidence) nll(counts []int32) (nats float64) {
	for transition := range slices.Chunk(counts, len(e.signals)) {
		total := int32(0)
		for _, n := range transition {
			total += n
		}
		// Most transitions are never taken, and cost nothing.
		if total == 0 {
			continue
		}
		for _, n := range transition {
			nats -= e.costs.one[n]
		}
		nats += e.costs.all[total]
	}
	return nats
}
