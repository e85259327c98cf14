package rscheck

import (
	"fmt"
	"slices"

	"pgregory.net/rapid"

	"github.com/nrm/nrm/automaton"
)

// bruteForce lists the admitted maps by testing every map in turn. It shares no code with the search.
func bruteForce(p Problem) (admitted [][]int) {
	k := len(p.Symbols())
	tester := newTester(p)
	for image := make([]int, k); ; {
		if tester.admits(image) {
			admitted = append(admitted, slices.Clone(image))
		}
		s := k - 1
		for ; s >= 0 && image[s] == k-1; s-- {
			image[s] = 0
		}
		if s < 0 {
			return admitted
		}
		image[s]++
	}
}

// tester walks both runs breadth first, and allocates nothing from one map to the next.
type tester struct {
	Problem
	graph Support
	seen  []int
	stamp int
	queue [][4]int
}

func newTester(p Problem) *tester {
	t := &tester{Problem: p, graph: Support{Edges: make([][]Edge, 1), Starts: []int32{0}}}
	for s := range p.Symbols() {
		t.graph.Edges[0] = append(t.graph.Edges[0], Edge{Symbol: int32(s)})
	}
	if p.Support != nil {
		t.graph = *p.Support
	}
	for _, m := range p.Machines {
		t.seen = make([]int, max(len(t.seen), len(t.graph.Edges)*m.States()*m.States()))
	}
	return t
}

func (t *tester) admits(image []int) bool {
	for _, s := range t.Pins {
		if image[s] != s {
			return false
		}
	}
	if t.Injective && len(slices.Compact(slices.Sorted(slices.Values(image)))) < len(image) {
		return false
	}
	return !slices.ContainsFunc(t.Machines, func(m *automaton.Machine) bool { return t.firstDifference(m, image) > 0 })
}

// firstDifference returns the length of a shortest trace that tells a map from the truth, or 0.
func (t *tester) firstDifference(m *automaton.Machine, image []int) int {
	t.stamp++
	t.queue = t.queue[:0]
	for _, node := range t.graph.Starts {
		t.queue = append(t.queue, [4]int{int(node), 0, 0, 0})
	}
	n := m.States()
	for i := 0; i < len(t.queue); i++ {
		node, q, r, depth := t.queue[i][0], t.queue[i][1], t.queue[i][2], t.queue[i][3]
		if depth > 0 && depth == t.graph.Horizon {
			break
		}
		for _, edge := range t.graph.Edges[node] {
			s := int(edge.Symbol)
			q2, r2 := m.Step(q, s), m.Step(r, image[s])
			if m.Reward(q, s) != m.Reward(r, image[s]) || m.HandWritten() && m.Terminal(q2) != m.Terminal(r2) {
				return depth + 1
			}
			if at := (int(edge.To)*n+q2)*n + r2; t.seen[at] != t.stamp && (t.All || !m.Terminal(q2)) {
				t.seen[at] = t.stamp
				t.queue = append(t.queue, [4]int{int(edge.To), q2, r2, depth + 1})
			}
		}
	}
	return 0
}

func alphabet(k int) (symbols []string) {
	for s := range k {
		symbols = append(symbols, fmt.Sprint("s", s))
	}
	return symbols
}

// drawTable draws a table that is rich in what the search exploits: loops,
// equal columns and, when it tracks a set of symbols, symmetries.
func drawTable(t *rapid.T, k int) automaton.Table {
	table := automaton.Table{Symbols: alphabet(k)}
	columns := rapid.SliceOfN(rapid.IntRange(0, k-1), k, k).Draw(t, "columns")
	if rapid.Bool().Draw(t, "distinct") {
		columns = rapid.Permutation(identity[int](k)).Draw(t, "order")
	}
	if rapid.Bool().Draw(t, "subsets") {
		bits := rapid.IntRange(2, 3).Draw(t, "bits")
		dead, toggle := 1<<bits, rapid.Bool().Draw(t, "toggle")
		for q := range dead + 1 {
			for _, c := range columns {
				next := q
				switch {
				case q == dead || c == bits && q == 0:
					next = dead
				case c < bits && toggle:
					next ^= 1 << c
				case c < bits:
					next |= 1 << c
				}
				table.Next = append(table.Next, int32(next))
			}
		}
		return table
	}
	n := rapid.IntRange(3, 7).Draw(t, "states")
	for q := range n {
		row := rapid.SliceOfN(rapid.IntRange(-2, n-1), k, k).Draw(t, "row")
		for _, c := range columns {
			if row[c] < 0 {
				row[c] = q
			}
			table.Next = append(table.Next, int32(row[c]))
		}
	}
	return table
}

// drawMachine draws a machine whose last state but one is its goal.
func drawMachine(t *rapid.T, k int) *automaton.Machine {
	table := drawTable(t, k)
	n := table.States()
	if kind := rapid.IntRange(0, 3).Draw(t, "reward"); kind < len(automaton.Rewards) {
		dfa := &automaton.DFA{Table: table, Accepting: make([]bool, n)}
		dfa.Accepting[n-2] = true
		m, err := automaton.NewMachine(dfa, automaton.Rewards[kind])
		if err != nil {
			t.Fatal(err)
		}
		return m
	}
	m := &automaton.Machine{Table: table, Rewards: make([]float64, n*k), Outcomes: make([]automaton.Outcome, n)}
	m.Outcomes[n-2], m.Outcomes[n-1] = automaton.Success, automaton.Failure
	pay := rapid.SliceOfN(rapid.SampledFrom([]float64{0, 0, 0, 1, -1}), n, n).Draw(t, "pay")
	for i, next := range m.Next {
		if m.Terminal(i / k) {
			m.Next[i] = int32(i / k)
		} else {
			m.Rewards[i] = pay[next]
		}
	}
	return m
}

func drawSupport(t *rapid.T, k int) *Support {
	switch rapid.IntRange(0, 3).Draw(t, "support") {
	case 0:
		return Recorded(rapid.SliceOfN(rapid.SliceOfN(rapid.IntRange(0, k-1), 0, 6), 0, 6).Draw(t, "traces"))
	case 1:
		n := rapid.IntRange(1, 5).Draw(t, "nodes")
		edge := rapid.Custom(func(t *rapid.T) Edge {
			return Edge{Symbol: rapid.Int32Range(0, int32(k-1)).Draw(t, "symbol"), To: rapid.Int32Range(0, int32(n-1)).Draw(t, "to")}
		})
		return &Support{
			Edges:   rapid.SliceOfN(rapid.SliceOfN(edge, 1, 5), n, n).Draw(t, "edges"),
			Starts:  rapid.SliceOfN(rapid.Int32Range(0, int32(n-1)), 1, 2).Draw(t, "starts"),
			Horizon: rapid.IntRange(0, 6).Draw(t, "horizon"),
		}
	}
	return nil
}

func drawProblem(t *rapid.T, k int) Problem {
	p := Problem{Support: drawSupport(t, k), All: rapid.Bool().Draw(t, "all"), Injective: rapid.IntRange(0, 3).Draw(t, "injective") == 3}
	for range rapid.SampledFrom([]int{1, 1, 1, 2}).Draw(t, "tasks") {
		m, err := drawMachine(t, k).WithEnd(rapid.SampledFrom(automaton.Ends).Draw(t, "end"))
		if err != nil {
			t.Fatal(err)
		}
		p.Machines = append(p.Machines, m)
	}
	if rapid.IntRange(0, 3).Draw(t, "pinned") == 3 {
		p.Pins = rapid.SliceOfN(rapid.IntRange(0, k-1), 1, 2).Draw(t, "pins")
	}
	return p
}
