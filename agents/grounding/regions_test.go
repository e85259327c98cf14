package grounding_test

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/nrm/nrm/agents/grounding"
	"github.com/nrm/nrm/agents/losses"
	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/internal/region"
	"github.com/nrm/nrm/internal/vec"
	"github.com/nrm/nrm/ltlf"
	"github.com/nrm/nrm/neural/archive"
	"github.com/nrm/nrm/neural/networks"
)

// floatModel returns an untrained model of some floats, whose features are left as they are given.
func floatModel(t *testing.T, floats int, symbols ...string) *grounding.Model {
	t.Helper()
	spec := envs.Spec{Floats: floats}
	network, err := networks.Patches(spec, networks.Options{Symbols: len(symbols)})
	if err != nil {
		t.Fatal(err)
	}
	return grounding.NewModel(spec, network, grounding.Alphabet{Symbols: symbols}, 1, grounding.Settings{EmptyBias: true})
}

func featuresOf(model *grounding.Model, floats ...float32) []float32 {
	return append(floats, make([]float32, model.Grounders[0].Features()-len(floats))...)
}

// readPoints returns the likeliest symbol of each point.
func readPoints(model *grounding.Model, points ...[]float32) (symbols []string) {
	reader := grounding.NewReaders(1, 1, model.Grounders[0])[0]
	for _, point := range points {
		reading := reader.Read(nil, [][]float32{featuresOf(model, point...)})
		symbols = append(symbols, model.Symbols()[vec.Argmax(reading)])
	}
	return symbols
}

func TestRegionsAreReadCopiedAndStored(t *testing.T) {
	// a holds where |x| > 1, and b where x² + xy < 4.
	model := floatModel(t, 2, "a", "b", "a+b", "empty")
	model.Grounders[0].SetRegion(0, &region.Region{Sides: []region.Side{{Slope: 10, Offset: 10}, {Slope: -10, Offset: 10}}, Outside: true})
	model.Grounders[0].SetRegion(1, &region.Region{Terms: []region.Term{
		{Weight: 4, Factors: [2]int{region.One, region.One}}, {Weight: -1, Factors: [2]int{0, 0}}, {Weight: -1, Factors: [2]int{0, 1}},
	}})
	points := [][]float32{{0, 0}, {1.5, 0}, {-1.5, -2}, {0.9, 5}}
	check := func(name string, m *grounding.Model, want ...string) {
		t.Helper()
		if got := readPoints(m, points[len(points)-len(want):]...); !slices.Equal(got, want) {
			t.Errorf("%s reads %v, want %v", name, got, want)
		}
	}
	check("the model", model, "b", "a+b", "a", "empty")

	var stored bytes.Buffer
	file := archive.Create(&stored)
	model.Checkpoint(file)
	if err := file.Close(); err != nil {
		t.Fatal(err)
	}
	restored := floatModel(t, 2, "a", "b", "a+b", "empty")
	restored.Checkpoint(archive.Open(stored.Bytes()))
	check("a stored model", restored, "b", "a+b", "a", "empty")

	singles := floatModel(t, 2, "empty", "b", "a")
	singles.Grounders[0].Adopt(model.Grounders[0].Copy(), []int{3, 1, 0})
	check("another alphabet", singles, "a", "empty")
	singles.Grounders[0].Adopt(singles.Grounders[0], []int{0, 2, 1})
	check("a renamed model", singles, "b", "empty")
	singles.Grounders[0].Forget()
	if atoms := singles.RegionAtoms(); atoms != nil {
		t.Errorf("a grounder that has forgotten keeps the regions of %v", atoms)
	}
}

// walks returns episodes of F a, in which a holds wherever a function of two floats says.
func walks(t *testing.T, model *grounding.Model, holds func(x, y float32) bool) (*automaton.Probabilistic, []*grounding.Episode) {
	t.Helper()
	formula, _ := ltlf.Parse("F a", ltlf.Default)
	machine, err := ltlf.Machine(formula, model.Symbols(), automaton.Progress)
	if err != nil {
		t.Fatal(err)
	}
	paying, rng := machine.Probabilistic(), rand.New(rand.NewPCG(1, 1))
	var episodes []*grounding.Episode
	for range 200 {
		e := &grounding.Episode{Machine: paying}
		for symbol := 1; symbol == 1; {
			x, y := rng.Float32(), rng.Float32()
			if holds(x, y) {
				symbol = 0
			}
			signal, _ := machine.Signal(0, symbol)
			e.Signals, e.Features = append(e.Signals, signal), append(e.Features, featuresOf(model, x, y))
		}
		episodes = append(episodes, e)
	}
	return paying, episodes
}

