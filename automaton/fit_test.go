package automaton_test

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"

	"github.com/nrm/nrm/automaton"
)

// errand is "a, then b, then a, and never c", over a, b, c and empty.
func errand(reward automaton.Reward) *automaton.Machine {
	m, err := automaton.NewMachine(&automaton.DFA{
		Table: automaton.Table{
			Symbols: []string{"a", "b", "c", "empty"},
			Next:    []int32{1, 0, 4, 0, 1, 2, 4, 1, 3, 2, 4, 2, 3, 3, 4, 3, 4, 4, 4, 4},
		},
		Accepting: []bool{false, false, false, true, false},
	}, reward)
	if err != nil {
		panic(err)
	}
	return m
}

// stepCosting pays −1 a step, and 0 on reaching its goal by a and then b.
var stepCosting = &automaton.Machine{
	Table:    automaton.Table{Symbols: []string{"a", "b", "c", "empty"}, Next: []int32{1, 0, 0, 0, 1, 2, 1, 1, 2, 2, 2, 2}},
	Rewards:  []float64{-1, -1, -1, -1, -1, 0, -1, -1, 0, 0, 0, 0},
	Outcomes: []automaton.Outcome{automaton.Running, automaton.Running, automaton.Success},
}

// walk returns episodes in which a share of the steps read something, with their rewards passed through pay.
func walk(m *automaton.Machine, episodes int, busy float64, rng *rand.Rand, pay func(reward float64, step int) float64) (traces []automaton.Trace) {
	for range episodes {
		var trace automaton.Trace
		for q := 0; !m.Terminal(q) && len(trace.Signals) < 50; {
			symbol := 3
			if rng.Float64() < busy {
				symbol = []int{0, 0, 1, 1, 2}[rng.IntN(5)]
			}
			var signal automaton.Signal
			signal, q = m.Signal(q, symbol)
			signal.Reward = pay(signal.Reward, len(trace.Signals))
			trace.Signals = append(trace.Signals, signal)
		}
		traces = append(traces, trace)
	}
	return traces
}

func TestFitRewardsRecoversTheModel(t *testing.T) {
	for name, m := range map[string]*automaton.Machine{"distance": errand(automaton.Distance), "sparse": errand(automaton.Sparse), "step cost": stepCosting} {
		size := slices.Max(m.Rewards) - slices.Min(m.Rewards)
		for _, want := range []automaton.RewardModel{
			{Scale: 1}, {Scale: 0.01}, {Scale: 1, Cost: 0.001}, {Scale: 0.1, Cost: 0.01, Noise: 0.001 * size}, {Scale: 3, Cost: -2, Noise: 0.1 * size},
			{Scale: 0.01, Decay: 0.018}, {Scale: 2, Cost: 50},
		} {
			for seed := range uint64(6) {
				if want.Decay > 0 && m == stepCosting {
					continue
				}
				rng := rand.New(rand.NewPCG(seed, 1))
				traces := walk(m, 40, []float64{0.1, 0.3, 0.8}[seed%3], rng, func(r float64, step int) float64 {
					return float64(float32(want.Scale*r*(1-want.Decay*float64(step)) - want.Cost + want.Noise*rng.NormFloat64()))
				})
				got, err := automaton.FitRewards([]*automaton.Probabilistic{m.Probabilistic()}, traces)
				if slack := want.Noise/2 + 1e-4*want.Scale; err != nil || math.Abs(got.Scale-want.Scale)*size > 2*slack+1e-4*want.Scale*size || math.Abs(got.Cost-want.Cost) > slack ||
					math.Abs(got.Noise-want.Noise) > slack || math.Abs(got.Decay-want.Decay) > 1e-4 {
					t.Errorf("%s, seed %d: got %+v (%v), want %+v", name, seed, got, err, want)
				}
			}
		}
	}
}

// MiniGrid and FrozenLake pay 0 for a failure, and other environments charge less or more for it than they pay for success.
func TestAFailureMayHaveAPaymentOfItsOwn(t *testing.T) {
	for _, reward := range []automaton.Reward{automaton.Sparse, automaton.Distance} {
		for _, failure := range []float64{0, -0.1, -10} {
			m, rng := errand(reward), rand.New(rand.NewPCG(3, 1))
			traces := walk(m, 60, 0.3, rng, func(r float64, _ int) float64 {
				if r <= -100 {
					return failure
				}
				return r / 100
			})
			p := m.Probabilistic()
			model, err := automaton.FitRewards([]*automaton.Probabilistic{p}, traces)
			if err != nil || !model.FlatFailure || model.Failure != failure || math.Abs(model.Scale-0.01) > 1e-6 {
				t.Errorf("%s, with %g for a failure: got %+v (%v)", reward, failure, model, err)
			}
			p.Model = &model
			ended := []automaton.Signal{{Reward: failure, Terminated: true}}
			decoded, _ := p.Decode(make([]float64, len(p.Signals)), ended[0], 0)
			if p.Outcome(decoded) != automaton.Failure || !p.Reproduces([]int{2}, ended) {
				t.Errorf("%s, with %g for a failure: reading c does not explain the end", reward, failure)
			}
		}
	}
}

