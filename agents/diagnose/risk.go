package diagnose

import (
	"math"
	"math/rand/v2"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/internal/vec"
)

// Risk holds the expected losses of Yang et al. (2024), in nats a step.
type Risk struct {
	// Concept is −log P(the true symbols), and Reward is −log P(the rewards that they earn).
	Concept float64 `json:"concept_risk"`
	Reward  float64 `json:"reward_risk"`
	// Shortcut is the first less the second: how wrong the symbols are, beyond what the rewards show.
	Shortcut float64 `json:"shortcut_risk"`
}

const (
	riskWalks = 400
	// riskSteps ends a walk through a machine that seldom terminates.
	riskSteps = 20
)

// RiskMeter works out the Risk of some episodes. The zero value is ready.
type RiskMeter struct {
	concept, reward, steps float64
	trellis                automaton.Trellis
}

// Add takes an episode of a machine. Own has the grounder's probabilities, with a row for each step,
// and truths has the probability that is reported for each step's true symbol.
func (r *RiskMeter) Add(machine *automaton.Probabilistic, signals []automaton.Signal, own, truths []float64) {
	for _, p := range truths {
		r.concept -= math.Log(max(p, vec.LeastProbability))
	}
	r.reward -= r.trellis.LogLikelihood(machine, own, signals, automaton.Posterior{})
	r.steps += float64(len(signals))
}

// Risk returns that of the episodes so far.
func (r *RiskMeter) Risk() Risk {
	steps := max(r.steps, 1)
	return Risk{Concept: r.concept / steps, Reward: r.reward / steps, Shortcut: (r.concept - r.reward) / steps}
}

// RiskOfWalks scores walks through the machines in which each step shows a symbol at random, by one of its fresh frames.
func RiskOfWalks(machines []*automaton.Machine, own, reported Readings, rng *rand.Rand) Risk {
	var exact []*automaton.Probabilistic
	for _, m := range machines {
		exact = append(exact, m.Probabilistic())
	}
	var meter RiskMeter
	shown := own.shown()
	for walk := range riskWalks {
		m := machines[walk%len(machines)]
		var probabilities, truths []float64
		var signals []automaton.Signal
		for q := 0; !m.Terminal(q) && len(signals) < riskSteps; {
			symbol := shown[rng.IntN(len(shown))]
			frame := rng.IntN(len(own[symbol]))
			var signal automaton.Signal
			signal, q = m.Signal(q, symbol)
			signals = append(signals, signal)
			probabilities = append(probabilities, own[symbol][frame]...)
			truths = append(truths, reported[symbol][frame][symbol])
		}
		meter.Add(exact[walk%len(machines)], signals, probabilities, truths)
	}
	return meter.Risk()
}
