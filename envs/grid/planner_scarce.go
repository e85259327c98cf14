package grid

import (
	"github.com/nrm/nrm/automaton"
)

// scarceKinds marks the kinds whose being consumed matters to a machine. It is nil if none does.
func (p *Planner) scarceKinds(m *automaton.Machine) (scarce []bool) {
	w := p.world
	class, _ := automaton.Alike(m)
	for k, consumed := range w.consumed {
		if consumed && class[p.symbolOf[k]] != class[p.symbolOf[w.empty()]] {
			if scarce == nil {
				scarce = make([]bool, len(w.consumed))
			}
			scarce[k] = true
		}
	}
	return scarce
}

// situation is a point of the search among consumed items.
type situation struct {
	state, cell int32
	consumed    cellSet
}

// cellSet is a set of cells, kept as a string so that it can be part of a map's key: one bit for each scarce item.
type cellSet string

func (c cellSet) has(bit int32) bool { return c[bit/8]>>(bit%8)&1 != 0 }

func (c cellSet) with(bit int32) cellSet {
	bits := []byte(c)
	bits[bit/8] |= 1 << (bit % 8)
	return cellSet(bits)
}

// itemBits numbers the cells whose kind is marked, and returns the empty set of them.
func itemBits(kinds []kind, marked []bool) (bitOf []int32, none cellSet) {
	bitOf, count := make([]int32, len(kinds)), int32(0)
	for cell, k := range kinds {
		if marked[k] {
			bitOf[cell] = count
			count++
		}
	}
	return bitOf, cellSet(make([]byte, (count+7)/8))
}

// stepAmong returns where an action leads and what it reads there, when the marked kinds are consumed.
func (l *layout) stepAmong(from situation, action int, marked []bool, bitOf []int32) (situation, kind) {
	to := situation{cell: l.target(from.cell, action), consumed: from.consumed}
	k, bit := l.kinds[to.cell], bitOf[to.cell]
	switch {
	case !marked[k]:
	case from.consumed.has(bit):
		k = l.empty()
	default:
		to.consumed = from.consumed.with(bit)
	}
	return to, k
}

// amongScarce is A* (Hart, Nilsson and Raphael, 1968) over machine state, cell and
// the items consumed. Its estimate, from relax, is consistent, so the first success is a nearest one.
func (s *search) amongScarce(m *automaton.Machine, symbolOf []int32, scarce []bool, situations int) plan {
	s.relax(m, symbolOf, scarce)
	cells := int32(len(s.kinds))
	least := int(s.distance[s.agent])
	if least == 0 {
		return plan{steps: automaton.Unreachable}
	}
	bitOf, none := itemBits(s.kinds, scarce)
	start := situation{0, s.agent, none}
	fewest := map[situation]int{start: 0}
	open := [][]situation{{start}} // by how far steps plus estimate exceeds least; each a stack, to go deep first
	for slack := 0; slack < len(open); slack++ {
		for len(open[slack]) > 0 {
			last := len(open[slack]) - 1
			at := open[slack][last]
			open[slack] = open[slack][:last]
			steps := fewest[at] + 1
			if len(fewest)*(1+len(none)/64) > situations {
				return plan{steps: least + slack, bound: true}
			}
			for action := range actions {
				to, k := s.stepAmong(at, action, scarce, bitOf)
				to.state = m.Row(int(at.state))[symbolOf[k]]
				if m.Achieves(int(at.state), int(symbolOf[k])) {
					return plan{steps: steps}
				}
				estimate := int(s.distance[to.state*cells+to.cell])
				if known, seen := fewest[to]; estimate == 0 || seen && known <= steps {
					continue
				}
				fewest[to] = steps
				rank := steps + estimate - least
				for len(open) <= rank {
					open = append(open, nil)
				}
				open[rank] = append(open[rank], to)
			}
		}
	}
	return plan{steps: automaton.Unreachable}
}

// relax fills distance with the fewest steps to success from each running state and
// cell, were a scarce item there or gone as the agent liked. 0 stands for no way.
func (s *search) relax(m *automaton.Machine, symbolOf []int32, scarce []bool) {
	cells, symbols := int32(len(s.kinds)), int32(len(m.Symbols))
	before := make([][]int32, len(m.Next)) // by state entered × symbols + symbol
	achieving := make([][]int32, symbols)  // by symbol, the states in which it does the task
	for i, r := range m.Next {
		switch q, symbol := int32(i)/symbols, int32(i)%symbols; {
		case m.Terminal(int(q)):
		case m.Achieves(int(q), int(symbol)):
			achieving[symbol] = append(achieving[symbol], q)
		default:
			before[r*symbols+symbol] = append(before[r*symbols+symbol], q)
		}
	}
	queue := s.queue[:0]
	reach := func(states []int32, cell, steps int32) {
		for _, q := range states {
			// Every move can be undone, so the cells that lead here are those that this one leads to.
			for action := range actions {
				if from := s.target(cell, action); s.distance[q*cells+from] == 0 {
					s.distance[q*cells+from], queue = steps, append(queue, q, from)
				}
			}
		}
	}
	enter := func(bySymbol [][]int32, cell, steps int32) {
		k := s.kinds[cell]
		if reach(bySymbol[symbolOf[k]], cell, steps); scarce[k] {
			reach(bySymbol[symbolOf[s.empty()]], cell, steps)
		}
	}
	for cell := range cells {
		if s.kinds[cell] != s.wall() {
			enter(achieving, cell, 1)
		}
	}
	for head := 0; head < len(queue); head += 2 {
		r, cell := queue[head], queue[head+1]
		enter(before[r*symbols:], cell, s.distance[r*cells+cell]+1)
	}
	s.queue = queue
}
