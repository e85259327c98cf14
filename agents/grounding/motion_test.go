package grounding_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/nrm/nrm/agents/grounding"
	"github.com/nrm/nrm/agents/losses"
	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/internal/vec"
	"github.com/nrm/nrm/neural"
	"github.com/nrm/nrm/neural/networks"
)

// Two dots walk at random, and no step pays. The actions are those of the red dot, and the green dot is the brighter.
func TestMotionFindsTheDotThatTheActionsMove(t *testing.T) {
	const side, moves = 8, 4
	spec, rng := envs.Spec{Height: side, Width: side, Channels: 2, Patch: 1}, rand.New(rand.NewPCG(1, 1))
	walk := func(at, move int) int {
		x, y := at%side+[moves]int{1, -1}[move], at/side+[moves]int{2: 1, 3: -1}[move]
		return min(max(y, 0), side-1)*side + min(max(x, 0), side-1)
	}
	draw := func(red, green int) []byte {
		frame := make([]byte, spec.Size())
		frame[2*red], frame[2*green+1] = 180, 255
		return frame
	}
	network, err := networks.Patches(spec, networks.Options{Symbols: 2, Encoder: networks.Convolutions})
	if err != nil {
		t.Fatal(err)
	}
	network.Encoder().Fit(slices.Values([][]byte{draw(0, 1)}), rng)
	machine, settings := automaton.Blank([]string{"thing", automaton.Empty}), grounding.DefaultSettings()
	settings.Shards, settings.Steps, settings.Restarts, settings.Motion, settings.ActionSize = 2, 100, false, true, moves
	model := grounding.NewModel(spec, network, grounding.Alphabet{Symbols: machine.Symbols}, 1, settings)
	trainer := grounding.NewTrainer(model, []*automaton.Probabilistic{machine.Probabilistic()}, []grounding.NewLoss{losses.Likelihood}, settings)
	encoder := model.NewFrameEncoders(1)[0]
	features := func(frame []byte) []float32 { return encoder.Features(grounding.Listed(frame))[0] }
	for range 30 {
		e, red, green := &grounding.Episode{}, rng.IntN(side*side), rng.IntN(side*side)
		for range 40 {
			move, action := rng.IntN(moves), make([]float32, moves)
			action[move] = 1
			red, green = walk(red, move), walk(green, rng.IntN(moves))
			e.Signals, e.Actions = append(e.Signals, automaton.Signal{}), append(e.Actions, action...)
			e.AppendPacked(features(draw(red, green)), spec.Size())
		}
		trainer.Add(e)
	}
	if err := trainer.Learn(t.Context()); err != nil {
		t.Fatal(err)
	}

	attention := model.Grounders[0].Attention()
	call := neural.Compile(func(b *neural.Builder) []*graph.Node {
		return []*graph.Node{attention.Look(b, b.Floats(1, spec.Size())).Attention}
	}).NewCall()
	var onRed vec.Mean
	for red := range side * side {
		copy(call.In[0], features(draw(red, rng.IntN(side*side))))
		call.Run()
		onRed.Add(float64(call.Out[0][red]))
	}
	if onRed.Value() < 0.7 {
		t.Errorf("the red dot has %.2f of the attention", onRed.Value())
	}
}
