package aids

import (
	"errors"
	"slices"

	"github.com/nrm/nrm/agents/belief"
	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/internal/vec"
	"github.com/nrm/nrm/neural/archive"
)

// Counterfactual has an off-policy learner replay steps in other states and tasks (Toro Icarte et al., 2022), by
// the grounder's present reading. A reading is believed only as far as rewards have checked it: see [Trust].
const Counterfactual = "counterfactual"

var counterfactualAid = Aid{
	Name:    Counterfactual,
	Applies: func(a *Agent) bool { return a.OffPolicy() && a.HasBelief && (a.Grounds || a.Inspects) },
	New: func(a *Agent) Hooks {
		if !a.Grounds {
			return Hooks{Imagine: FullTrust(a.Symbols).imagine} // A declared baseline is told the symbols.
		}
		trust, tests := make(Trust, a.Symbols), make([][]SymbolTest, a.Shards)
		return Hooks{
			AfterStep: func(s *Step) {
				tests[s.Shard] = append(tests[s.Shard], Reading{s.Task, vec.Argmax(s.Before), s.Signal, s.Steps, s.Symbols}.Tests()...)
			},
			Learn: func(*Round) {
				trust.Add(slices.Concat(tests...))
				clear(tests)
			},
			Imagine: trust.imagine, Checkpoint: trust.checkpoint,
		}
	},
}

// imagine draws a state of the other task, and moves the step there with the chance that its reading deserves.
func (t Trust) imagine(r *Recalled) {
	other := r.Other.Machine
	from := r.Rand.IntN(other.States())
	if other.Terminal(from) || r.Other == r.Task && from == r.State {
		return
	}
	symbol, probability := r.Likeliest()
	if symbol >= 0 && r.Rand.Float64() < probability*t.In(other, from, symbol) {
		r.Imagined, r.From, r.Symbol = true, from, symbol
	}
}

// Reading is what is known of the symbol of one step.
type Reading struct {
	// Task and State are where the step was taken. Signal is what it paid, and Steps is its number in its episode, from 1.
	Task   *belief.Task
	State  int
	Signal automaton.Signal
	Steps  int
	// Symbols is a grounder's reading of the frame after the step, or the true symbol, one-hot.
	Symbols []float64
}

// Likeliest returns the likeliest symbol given both the frame and the reward, and its probability. It returns −1 if no symbol fits.
func (r Reading) Likeliest() (symbol int, probability float64) {
	var room [16]float64
	machine := r.Task.Probabilistic
	fits := vec.Resize(room[:], len(machine.Signals))
	machine.Fits(fits, r.Signal, r.Steps-1)
	var best, total float64
	for _, arc := range machine.Leaving(r.State) {
		weight := r.Symbols[arc.Symbol] * fits[arc.Signal]
		total += weight
		if weight > best {
			symbol, best = int(arc.Symbol), weight
		}
	}
	if total == 0 {
		return -1, 0
	}
	return symbol, best / total
}

// SymbolTest is a step on which a symbol was read and should have paid, or paid and was not read.
type SymbolTest struct {
	Symbol int
	Passed bool
}

// Tests compares the reading with the reward. It is fair only for a frame that the grounder has not learned from.
func (r Reading) Tests() (tests []SymbolTest) {
	shows := func(symbol int) bool {
		signal, _ := r.Task.Machine.Signal(r.State, symbol)
		return signal.Terminated || r.Task.Probabilistic.Pays(signal)
	}
	read := vec.Argmax(r.Symbols)
	corrected, _ := r.Likeliest()
	if corrected < 0 {
		return nil // The state is wrong, so the reading cannot be judged.
	}
	if shows(read) {
		tests = append(tests, SymbolTest{read, corrected == read})
	}
	if corrected != read && shows(corrected) {
		tests = append(tests, SymbolTest{corrected, false})
	}
	return tests
}

// Trust holds, for each symbol, a moving share of its tests that it has passed. It starts at 0.
type Trust []float64

// trustRate moves a symbol's trust a tenth of the way on each test, so that 22 passes in a row bring it from 0 to 0.9.
const trustRate = 0.1

// FullTrust returns the trust in true symbols.
func FullTrust(symbols int) Trust { return slices.Repeat(Trust{1}, symbols) }

// Add takes in some tests.
func (t Trust) Add(tests []SymbolTest) {
	for _, test := range tests {
		t[test.Symbol] *= 1 - trustRate
		if test.Passed {
			t[test.Symbol] = min(t[test.Symbol]+trustRate, 1)
		}
	}
}

// In returns the trust in what reading a symbol does in a state of a machine. That
// nothing happens is as sure as the most trusted symbol that would make something happen.
func (t Trust) In(m *automaton.Machine, state, symbol int) (trust float64) {
	acts := func(symbol int) bool { return m.Step(state, symbol) != state || m.Lap(state, symbol) }
	if acts(symbol) {
		return t[symbol]
	}
	canAct := false
	for other := range t {
		if acts(other) {
			trust, canAct = max(trust, t[other]), true
		}
	}
	if !canAct {
		return t[symbol]
	}
	return trust
}

func (t Trust) checkpoint(file *archive.Archive) {
	archive.Array(file, "aids/"+Counterfactual, t)
	if slices.ContainsFunc(t, func(trust float64) bool { return !(trust >= 0 && trust <= 1) }) {
		file.Fail(errors.New("the trust in a symbol must be from 0 to 1"))
	}
}
