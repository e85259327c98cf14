package agents

import (
	. "github.com/gomlx/gomlx/core/graph"

	"github.com/nrm/nrm/agents/grounding"
	"github.com/nrm/nrm/agents/playback"
	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/internal/vec"
	"github.com/nrm/nrm/neural"
)

// NewMapper is [Grounder.NewMapper] for the agent's grounder. It returns nil if the agent reads no named symbols.
func (a *Agent) NewMapper() func(observation []byte) *playback.Maps {
	g, err := a.Grounder()
	if err != nil {
		return nil
	}
	return g.NewMapper()
}

// NewMapper returns a function that shows where the grounder looks in an observation, and where it finds each atom.
// The function is for one goroutine. It is nil unless the grounder reads single frames, with the convolutions encoder.
func (g *Grounder) NewMapper() func(observation []byte) *playback.Maps {
	if g.Settings.Reads == ReadsTransition || g.Grounders[0].Attention() == nil {
		return nil
	}
	grounder, encoder := g.Grounders[0], g.NewFrameEncoders(1)[0]
	call := neural.Compile(func(b *neural.Builder) []*Node {
		attention, atoms := buildMaps(b, grounder, g.Symbols(), b.Floats(1, grounder.Features()))
		return []*Node{attention, atoms}
	}).NewCall()
	grid := grounder.Attention()
	return func(observation []byte) *playback.Maps {
		copy(call.In[0], encoder.Features(grounding.Listed(observation))[0])
		call.Run()
		attention, atoms := call.Out[0], call.Out[1]
		maps := &playback.Maps{Rows: grid.Rows, Columns: grid.Columns, Side: grid.Side, Attention: asBytes(attention)}
		for i, name := range automaton.AtomsOf(g.Symbols()) {
			maps.Atoms = append(maps.Atoms, playback.AtomMap{Name: name, Places: asBytes(vec.Row(atoms, i, len(attention)))})
		}
		return maps
	}
}

// buildMaps returns the attention of a grounder that has one, as [frames, rows, columns], and each atom's map, as [frames, atoms, rows, columns].
func buildMaps(b *neural.Builder, grounder *grounding.Grounder, symbols []string, features *Node) (attention, atoms *Node) {
	head := grounder.Attention()
	look := head.Look(b, features)
	n, places := look.Attention.Shape().Dim(0), head.Rows*head.Columns
	logits := grounder.PlaceLogits(b, look)
	// An atom's probability is that of the symbols that hold it.
	names := automaton.AtomsOf(symbols)
	holds := make([][]float32, len(symbols))
	for s, symbol := range symbols {
		holds[s] = make([]float32, len(names))
		for _, atom := range automaton.Atoms(symbol) {
			holds[s][automaton.IndexOf(names, atom)] = 1
		}
	}
	atoms = Einsum("xs,sa->xa", Exp(neural.LogProbabilities(logits)), Const(features.Graph(), holds))
	atoms = Transpose(Reshape(atoms, n, places, len(names)), 1, 2)
	return Reshape(look.Attention, n, head.Rows, head.Columns), Reshape(atoms, n, len(names), head.Rows, head.Columns)
}

// asBytes writes probabilities as whole 255ths.
func asBytes(probabilities []float32) []byte {
	levels := make([]byte, len(probabilities))
	for i, p := range probabilities {
		levels[i] = byte(255*p + 0.5)
	}
	return levels
}
