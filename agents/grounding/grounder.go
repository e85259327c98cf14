// Package grounding learns what symbols look like from episodes and the machines that paid for them.
// It needs no environment and no policy. A [Model] reads observations, and a [Trainer] trains one on
// episodes of features and signals, which come from play or from a [Dataset].
package grounding

import (
	"slices"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/nrm/nrm/agents/internal/seeds"
	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/neural"
	"github.com/nrm/nrm/neural/networks"
)

// Grounder is the network that reads a symbol from a frame's features.
type Grounder struct {
	Weights neural.Weights

	design   Design
	classify networks.Classifier
	bias     *neural.Param
}

// Design is all that decides a new grounder's weights.
type Design struct {
	Network networks.Network
	Symbols []string
	Seed    uint64
	// EmptyBias is added to the first logit of the empty symbol, and taken from that of a set for each atom past its first.
	EmptyBias float32
}

// New returns an untrained grounder. Each draw starts from other weights.
func (d Design) New(draw int) *Grounder {
	g := d.declare()
	g.Weights.Init(seeds.GrounderWeights.Rand(d.Seed, uint64(draw)))
	if empty := slices.Index(d.Symbols, automaton.Empty); empty >= 0 {
		g.bias.Values()[empty] = d.EmptyBias
	}
	for s, symbol := range d.Symbols {
		if atoms := len(automaton.Atoms(symbol)); atoms > 1 {
			g.bias.Values()[s] = -d.EmptyBias * float32(atoms-1)
		}
	}
	return g
}

func (d Design) declare() *Grounder {
	g := &Grounder{design: d}
	g.classify = d.Network.Grounder(&g.Weights, len(d.Symbols))
	g.bias = g.Weights.Param(0, 1, len(d.Symbols))
	return g
}

// Copy returns a grounder with the same weights, in memory of its own.
func (g *Grounder) Copy() *Grounder {
	other := g.design.New(0)
	other.Weights.SetVector(g.Weights.Vector())
	return other
}

// Forget gives the grounder the weights that the first grounder of its design starts with.
func (g *Grounder) Forget() { g.Weights.SetVector(g.design.New(0).Weights.Vector()) }

// Resized returns a grounder of the same network with another number of outputs. Its Weights need Init.
func (g *Grounder) Resized(outputs int) *Grounder {
	return Design{Network: g.design.Network, Symbols: make([]string, outputs)}.declare()
}

// Symbols returns the size of its alphabet.
func (g *Grounder) Symbols() int { return len(g.design.Symbols) }

// Features returns the number that it reads of a frame.
func (g *Grounder) Features() int { return networks.GrounderSize(g.design.Network.Encoder()) }

// Logits returns a row for each row of features.
func (g *Grounder) Logits(b *neural.Builder, features *graph.Node) *graph.Node {
	return graph.Add(g.classify(b, features), g.bias.Node(b))
}

// Adopt takes the weights of a grounder of the same network, which may be g itself.
// Symbol s gets those of the other's symbol from[s], or keeps its own if that is negative.
func (g *Grounder) Adopt(other *Grounder, from []int) {
	// The arrays that grow with the alphabet have it as their last axis.
	k := g.Symbols()
	grown := g.Resized(k + 1).Weights.Params()
	for i, p := range g.Weights.Params() {
		ours, theirs := p.Values(), slices.Clone(other.Weights.Params()[i].Values())
		if p.Size() == grown[i].Size() {
			copy(ours, theirs)
			continue
		}
		for j := range ours {
			if symbol := from[j%k]; symbol >= 0 {
				ours[j] = theirs[j/k*other.Symbols()+symbol]
			}
		}
	}
}
