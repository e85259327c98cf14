package automaton_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"

	"github.com/nrm/nrm/automaton"
)

// randomEpisode returns a small machine with weighted, parallel arcs, logits for each step, and signals.
func randomEpisode(rng *rand.Rand) (p *automaton.Probabilistic, logits []float64, signals []automaton.Signal) {
	states, symbols := 1+rng.IntN(4), 1+rng.IntN(3)
	kinds := []automaton.Signal{{Reward: 0}, {Reward: 1}, {Reward: 1, Terminated: true}}
	var arcs []automaton.Arc
	for i := range 2 * states * symbols {
		arcs = append(arcs, automaton.Arc{
			From: int32(i % states), Symbol: int32(i / states % symbols), To: rng.Int32N(int32(states)),
			Signal: rng.Int32N(3), Weight: 0.1 + rng.Float64(),
		})
	}
	for range 1 + rng.IntN(5) {
		signals = append(signals, kinds[rng.IntN(3)])
		for range symbols {
			logits = append(logits, 2*rng.NormFloat64())
		}
	}
	return automaton.NewProbabilistic(states, symbols, kinds, arcs), logits, signals
}

func softmaxRows(logits []float64, width int) (probabilities []float64) {
	for row := range slices.Chunk(logits, width) {
		total := floats.LogSumExp(row)
		for _, logit := range row {
			probabilities = append(probabilities, math.Exp(logit-total))
		}
	}
	return probabilities
}

// sumOverPaths adds up every sequence of symbols and arcs that gives the signals.
func sumOverPaths(p *automaton.Probabilistic, q int32, prior []float64, signals []automaton.Signal) (sum float64) {
	if len(signals) == 0 {
		return 1
	}
	for _, arc := range p.Arcs {
		if arc.From == q && p.Signals[arc.Signal] == signals[0] {
			sum += prior[arc.Symbol] * arc.Weight * sumOverPaths(p, arc.To, prior[p.Symbols:], signals[1:])
		}
	}
	return sum
}

func TestLikelihoodIsTheSumOverAllSequences(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	var trellis automaton.Trellis
	possible := 0
	for range 500 {
		p, logits, signals := randomEpisode(rng)
		prior := softmaxRows(logits, p.Symbols)
		want := sumOverPaths(p, 0, prior, signals)
		if got := math.Exp(trellis.LogLikelihood(p, prior, signals, automaton.Posterior{})); math.Abs(got-want) > 1e-12*want {
			t.Fatalf("likelihood %g, want %g", got, want)
		}
		// Filtering step by step must meet the same probabilities on the way.
		belief, next, filtered := make([]float64, p.States), make([]float64, p.States), 1.0
		belief[0] = 1
		for i, signal := range signals {
			fits := make([]float64, len(p.Signals))
			p.Fits(fits, signal, i)
			filtered *= p.Filter(next, belief, prior[i*p.Symbols:], fits)
			belief, next = next, belief
		}
		if math.Abs(filtered-want) > 1e-12*want {
			t.Fatalf("filtered likelihood %g, want %g", filtered, want)
		}
		if want > 0 {
			possible++
		}
	}
	if possible < 100 {
		t.Fatalf("only %d episodes were possible", possible)
	}
}

func TestGradientsMatchFiniteDifferences(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 2))
	var trellis automaton.Trellis
	central := &fd.Settings{Formula: fd.Central}
	for checked := 0; checked < 100; {
		p, logits, signals := randomEpisode(rng)
		prior := softmaxRows(logits, p.Symbols)
		posterior := automaton.Posterior{Symbols: make([]float64, len(prior)), Arcs: make([]float64, len(p.Arcs))}
		if math.IsInf(trellis.LogLikelihood(p, prior, signals, posterior), -1) {
			continue
		}
		checked++
		atLogits := fd.Gradient(nil, func(x []float64) float64 {
			return trellis.LogLikelihood(p, softmaxRows(x, p.Symbols), signals, automaton.Posterior{})
		}, logits, central)
		if got := floats.SubTo(make([]float64, len(prior)), posterior.Symbols, prior); !floats.EqualApprox(got, atLogits, 1e-6) {
			t.Fatalf("gradient at the logits %v, want %v", got, atLogits)
		}
		var logWeights []float64
		for _, arc := range p.Arcs {
			logWeights = append(logWeights, math.Log(arc.Weight))
		}
		atArcs := fd.Gradient(nil, func(x []float64) float64 {
			for i := range p.Arcs {
				p.Arcs[i].Weight = math.Exp(x[i])
			}
			return trellis.LogLikelihood(p, prior, signals, automaton.Posterior{})
		}, logWeights, central)
		if !floats.EqualApprox(posterior.Arcs, atArcs, 1e-6) {
			t.Fatalf("gradient at the arcs %v, want %v", posterior.Arcs, atArcs)
		}
	}
}

