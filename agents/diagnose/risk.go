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

// MeasureRisk scores walks through the machines in which each step shows a symbol at random, by one of its fresh frames.
func MeasureRisk(machines []*automaton.Machine, own, reported Readings, rng *rand.Rand) Risk {
	var concept, reward, steps float64
	var trellis automaton.Trellis
	var exact []*automaton.Probabilistic
	for _, m := range machines {
		exact = append(exact, m.Probabilistic())
	}
	shown := own.shown()
	for walk := range riskWalks {
		m := machines[walk%len(machines)]
		var prior []float64
		var signals []automaton.Signal
		for q := 0; !m.Terminal(q) && len(signals) < riskSteps; steps++ {
			symbol := shown[rng.IntN(len(shown))]
			frame := rng.IntN(len(own[symbol]))
			var signal automaton.Signal
			signal, q = m.Signal(q, symbol)
			prior, signals = append(prior, own[symbol][frame]...), append(signals, signal)
			concept -= math.Log(max(reported[symbol][frame][symbol], vec.LeastProbability))
		}
		reward -= trellis.LogLikelihood(exact[walk%len(machines)], prior, signals, automaton.Posterior{})
	}
	steps = max(steps, 1)
	return Risk{Concept: concept / steps, Reward: reward / steps, Shortcut: (concept - reward) / steps}
}
