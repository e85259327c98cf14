package layout

import (
	"github.com/nrm/nrm/internal/scc"
)

// ranks gives each node a layer, such that no edge but a loop stays within one.
//
// An edge that is on no cycle always points right. Nodes on cycles follow
// breadth-first order instead, which needs far fewer layers than a longest path.
func ranks(g Graph) []int {
	n := len(g.Nodes)
	successors, neighbours := make([][]int, n), make([][]int, n)
	for _, e := range g.Edges {
		if e.From != e.To {
			successors[e.From] = append(successors[e.From], e.To)
			neighbours[e.From] = append(neighbours[e.From], e.To)
			neighbours[e.To] = append(neighbours[e.To], e.From)
		}
	}
	component := scc.Components(successors)
	waiting := make([]int, n) // by component: edges into it from nodes not ranked yet
	for u := range n {
		for _, v := range successors[u] {
			if component[u] != component[v] {
				waiting[component[v]]++
			}
		}
	}

	rank, ranked, queued := make([]int, n), make([]bool, n), make([]bool, n)
	var queue []int
	enqueue := func(v, least int) {
		if !queued[v] {
			queued[v], rank[v] = true, max(rank[v], least)
			queue = append(queue, v)
		}
	}
	for v := range n {
		if component[v] == v && waiting[v] == 0 {
			enqueue(v, 0)
		}
	}
	entries := make([][]int, n) // by component: the nodes that edges from outside lead to
	for i := 0; i < len(queue); i++ {
		u := queue[i]
		taken := map[int]bool{}
		for _, v := range neighbours[u] {
			if ranked[v] {
				taken[rank[v]] = true
			}
		}
		for taken[rank[u]] {
			rank[u]++
		}
		ranked[u] = true
		for _, v := range successors[u] {
			c := component[v]
			if c == component[u] {
				enqueue(v, rank[u]+1)
				continue
			}
			rank[v] = max(rank[v], rank[u]+1)
			entries[c] = append(entries[c], v)
			if waiting[c]--; waiting[c] == 0 {
				for _, entry := range entries[c] {
					enqueue(entry, 0)
				}
			}
		}
	}
	return rank
}

// Span returns the number of columns that all the edges cross. A drawing's size grows with it.
func Span(g Graph) (span int) {
	rank := ranks(g)
	for _, e := range g.Edges {
		span += max(rank[e.From]-rank[e.To], rank[e.To]-rank[e.From])
	}
	return span
}