// The only fit to 1,000 quiet steps and then a reward is a run that the prior all
// but rules out on every step, while a likelier run stays possible until the last.
func TestLongEpisodeKeepsAnUnlikelyState(t *testing.T) {
	const steps, rare = 1000, 1e-9
	m := &automaton.Machine{
		Table:    automaton.Table{Symbols: []string{"stay", "leave"}, Next: []int32{0, 1, 1, 1}},
		Rewards:  []float64{0, 0, 0, 0},
		Outcomes: []automaton.Outcome{automaton.Running, automaton.Running},
	}
	p := m.Probabilistic()
	p = automaton.NewProbabilistic(2, 2, append(p.Signals, automaton.Signal{Reward: 1}), append(p.Arcs, automaton.Arc{Signal: 1, Weight: 1}))
	prior, signals := slices.Repeat([]float64{rare, 1 - rare}, steps), make([]automaton.Signal, steps)
	signals[steps-1].Reward = 1

	posterior := make([]float64, len(prior))
	got := new(automaton.Trellis).LogLikelihood(p, prior, signals, automaton.Posterior{Symbols: posterior})
	if want := steps * math.Log(rare); math.Abs(got-want) > 1e-6 {
		t.Errorf("log-likelihood %g, want %g", got, want)
	}
	if !floats.EqualApprox(posterior, slices.Repeat([]float64{1, 0}, steps), 1e-9) {
		t.Errorf("the posterior begins %v, want certainty of stay", posterior[:4])
	}
}

// A grounder that is unsure of two frames is told by the rewards what they were.
func ExampleTrellis_LogLikelihood() {
	p := machineOf(keyThenDoor(), automaton.Distance).Probabilistic()
	prior := []float64{ // key, door, lava, empty
		0.25, 0.25, 0.25, 0.25,
		0.25, 0.25, 0.25, 0.25,
	}
	signals := []automaton.Signal{{Reward: 50}, {Reward: 0}}
	posterior := make([]float64, len(prior))
	logLikelihood := new(automaton.Trellis).LogLikelihood(p, prior, signals, automaton.Posterior{Symbols: posterior})
	fmt.Printf("%.3f %v\n", math.Exp(logLikelihood), posterior)
	// Output: 0.125 [1 0 0 0 0.5 0 0 0.5]
}

func ExampleProbabilistic_Step() {
	p := machineOf(keyThenDoor(), automaton.Distance).Probabilistic()
	belief := make([]float64, p.States)
	p.Step(belief, []float64{1, 0, 0, 0}, []float64{0.5, 0.125, 0.25, 0.125})
	fmt.Println(belief)
	// Output: [0.25 0.5 0 0.25]
}

func BenchmarkLikelihood(b *testing.B) {
	p := machineOf(keyThenDoor(), automaton.Sparse).Probabilistic()
	for _, steps := range []int{100, 1000, 10000} {
		prior, signals := slices.Repeat([]float64{0.25}, 4*steps), make([]automaton.Signal, steps)
		posterior := automaton.Posterior{Symbols: make([]float64, len(prior))}
		b.Run(fmt.Sprint(steps, "-steps"), func(b *testing.B) {
			var trellis automaton.Trellis
			for b.Loop() {
				trellis.LogLikelihood(p, prior, signals, posterior)
			}
		})
	}
}
