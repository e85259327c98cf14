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
	"github.com/nrm/nrm/neural/archive"
	"github.com/nrm/nrm/neural/networks"
)

// Grounder is the network that reads a symbol from a frame's features.
type Grounder struct {
	Weights neural.Weights

	design   Design
	classify networks.Classifier
	bias     *neural.Param
	sums     *sums    // Nil where each symbol has an output of its own.
	regions  *regions // Nil unless it reads floats alone.
}

// Design is all that decides a new grounder's weights.
type Design struct {
	Network networks.Network
	Alphabet
	Seed uint64
	// EmptyBias is added to the first logit of the empty symbol, and so taken from that of a set for each atom past its first.
	EmptyBias float32
}

// New returns an untrained grounder. Each draw starts from other weights.
func (d Design) New(draw int) *Grounder {
	g := d.declare()
	g.Weights.Init(seeds.GrounderWeights.Rand(d.Seed, uint64(draw)))
	for i, output := range d.Outputs() {
		switch atoms := len(automaton.Atoms(output)); {
		case output == automaton.Empty:
			g.bias.Values()[i] = d.EmptyBias
		case slices.Contains(d.Unmet, output):
			g.bias.Values()[i] = -unmetLogit
		case atoms > 1:
			g.bias.Values()[i] = -d.EmptyBias * float32(atoms-1)
		}
	}
	return g
}

func (d Design) declare() *Grounder {
	g := &Grounder{design: d}
	outputs := len(d.Outputs())
	g.classify = d.Network.Grounder(&g.Weights, outputs)
	g.bias = g.Weights.Param(0, 1, outputs)
	g.regions = newRegions(d.Network.Encoder(), outputs)
	if d.SumsAtoms() {
		g.sums = newSums(d.Alphabet)
	}
	return g
}

// Copy returns a grounder with the same weights, in memory of its own.
func (g *Grounder) Copy() *Grounder {
	other := g.design.New(0)
	other.take(g)
	return other
}

// Forget gives the grounder the weights that the first grounder of its design starts with.
func (g *Grounder) Forget() { g.take(g.design.New(0)) }

// take copies all that another grounder of the same design holds.
func (g *Grounder) take(other *Grounder) {
	g.Weights.SetVector(other.Weights.Vector())
	g.regions.take(other.regions)
	if g.sums != nil {
		g.sums.weights.SetVector(other.sums.weights.Vector())
	}
}

func (g *Grounder) checkpoint(file *archive.Archive, name string) {
	g.Weights.Checkpoint(file, name)
	g.regions.checkpoint(file, name+"-regions")
	if g.sums != nil {
		g.sums.weights.Checkpoint(file, name+"-sums")
	}
}

// Resized returns a grounder of the same network with another number of outputs. Its Weights need Init.
func (g *Grounder) Resized(outputs int) *Grounder {
	return Design{Network: g.design.Network, Alphabet: Alphabet{Symbols: make([]string, outputs)}}.declare()
}

// Symbols returns the size of its alphabet.
func (g *Grounder) Symbols() int { return len(g.design.Symbols) }

// Features returns the number that it reads of a frame.
func (g *Grounder) Features() int { return networks.GrounderSize(g.design.Network.Encoder()) }

// Logits returns a row over the symbols for each row of features.
func (g *Grounder) Logits(b *neural.Builder, features *graph.Node) *graph.Node {
	outputs := g.classify(b, features)
	if g.regions != nil {
		outputs = graph.Add(outputs, g.regions.logits(b, features))
	}
	return g.SymbolLogits(b, outputs)
}

// Attention returns what shows where the grounder looks, or nil if its network has no attention.
func (g *Grounder) Attention() *networks.Attention {
	return networks.AttentionOf(g.design.Network.Encoder(), &g.Weights)
}

// LookLogits is Logits for frames that have passed through the convolutions already. The grounder must have an Attention.
func (g *Grounder) LookLogits(b *neural.Builder, look networks.Look) *graph.Node {
	return g.SymbolLogits(b, g.Attention().Logits(b, look))
}

// SymbolLogits turns rows of the network's outputs into rows over the symbols.
func (g *Grounder) SymbolLogits(b *neural.Builder, outputs *graph.Node) *graph.Node {
	outputs = graph.Add(outputs, g.bias.Node(b))
	if g.sums == nil {
		return outputs
	}
	return g.sums.apply(b, outputs)
}

// PlaceLogits returns a row over the symbols for each place of each frame: what a grounder with an Attention would read with the agent there.
// Its own logits are trained only where the agent is, and can be anything elsewhere, so the forecasts serve if it has learned any.
func (g *Grounder) PlaceLogits(b *neural.Builder, look networks.Look) *graph.Node {
	head, outputs := g.Attention(), g.bias.Size()
	forecasts := head.PlaceForecasts(b, look)
	if forecasts == nil {
		return g.SymbolLogits(b, graph.Reshape(head.PlaceLogits(b, look), -1, outputs))
	}
	// A forecast has learned the bias too, which SymbolLogits adds.
	return g.SymbolLogits(b, graph.Sub(graph.Reshape(forecasts, -1, outputs), g.bias.Node(b)))
}

// Adopt takes the weights of a grounder of the same network, which may be g itself. Symbol s is then read where the other
// read its symbol from[s], or keeps its own weights if that is negative. Between grounders of different atoms, each atom goes by its name.
func (g *Grounder) Adopt(other *Grounder, from []int) {
	outputs := g.design.Outputs()
	switch {
	case g.sums == nil && other.sums == nil:
		g.adoptOutputs(other, from)
	case g.sums != nil && other.sums != nil && slices.Equal(outputs, other.design.Outputs()):
		g.Weights.SetVector(other.Weights.Vector())
		g.regions.take(other.regions)
		for i, p := range g.sums.weights.Params() {
			copyColumns(p.Values(), other.sums.weights.Params()[i].Values(), from, other.Symbols())
		}
	default:
		byName := make([]int, len(outputs))
		for i, name := range outputs {
			byName[i] = other.outputOf(name)
		}
		g.adoptOutputs(other, byName)
	}
}

// adoptOutputs is Adopt for the outputs of the networks.
func (g *Grounder) adoptOutputs(other *Grounder, from []int) {
	g.regions.adopt(other.regions, from)
	// The arrays that grow with the outputs have them as their last axis.
	grown := g.Resized(len(from) + 1).Weights.Params()
	for i, p := range g.Weights.Params() {
		theirs := other.Weights.Params()[i].Values()
		if p.Size() == grown[i].Size() {
			copy(p.Values(), theirs)
		} else {
			copyColumns(p.Values(), theirs, from, other.bias.Size())
		}
	}
}

// copyColumns gives column i of a matrix the column from[i] of another, which has some width and may be the same.
func copyColumns(ours, theirs []float32, from []int, width int) {
	theirs = slices.Clone(theirs)
	for j := range ours {
		column := from[j%len(from)]
		if column >= 0 {
			ours[j] = theirs[j/len(from)*width+column]
		}
	}
}
