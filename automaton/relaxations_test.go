package automaton_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"

	"github.com/nrm/nrm/automaton"
)

// bestPath tries every path that gives the signals and, if symbols are given, reads them.
func bestPath(p *automaton.Probabilistic, q int32, prior []float64, signals []automaton.Signal, symbols []int) (best float64) {
	if len(signals) == 0 {
		return 1
	}
	for _, arc := range p.Arcs {
		if arc.From == q && p.Signals[arc.Signal] == signals[0] && (len(symbols) == 0 || int(arc.Symbol) == symbols[0]) {
			best = max(best, prior[arc.Symbol]*arc.Weight*bestPath(p, arc.To, prior[p.Symbols:], signals[1:], symbols[min(len(symbols), 1):]))
		}
	}
	return best
}

func TestLikeliestIsTheBestOfAllSequences(t *testing.T) {
	rng, fitted := rand.New(rand.NewPCG(3, 3)), 0
	var trellis automaton.Trellis
	for range 500 {
		p, logits, signals := randomEpisode(rng)
		prior := softmaxRows(logits, p.Symbols)
		want := bestPath(p, 0, prior, signals, nil)
		symbols, ok := trellis.Likeliest(p, prior, signals)
		if ok != (want > 0) {
			t.Fatalf("found a sequence: %v, but the best has probability %g", ok, want)
		} else if !ok {
			continue
		}
		if got := bestPath(p, 0, prior, signals, symbols); math.Abs(got-want) > 1e-12*want {
			t.Fatalf("%v has probability %g, and the best %g", symbols, got, want)
		}
		fitted++
	}
	if fitted < 100 {
		t.Errorf("only %d episodes could be fitted", fitted)
	}
}

// truth spells out the fuzzy formula that state q holds after the given steps.
func truth(p *automaton.Probabilistic, q int32, prior []float64, signals []automaton.Signal) (degree float64) {
	last := len(signals) - 1
	if last < 0 {
		return float64(1 - min(q, 1))
	}
	for _, arc := range p.Arcs {
		if arc.To == q && p.Signals[arc.Signal] == signals[last] {
			way := truth(p, arc.From, prior, signals[:last]) * prior[last*p.Symbols+int(arc.Symbol)] * arc.Weight
			degree += way - degree*way
		}
	}
	return degree
}

func TestLogTruthIsTheFuzzyFormulaAndHasItsGradient(t *testing.T) {
	rng, fitted := rand.New(rand.NewPCG(4, 4)), 0
	var trellis automaton.Trellis
	for range 300 {
		p, logits, signals := randomEpisode(rng)
		for i := range p.Arcs {
			p.Arcs[i].Weight = min(p.Arcs[i].Weight, 0.99)
		}
		prior := softmaxRows(logits, p.Symbols)
		logPrior := make([]float64, len(prior))
		for i, probability := range prior {
			logPrior[i] = math.Log(probability)
		}
		formula := func(logPrior []float64) float64 {
			prior, degree := make([]float64, len(logPrior)), 0.0
			for i, x := range logPrior {
				prior[i] = math.Exp(x)
			}
			for q := range int32(p.States) {
				degree += (1 - degree) * truth(p, q, prior, signals)
			}
			return math.Log(degree)
		}
		gradient := make([]float64, len(prior))
		got, want := trellis.LogTruth(p, prior, signals, gradient), formula(logPrior)
		if got != want && !(math.Abs(got-want) < 1e-9) {
			t.Fatalf("log truth %g, want %g", got, want)
		} else if math.IsInf(want, -1) {
			continue
		}
		if want := fd.Gradient(nil, formula, logPrior, &fd.Settings{Formula: fd.Central}); !floats.EqualApprox(gradient, want, 1e-6) {
			t.Fatalf("gradient %v, want %v", gradient, want)
		}
		fitted++
	}
	if fitted < 50 {
		t.Errorf("only %d episodes could be fitted", fitted)
	}
}

func TestRelaxationsSurviveALongUnlikelyEpisode(t *testing.T) {
	const steps, slim = 2000, 1e-9
	idle := automaton.Signal{}
	p := automaton.NewProbabilistic(1, 3, []automaton.Signal{idle, {Reward: 1}}, []automaton.Arc{
		{Symbol: 0, Weight: 1}, {Symbol: 1, Weight: 1}, {Symbol: 2, Signal: 1, Weight: 1},
	})
	prior, signals := slices.Repeat([]float64{slim, 3 * slim, 1 - 4*slim}, steps), make([]automaton.Signal, steps)
	var trellis automaton.Trellis
	if symbols, ok := trellis.Likeliest(p, prior, signals); !ok || slices.Min(symbols) != 1 || slices.Max(symbols) != 1 {
		t.Error("the likeliest sequence is not symbol 1 throughout")
	}
	gradient := make([]float64, len(prior))
	if got, want := trellis.LogTruth(p, prior, signals, gradient), steps*math.Log(4*slim); math.Abs(got-want) > 1e-6 {
		t.Errorf("log truth %g, want %g", got, want)
	}
	if want := slices.Repeat([]float64{0.25, 0.75, 0}, steps); !floats.EqualApprox(gradient, want, 1e-6) {
		t.Errorf("the gradient begins %v, want %v", gradient[:3], want[:3])
	}
}
