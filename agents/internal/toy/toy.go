// Package toy makes episodes for tests of grounding, with no environment.
package toy

import (
	"math/rand/v2"
	"slices"

	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/ml/layers/activation"

	"github.com/nrm/nrm/agents/grounding"
	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/neural"
	"github.com/nrm/nrm/neural/networks"
)

// Machine pays for a key and then a door, and fails on lava.
var Machine = &automaton.Machine{
	Table:    automaton.Table{Symbols: []string{"key", "door", "lava", "empty"}, Next: []int32{1, 0, 3, 0, 1, 2, 3, 1, 2, 2, 2, 2, 3, 3, 3, 3}},
	Rewards:  []float64{1, 0, -1, 0, 0, 2, -1, 0, 0, 0, 0, 0, 0, 0, 0, 0},
	Outcomes: []automaton.Outcome{automaton.Running, automaton.Running, automaton.Success, automaton.Failure},
}

// Features is the size of a frame.
const Features = 6

// Frame returns a noisy picture of a symbol.
func Frame(symbol int, rng *rand.Rand) []float32 {
	frame := make([]float32, Features)
	for i := range frame {
		frame[i] = float32(0.1 * rng.NormFloat64())
	}
	frame[symbol]++
	return frame
}

// linear has a grounder with no kink, so that finite differences hold everywhere.
type linear struct{ networks.Network }

func (linear) Grounder(w *neural.Weights, symbols int) networks.Classifier {
	layer := w.Dense(Features, symbols, 1, activation.TypeNone)
	return func(b *neural.Builder, features *graph.Node) *graph.Node { return layer.Apply(b, features) }
}

// Design is that of a linear grounder of the Machine's symbols.
var Design = grounding.Design{Network: linear{networks.Dense(networks.Plain(envs.Spec{Height: 1, Width: 1, Channels: Features}))}, Alphabet: grounding.Alphabet{Symbols: Machine.Symbols}}

// NewTrainer returns a trainer whose buffer holds random walks through the Machine. Its model has a labelled key and a labelled lava.
func NewTrainer(losses []grounding.NewLoss, settings grounding.Settings, grounders ...*grounding.Grounder) *grounding.Trainer {
	model, rng := &grounding.Model{Grounders: grounders}, rand.New(rand.NewPCG(1, 1))
	model.Labels = grounding.Labels{Symbols: []int{0, 2}, Features: slices.Concat(Frame(0, rng), Frame(2, rng))}
	t := grounding.NewTrainer(model, []*automaton.Probabilistic{Machine.Probabilistic()}, losses, settings)
	for range 100 {
		e := &grounding.Episode{}
		for q := 0; !Machine.Terminal(q); {
			symbol := min(rng.IntN(6), 3)
			var signal automaton.Signal
			signal, q = Machine.Signal(q, symbol)
			e.Signals, e.Features = append(e.Signals, signal), append(e.Features, Frame(symbol, rng))
		}
		t.Add(e)
	}
	return t
}