func TestFitRewardsRefusesWhatTheTaskCannotPay(t *testing.T) {
	rng, distance, drift := rand.New(rand.NewPCG(1, 1)), errand(automaton.Distance), 0.0
	for name, traces := range map[string][]automaton.Trace{
		"another reward": walk(errand(automaton.Sparse), 60, 0.3, rng, func(r float64, _ int) float64 { return r }),
		"signs turned":   walk(distance, 60, 0.3, rng, func(r float64, _ int) float64 { return -r }),
		"any sizes":      walk(distance, 60, 0.3, rng, func(r float64, _ int) float64 { return r * rng.Float64() }),
		"a dense reward": walk(distance, 60, 0, rng, func(float64, int) float64 { drift = 0.95*drift + rng.NormFloat64(); return drift }),
	} {
		if model, err := automaton.FitRewards([]*automaton.Probabilistic{distance.Probabilistic()}, traces); !errors.Is(err, automaton.ErrRewardsUnfit) {
			t.Errorf("%s: fitted %+v", name, model)
		}
	}
}

func TestNoiseAloneIsNotTakenForProgress(t *testing.T) {
	rng, p := rand.New(rand.NewPCG(1, 1)), errand(automaton.Distance).Probabilistic()
	traces := walk(errand(automaton.Distance), 40, 0, rng, func(float64, int) float64 { return 0.5 + rng.NormFloat64() })
	model, err := automaton.FitRewards([]*automaton.Probabilistic{p}, traces)
	p.Model = &model
	for _, trace := range traces {
		for step, signal := range trace.Signals {
			if decoded, _ := p.Decode(make([]float64, len(p.Signals)), signal, step); err != nil || p.Pays(decoded) || !p.Possible(trace.Signals) {
				t.Fatalf("under %+v (%v), an idle step is taken for %+v", model, err, decoded)
			}
		}
	}
}

func TestRewardsAFewBitsApartAreOneReward(t *testing.T) {
	// The three steps towards acceptance each pay 100/3, as three different floats.
	p, third := errand(automaton.Distance).Probabilistic(), 100.0/3
	signals := []automaton.Signal{{Reward: third}, {Reward: third}, {Reward: third, Terminated: true}}
	var trellis automaton.Trellis
	if got := trellis.LogLikelihood(p, slices.Repeat([]float64{0.25}, 12), signals, automaton.Posterior{}); math.Abs(got-3*math.Log(0.25)) > 1e-12 {
		t.Errorf("log-likelihood %g, want that of a, b, a", got)
	}
}

func TestOutcomesComeFromTheMachineAndNotFromSigns(t *testing.T) {
	p := stepCosting.Probabilistic()
	if goal := (automaton.Signal{Terminated: true}); p.Outcome(goal) != automaton.Success || !p.Gains(goal) || p.Gains(automaton.Signal{Reward: -1}) {
		t.Error("reaching the goal for 0 is not seen as a gain and a success")
	}
}

// Each sequence of symbols is weighed by the normal density of the rewards observed, here worked out directly.
func TestNoisyLikelihoodMatchesBruteForceAndFiniteDifferences(t *testing.T) {
	rng, m := rand.New(rand.NewPCG(5, 5)), errand(automaton.Distance)
	p, model := m.Probabilistic(), automaton.RewardModel{Scale: 0.1, Cost: 0.2, Decay: 0.05, Noise: 3}
	p.Model = &model
	density := func(reward float64, observed automaton.Signal, terminal bool, step int) float64 {
		z := (observed.Reward - (0.1*reward*(1-0.05*float64(step)) - 0.2)) / 3
		if terminal && !observed.Terminated {
			return 0
		} else if terminal != observed.Terminated {
			return 0.01 * math.Exp(-z*z/2)
		}
		return math.Exp(-z * z / 2)
	}
	var sum func(q, step int, prior []float64, signals []automaton.Signal) float64
	sum = func(q, step int, prior []float64, signals []automaton.Signal) (total float64) {
		if step == len(signals) {
			return 1
		}
		best := 0.0
		for _, s := range p.Signals {
			best = max(best, density(s.Reward, signals[step], s.Terminated, step))
		}
		for s := range m.Symbols {
			to := m.Step(q, s)
			total += prior[4*step+s] * density(m.Reward(q, s), signals[step], m.Terminal(to), step) / best * sum(to, step+1, prior, signals)
		}
		return total
	}
	var trellis automaton.Trellis
	for _, trace := range walk(m, 30, 0.7, rng, func(r float64, _ int) float64 { return 0.1*r + rng.NormFloat64() }) {
		signals := trace.Signals[:min(len(trace.Signals), 5)]
		logits, posterior := make([]float64, 4*len(signals)), make([]float64, 4*len(signals))
		for i := range logits {
			logits[i] = rng.NormFloat64()
		}
		prior := softmaxRows(logits, 4)
		got, want := trellis.LogLikelihood(p, prior, signals, automaton.Posterior{Symbols: posterior}), math.Log(sum(0, 0, prior, signals))
		gradient := fd.Gradient(nil, func(x []float64) float64 { return math.Log(sum(0, 0, softmaxRows(x, 4), signals)) }, logits, &fd.Settings{Formula: fd.Central})
		if floats.Sub(posterior, prior); math.Abs(got-want) > 1e-4 || !floats.EqualApprox(posterior, gradient, 1e-4) {
			t.Fatalf("log-likelihood %g, want %g; gradient %v, want %v", got, want, posterior, gradient)
		}
	}
}
