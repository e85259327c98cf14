package induce

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/ltlf"
	"github.com/nrm/nrm/tasks"
)

var trueSymbols = []string{"a", "b", "c", "d", "empty"}

func machineOf(t testing.TB, text string, reward automaton.Reward) *automaton.Machine {
	t.Helper()
	task, err := tasks.ParseText("task", text, ltlf.Default)
	if err != nil {
		t.Fatal(err)
	}
	m, err := task.Machine(trueSymbols, reward)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

// walk returns random episodes, and their true symbols. Every frame is read as symbol 0, and
// its look is its true symbol's with noise, or that of another on a share of the frames.
func walk(truth []*automaton.Machine, count int, misseen float64, rng *rand.Rand) (episodes []Episode, symbols [][]int) {
	for i := range count {
		e, m, trace := Episode{Task: i % len(truth)}, truth[i%len(truth)], []int(nil)
		for q := 0; !m.Terminal(q) && len(trace) < 20; {
			s := min(rng.IntN(10), len(trueSymbols)-1)
			look := make([]float32, len(trueSymbols))
			for j := range look {
				look[j] = float32(0.05 * rng.NormFloat64())
			}
			if rng.Float64() < misseen {
				look[rng.IntN(len(look))]++
			} else {
				look[s]++
			}
			e.Steps = append(e.Steps, Step{Signal: automaton.Signal{Reward: m.Reward(q, s), Terminated: m.Terminal(m.Step(q, s))}, Embedding: look})
			q, trace = m.Step(q, s), append(trace, s)
		}
		episodes, symbols = append(episodes, e), append(symbols, trace)
	}
	return episodes, symbols
}

// learn revises blank machines a few times, as if a grounder learned each revision's
// symbols. It returns the last revision, and its machines over the true symbols.
func learn(truth []*automaton.Machine, maxStates int, misseen float64, seed uint64) (r Revision, renamed []*automaton.Machine) {
	const revisions = 3
	rng := rand.New(rand.NewPCG(seed, 0))
	episodes, symbols := walk(truth, 400, misseen, rng)
	r.Machines = slices.Repeat([]*automaton.Machine{automaton.Blank(make([]string, 8))}, len(truth))
	for range revisions {
		r = Revise(r.Machines, r.Emissions, episodes, maxStates, rng)
		for i, e := range episodes {
			for t := range e.Steps {
				e.Steps[t].Symbol = r.Symbols[i][t]
			}
		}
	}
	var counts [5][8]int
	for i, trace := range symbols {
		for t, s := range trace {
			counts[s][r.Symbols[i][t]]++
		}
	}
	var columns []int
	for _, readAs := range counts {
		columns = append(columns, commonest(readAs[:]))
	}
	for _, m := range r.Machines {
		renamed = append(renamed, m.Rename(trueSymbols, columns))
	}
	return r, renamed
}

const counter = `start = 0
accepting = [4]
transition = [
  {from = 0, to = 1, when = "a | b", reward = 3}, {from = 1, to = 2, when = "a | b", reward = 3},
  {from = 2, to = 3, when = "a | b", reward = 3}, {from = 3, to = 4, when = "a | b", reward = 3},
]`

const toggle = `start = "off"
accepting = ["won"]
failing = ["lost"]
transition = [
  {from = "off", to = "on", when = "a"}, {from = "on", to = "off", when = "a"}, {from = "on", to = "on", when = "c", reward = -1},
  {from = "on", to = "won", when = "b", reward = 1}, {from = "off", to = "lost", when = "b"},
]`

func TestFindsTheTrueMachines(t *testing.T) {
	for _, c := range []struct {
		tasks   []string
		reward  automaton.Reward
		misseen float64
	}{
		{tasks: []string{"(!c U a) & (!c U b) & F c & G !d"}},
		{tasks: []string{"(!c U a) & (!c U b) & F c & G !d"}, misseen: 0.01},
		{tasks: []string{"F a & F b & F c"}},
		{tasks: []string{"F(a & F(b & F c))"}, reward: automaton.Sparse},
		{tasks: []string{"F(a & X b)"}},
		{tasks: []string{"F(a & F b)", "!b U c"}},
		{tasks: []string{counter}},
		{tasks: []string{toggle}},
	} {
		var truth []*automaton.Machine
		for _, text := range c.tasks {
			truth = append(truth, machineOf(t, text, c.reward))
		}
		for seed := range uint64(2) {
			r, renamed := learn(truth, 12, c.misseen, seed)
			for task, m := range truth {
				trace := automaton.Separate(m.Graph(), renamed[task].Graph())
				if want := m.Minimize().States(); trace != nil || r.Machines[task].States() != want {
					t.Errorf("%s, seed %d: %d states for %d, and they differ on %v", c.tasks[task], seed, r.Machines[task].States(), want, trace)
				}
			}
		}
	}
}

func TestKeepsToTheBoundOnStates(t *testing.T) {
	truth := []*automaton.Machine{machineOf(t, "F a & F b & F c & G !d", "")}
	for bound := 3; bound <= 5; bound++ {
		if r, _ := learn(truth, bound, 0, 0); r.Machines[0].States() > bound || r.Machines[0].States() < bound-1 {
			t.Errorf("%d states under a bound of %d", r.Machines[0].States(), bound)
		}
	}
}

// With looks that tell nothing, there is no machine to find, and each reward must be left to a spare symbol.
func TestInventsNothingFromNoise(t *testing.T) {
	r, _ := learn([]*automaton.Machine{machineOf(t, "F a", "")}, 12, 1, 0)
	p, err := r.Emissions.Probabilistic(0, r.Machines[0])
	if err != nil || r.Machines[0].States() != 1 || len(r.Emissions.Spares) != 1 {
		t.Fatalf("machine %+v, spares %v, error %v", r.Machines[0], r.Emissions.Spares, err)
	}
	best := slices.MaxFunc(p.Arcs, func(a, b automaton.Arc) int {
		return int(1e6 * (a.Weight*p.Signals[a.Signal].Reward - b.Weight*p.Signals[b.Signal].Reward))
	})
	if r.Emissions.Spares[int(best.Signal)] != int(best.Symbol) {
		t.Errorf("the reward is likeliest by %+v, and the spares are %v", best, r.Emissions.Spares)
	}
}

// Two of one signal and then one of another have the probability 1/2 × (1+c)/(1+2c) × c/(2+2c).
func TestNLLIsTheDirichletMultinomials(t *testing.T) {
	e := evidence{signals: make([]automaton.Signal, 2), costs: newCostTables(3, 2)}
	const c = concentration
	if got, want := e.nll([]int32{0, 0, 2, 1}), -math.Log(0.5*(1+c)/(1+2*c)*c/(2+2*c)); math.Abs(got-want) > 1e-12 {
		t.Errorf("got %g, want %g", got, want)
	}
}

func BenchmarkLearn(b *testing.B) {
	truth := []*automaton.Machine{machineOf(b, "F a & F b & F c & G !d", "")}
	for b.Loop() {
		learn(truth, 24, 0.01, 0)
	}
}
