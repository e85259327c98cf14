package mtdfa

// NoWay is the cost of a state from which no trace is accepted.
const NoWay = -1

// Costs returns the least cost of an accepted trace from each state, or NoWay. A step costs the number of bits
// that are set in its letter, and at least 1. It searches the diagram and lists no letters, so its time does not grow with their number.
func (a *Automaton) Costs() []int {
	// The vertices are the states, then the nodes, and then one goal for all accepting leaves.
	states := int32(len(a.Roots))
	goal := states + int32(len(a.Nodes))
	vertex := func(r Ref) int32 {
		switch {
		case !r.IsLeaf():
			return states + int32(r)
		case r.Accepts():
			return goal
		}
		return r.State()
	}
	free, paid := newReverseEdges(goal+1), newReverseEdges(goal+1)
	for i, n := range a.Nodes {
		free.add(states+int32(i), vertex(n.Low))
		paid.add(states+int32(i), vertex(n.High))
	}
	// A step pays 1 for the first bit that it sets, or for setting none.
	for q, r := range a.Roots {
		for ; !r.IsLeaf(); r = a.Nodes[r].Low {
			paid.add(int32(q), vertex(a.Nodes[r].High))
		}
		paid.add(int32(q), vertex(r))
	}

	costs := make([]int, goal+1)
	for v := range costs {
		costs[v] = NoWay
	}
	// frontier holds the vertices that can reach the goal at the current cost, some of which may be cheaper.
	frontier := []int32{goal}
	for cost := 0; len(frontier) > 0; cost++ {
		var next []int32
		for i := 0; i < len(frontier); i++ {
			v := frontier[i]
			if costs[v] == NoWay {
				costs[v] = cost
				frontier = free.appendSources(frontier, v)
				next = paid.appendSources(next, v)
			}
		}
		frontier = next
	}
	return costs[:states:states]
}

// reverseEdges holds the edges into each vertex as a linked list. Links count from 1, so that 0 ends a list.
type reverseEdges struct {
	first []int32
	edges []struct{ source, next int32 }
}

func newReverseEdges(vertices int32) *reverseEdges {
	return &reverseEdges{first: make([]int32, vertices)}
}

func (e *reverseEdges) add(from, to int32) {
	e.edges = append(e.edges, struct{ source, next int32 }{from, e.first[to]})
	e.first[to] = int32(len(e.edges))
}

func (e *reverseEdges) appendSources(sources []int32, to int32) []int32 {
	for link := e.first[to]; link != 0; link = e.edges[link-1].next {
		sources = append(sources, e.edges[link-1].source)
	}
	return sources
}