func TestARegionLastsOnlyWhileTheRewardsAgree(t *testing.T) {
	model, s := floatModel(t, 2, "a", "empty"), grounding.DefaultSettings()
	s.Regions = true
	rng := rand.New(rand.NewPCG(2, 2))
	for _, c := range []struct {
		name  string
		holds func(x, y float32) bool
		want  []string
	}{
		{"high x", func(x, _ float32) bool { return x > 0.7 }, []string{"a", "empty"}},
		{"high y", func(_, y float32) bool { return y > 0.7 }, []string{"empty", "a"}},
		{"chance", func(_, _ float32) bool { return rng.IntN(3) == 0 }, nil},
	} {
		machine, episodes := walks(t, model, c.holds)
		trainer := grounding.NewTrainer(model, []*automaton.Probabilistic{machine}, nil, s)
		for _, e := range episodes {
			trainer.Add(e)
		}
		if !trainer.ReviewRegions() || trainer.ReviewRegions() {
			t.Errorf("%s: the first review should change the regions, and the second should not", c.name)
		}
		got := readPoints(model, []float32{5, 0}, []float32{0, 5})
		if c.want == nil && model.RegionAtoms() != nil || c.want != nil && !slices.Equal(got, c.want) {
			t.Errorf("%s: it reads %v, with the regions of %v", c.name, got, model.RegionAtoms())
		}
	}
}

// An environment that tells one atom at a time says b where both hold.
func TestRewardsDecideBetweenRegionsThatOverlap(t *testing.T) {
	model, s := floatModel(t, 2, "a", "b", "empty"), grounding.DefaultSettings()
	s.Regions = true
	formula, _ := ltlf.Parse("F(a & X F b)", ltlf.Default)
	machine, err := ltlf.Machine(formula, model.Symbols(), automaton.Progress)
	if err != nil {
		t.Fatal(err)
	}
	trainer, rng := grounding.NewTrainer(model, []*automaton.Probabilistic{machine.Probabilistic()}, nil, s), rand.New(rand.NewPCG(1, 1))
	for range 200 {
		var e grounding.Episode
		for state := 0; !machine.Terminal(state); {
			x, y, symbol := rng.Float32(), rng.Float32(), 2
			if state == 0 {
				y /= 2 // Both regions are reached only once a has been.
			}
			if y > 0.7 {
				symbol = 1
			} else if x > 0.7 {
				symbol = 0
			}
			var signal automaton.Signal
			signal, state = machine.Signal(state, symbol)
			e.Signals, e.Features = append(e.Signals, signal), append(e.Features, featuresOf(model, x, y))
		}
		trainer.Add(&e)
	}
	// The network prefers a wherever it is asked.
	weights := model.Grounders[0].Weights.Params()
	weights[len(weights)-1].Values()[0] = 10
	trainer.ReviewRegions()
	if got := readPoints(model, []float32{0.9, 0.1}, []float32{0.9, 0.9}, []float32{0.1, 0.9}); !slices.Equal(got, []string{"a", "b", "b"}) {
		t.Errorf("it reads %v, with the regions of %v", got, model.RegionAtoms())
	}
}

func TestTrainingOnADatasetEndsWithRegions(t *testing.T) {
	model, s := floatModel(t, 2, "a", "empty"), grounding.DefaultSettings()
	s.Regions, s.Budget, s.Shards = true, 2000, 1
	machine, episodes := walks(t, model, func(x, y float32) bool { return x+y > 1.4 })
	d := grounding.Dataset{
		Length: func(i int) int { return len(episodes[i].Signals) },
		Trace:  func(i int) (automaton.Trace, *automaton.Probabilistic) { return episodes[i].Trace, machine },
		Load: func(_ int, chosen []int) (loaded []*grounding.Episode) {
			for _, i := range chosen {
				loaded = append(loaded, new(*episodes[i]))
			}
			return loaded
		},
	}
	for i := range episodes {
		d.Episodes = append(d.Episodes, i)
	}
	trainer := grounding.NewTrainer(model, []*automaton.Probabilistic{machine}, []grounding.NewLoss{losses.Likelihood}, s)
	trainer.UseDataset(d)
	learnToTheEnd(t, trainer)
	if got := readPoints(model, []float32{0.69, 0.69}, []float32{0.72, 0.72}, []float32{3, -1}); !slices.Equal(got, []string{"empty", "a", "a"}) {
		t.Errorf("it reads %v", got)
	}
}
