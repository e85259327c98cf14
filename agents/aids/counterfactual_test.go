package aids

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/nrm/nrm/agents/belief"
	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/ltlf"
	"github.com/nrm/nrm/tasks"
)

// The symbols of twoGoals.
const symbolA, symbolB, symbolEmpty = 0, 1, 2

// twoGoals returns F(a & F b), and its state after a.
func twoGoals(t *testing.T) (task *belief.Task, afterA int) {
	t.Helper()
	parsed, err := tasks.Parse("F(a & F b)", ltlf.Default)
	if err != nil {
		t.Fatal(err)
	}
	m, err := parsed.Machine([]string{"a", "b", automaton.Empty}, "")
	if err != nil {
		t.Fatal(err)
	}
	return belief.NewTask(m), m.Step(0, symbolA)
}

func TestRewardsTestOnlyTheSymbolsThatTheyShow(t *testing.T) {
	task, _ := twoGoals(t)
	half := automaton.Signal{Reward: 50}
	for name, c := range map[string]struct {
		reading []float64
		signal  automaton.Signal
		want    []SymbolTest
	}{
		"a is read, and pays":          {[]float64{0.8, 0.1, 0.1}, half, []SymbolTest{{symbolA, true}}},
		"a is read, and does not pay":  {[]float64{0.8, 0.05, 0.15}, automaton.Signal{}, []SymbolTest{{symbolA, false}}},
		"a pays, and is not read":      {[]float64{0.1, 0.1, 0.8}, half, []SymbolTest{{symbolA, false}}},
		"b is read where it is silent": {[]float64{0.1, 0.8, 0.1}, automaton.Signal{}, nil},
		"no symbol pays that":          {[]float64{0.8, 0.1, 0.1}, automaton.Signal{Reward: 7}, nil},
	} {
		if got := (Reading{task, 0, c.signal, 1, c.reading}).Tests(); !slices.Equal(got, c.want) {
			t.Errorf("%s: %v, want %v", name, got, c.want)
		}
	}
}

func TestAStepIsImaginedAsFarAsItsReadingIsTrusted(t *testing.T) {
	task, afterA := twoGoals(t)
	trust, rng := make(Trust, 3), rand.New(rand.NewPCG(1, 1))
	share := func(reading []float64, symbol int) float64 {
		const tries = 30_000
		imagined := 0
		for range tries {
			r := Recalled{Reading: Reading{Task: task, Steps: 1, Symbols: reading}, Other: task, Rand: rng}
			trust.imagine(&r)
			if r.Imagined && (r.From != afterA || r.Symbol != symbol) {
				t.Fatalf("it imagined the symbol %d in the state %d", r.Symbol, r.From)
			} else if r.Imagined {
				imagined++
			}
		}
		return float64(imagined*task.Machine.States()) / tries // One state in so many is the other running one.
	}
	// The step paid nothing at the start, which rules out a, and leaves b a probability of 0.75.
	readsB, readsNothing := []float64{0.6, 0.3, 0.1}, []float64{0, 0, 1}
	trust.Add(slices.Repeat([]SymbolTest{{symbolA, true}}, 50))
	if share(readsB, symbolB) != 0 || share(readsNothing, symbolEmpty) != 0 {
		t.Error("b was believed, or believed to be absent, before any reward had checked it")
	}
	trust.Add([]SymbolTest{{symbolB, true}, {symbolB, true}, {symbolB, false}})
	want := 0.19 * 0.9
	if b, nothing := share(readsB, symbolB), share(readsNothing, symbolEmpty); math.Abs(b-0.75*want) > 0.015 || math.Abs(nothing-want) > 0.015 {
		t.Errorf("b is imagined with the chance %.3f and its absence with %.3f, want %.3f and %.3f", b, nothing, 0.75*want, want)
	}
}
