// Package scc finds the strongly connected components of a directed graph.
package scc

import (
	"gonum.org/v1/gonum/graph/simple"
	"gonum.org/v1/gonum/graph/topo"
)

// Components names each node's strongly connected component by its lowest node.
func Components(successors [][]int) []int {
	g := simple.NewDirectedGraph()
	for u := range successors {
		g.AddNode(simple.Node(u))
	}
	for u := range successors {
		for _, v := range successors[u] {
			if v != u {
				g.SetEdge(simple.Edge{F: simple.Node(u), T: simple.Node(v)})
			}
		}
	}
	component := make([]int, len(successors))
	for _, members := range topo.TarjanSCC(g) {
		lowest := len(successors)
		for _, node := range members {
			lowest = min(lowest, int(node.ID()))
		}
		for _, node := range members {
			component[node.ID()] = lowest
		}
	}
	return component
}
