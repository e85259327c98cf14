package grounding_test

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/nrm/nrm/agents/grounding"
	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/neural/networks"
)

// biasedModel returns a model of an alphabet whose outputs are the given ones on every frame.
func biasedModel(alphabet grounding.Alphabet, outputs ...float32) *grounding.Model {
	spec := envs.Spec{Height: 1, Width: 1, Channels: 1}
	model := grounding.NewModel(spec, networks.Dense(networks.Plain(spec)), alphabet, 1, grounding.Settings{})
	weights := &model.Grounders[0].Weights
	weights.SetVector(append(make([]float32, len(weights.Vector())-len(outputs)), outputs...))
	return model
}

func checkReading(t *testing.T, model *grounding.Model, odds ...float64) {
	t.Helper()
	floats.Scale(1/floats.Sum(odds), odds)
	got, err := model.Read([]byte{0})
	if err != nil || !floats.EqualApprox(got, odds, 1e-5) {
		t.Errorf("%v is read as %.4f, want %.4f (%v)", model.Symbols(), got, odds, err)
	}
}

func TestASetIsScoredByItsAtoms(t *testing.T) {
	// Against empty, a has odds of 3 and b of 5.
	outputs := []float32{1 + float32(math.Log(3)), 1 + float32(math.Log(5)), 1}
	all := grounding.Alphabet{Symbols: []string{"a", "b", "a+b", "empty"}}
	model := biasedModel(all, outputs...)
	checkReading(t, model, 3, 5, 15, 1)

	model.SetUnknown([]string{"b"})
	checkReading(t, model, 9, 3, 9, 3)
	model.SetUnknown(nil)

	// Another alphabet takes the atoms by name, and needs no weights for its new set.
	singles := biasedModel(grounding.Alphabet{Symbols: []string{"b", "empty", "a"}})
	singles.Grounders[0].Adopt(model.Grounders[0], []int{1, 3, 0})
	checkReading(t, singles, 5, 1, 3)
	sets := biasedModel(all)
	sets.Grounders[0].Adopt(singles.Grounders[0], []int{2, 0, -1, 1})
	checkReading(t, sets, 3, 5, 15, 1)

	// A repair may exchange any two symbols, though no exchange of atoms does that.
	model.Grounders[0].Adopt(model.Grounders[0], []int{0, 2, 1, 3})
	checkReading(t, model, 3, 15, 5, 1)
	model.Grounders[0] = model.Grounders[0].Copy()
	checkReading(t, model.Share(), 3, 15, 5, 1)

	all.Unmet = []string{"a+b"}
	checkReading(t, biasedModel(all, outputs...), 3, 5, 15*math.Exp(-12), 1)

	all.OutputPerSet = true
	if !slices.Equal(all.Outputs(), all.Symbols) {
		t.Errorf("an early grounder has the outputs %v", all.Outputs())
	}
}
