package rscheck

import "github.com/nrm/nrm/automaton"

// Support is a set of traces, given as the walks through a labelled graph. Its symbols are numbered as in the machines' alphabet.
type Support = automaton.Support

// Edge is one step of a Support.
type Edge = automaton.SupportEdge

// Recorded returns the support that holds the given traces and their prefixes.
func Recorded(traces [][]int) *Support {
	tree := &Support{Edges: make([][]Edge, 1), Starts: []int32{0}}
	for _, trace := range traces {
		node := int32(0)
	steps:
		for _, s := range trace {
			for _, edge := range tree.Edges[node] {
				if int(edge.Symbol) == s {
					node = edge.To
					continue steps
				}
			}
			tree.Edges[node] = append(tree.Edges[node], Edge{Symbol: int32(s), To: int32(len(tree.Edges))})
			node = int32(len(tree.Edges))
			tree.Edges = append(tree.Edges, nil)
		}
	}
	return tree
}

// orFree returns the support, or for nil the one in which any symbol may follow any other.
func orFree(g *Support, symbols int) *Support {
	if g != nil {
		return g
	}
	loops := make([]Edge, symbols)
	for s := range loops {
		loops[s].Symbol = int32(s)
	}
	return &Support{Edges: [][]Edge{loops}, Starts: []int32{0}}
}
