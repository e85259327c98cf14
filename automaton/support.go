package automaton

import (
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"slices"
)

// Support is a set of traces, given as the walks through a labelled graph.
type Support struct {
	// Edges lists the steps out of each node.
	Edges [][]SupportEdge
	// Starts lists the nodes where a trace may begin.
	Starts []int32
	// Horizon is the most steps in a trace; 0 means no limit.
	Horizon int
}

// SupportEdge is one step of a Support.
type SupportEdge struct {
	// Symbol is the number of the symbol read on the step.
	Symbol int32
	To     int32
}

// World is a source of episodes, to which an audit can be limited.
type World interface {
	// Symbols names the symbols that its Episodes number.
	Symbols() []string
	Episodes() (Episodes, error)
}

// Episodes is the set of traces that a World can show. Its graph may be far too
// large to hold, so it is given twice: step by step, and by a small graph that bounds it.
type Episodes interface {
	// Relaxed returns a support that holds every trace of the set, and whether it is known to hold no other.
	Relaxed() (support *Support, exact bool)
	// Exact returns the whole graph, or nil if it is too large or ctx ends.
	Exact(ctx context.Context) *Support
	// Starts returns where an episode may begin.
	Starts() []Situation
	// Step visits each situation that a step which reads a symbol may lead to.
	Step(from Situation, symbol int32, visit func(to Situation))
}

// Situation is a node of the exact graph of some Episodes.
type Situation struct {
	// Key tells it from every other.
	Key string
	// Node is the node of the relaxed support that stands for it.
	Node int32
}

// Check returns an error if the support names a node that it lacks, or a symbol past the given number of them.
func (g *Support) Check(symbols int) error {
	if g.Horizon < 0 {
		return fmt.Errorf("the support's horizon is %d: it must be positive, or 0 for none", g.Horizon)
	}
	for _, node := range g.Starts {
		if node < 0 || int(node) >= len(g.Edges) {
			return fmt.Errorf("the support starts at node %d, but has %d nodes", node, len(g.Edges))
		}
	}
	for node, edges := range g.Edges {
		for _, edge := range edges {
			if edge.Symbol < 0 || int(edge.Symbol) >= symbols || edge.To < 0 || int(edge.To) >= len(g.Edges) {
				return fmt.Errorf("node %d of the support reads symbol %d and goes to node %d, but there are %d symbols and %d nodes",
					node, edge.Symbol, edge.To, symbols, len(g.Edges))
			}
		}
	}
	return nil
}

// Renumber returns the support that reads numbers[s] wherever g reads s.
func (g *Support) Renumber(numbers []int32) *Support {
	r := &Support{Edges: make([][]SupportEdge, len(g.Edges)), Starts: g.Starts, Horizon: g.Horizon}
	for node, edges := range g.Edges {
		r.Edges[node] = make([]SupportEdge, len(edges))
		for i, edge := range edges {
			r.Edges[node][i] = SupportEdge{numbers[edge.Symbol], edge.To}
		}
	}
	return r
}

// Merge returns a support with the same traces, in which bisimilar nodes are one, and the new number
// of each node. It merges none if that takes more than a number of rounds to settle.
// Either way, each node's edges come sorted by symbol, with no repeats.
func (g *Support) Merge(rounds int) (merged *Support, nodeOf []int32) {
	class, classes := make([]int32, len(g.Edges)), 1
	var out []SupportEdge
	edgesOf := func(node int) []SupportEdge {
		out = out[:0]
		for _, edge := range g.Edges[node] {
			out = append(out, SupportEdge{edge.Symbol, class[edge.To]})
		}
		slices.SortFunc(out, func(a, b SupportEdge) int { return cmp.Or(cmp.Compare(a.Symbol, b.Symbol), cmp.Compare(a.To, b.To)) })
		return slices.Compact(out)
	}
	settled := false
	for round := 0; round < rounds && !settled; round++ {
		finer, count := classify(len(class), func(key []byte, node int) []byte {
			for _, edge := range edgesOf(node) {
				key = binary.AppendUvarint(binary.AppendUvarint(key, uint64(edge.Symbol)), uint64(edge.To))
			}
			return key
		})
		for node, c := range finer {
			class[node] = int32(c)
		}
		settled, classes = count == classes, count
	}
	if !settled {
		for node := range class {
			class[node] = int32(node)
		}
	}
	merged = &Support{Horizon: g.Horizon}
	for node, c := range class {
		if int(c) == len(merged.Edges) {
			merged.Edges = append(merged.Edges, slices.Clone(edgesOf(node)))
		}
	}
	for _, node := range g.Starts {
		merged.Starts = append(merged.Starts, class[node])
	}
	slices.Sort(merged.Starts)
	merged.Starts = slices.Compact(merged.Starts)
	return merged, class
}
