package rl

import (
	"math"
	"math/rand/v2"

	"github.com/nrm/nrm/internal/vec"
	"github.com/nrm/nrm/neural/archive"
)

type checkpointer interface {
	checkpoint(a *archive.Archive, name string)
}

// explorer draws the training actions of an off-policy learner's slots.
type explorer interface {
	// begin starts an episode in a slot.
	begin(slot int, now exploration, rng *rand.Rand)
	draw(action, params []float32, slot int, now exploration, rng *rand.Rand)
	checkpointer
}

// exploration is what exploring depends on.
type exploration struct {
	// steps is the number of steps played so far, and correlation is as in [Learner.Correlate].
	steps       int
	correlation float64
}

// noiseExplorer draws continuous actions from the policy, with noise that is correlated in time.
// No one correlation suits both a gait and a swing, so each episode has its own.
type noiseExplorer struct {
	controls Squashed
	// noise holds the latest draw for each control of each slot, and correlations has an entry for each slot.
	noise, correlations []float32
}

func (n *softActorCritic) newExplorer(slots int) explorer {
	controls := n.shape.Actions.(Squashed)
	return &noiseExplorer{controls, make([]float32, slots*controls.Size()), make([]float32, slots)}
}

// begin draws the time over which the noise lasts, 1/(1 − correlation), uniformly on a log scale.
func (e *noiseExplorer) begin(slot int, now exploration, rng *rand.Rand) {
	e.correlations[slot] = float32(1 - math.Pow(1-now.correlation, rng.Float64()))
	fillNormal(vec.Row(e.noise, slot, e.controls.Size()), rng)
}

func (e *noiseExplorer) draw(action, params []float32, slot int, _ exploration, rng *rand.Rand) {
	noise, correlation := vec.Row(e.noise, slot, len(action)), float64(e.correlations[slot])
	for i := range action {
		noise[i] = float32(correlation*float64(noise[i]) + math.Sqrt(1-correlation*correlation)*rng.NormFloat64())
		mean, deviation := e.controls.normal(params, i, 1)
		action[i] = float32(math.Tanh(mean + deviation*float64(noise[i])))
	}
}

func (e *noiseExplorer) checkpoint(a *archive.Archive, name string) {
	archive.Array(a, name+"/noise", e.noise)
	archive.Array(a, name+"/correlations", e.correlations)
}

const (
	// The chance ε of starting a random action falls as 1/steps from epsilonSteps on, down to leastEpsilon.
	epsilonSteps, leastEpsilon = 1000, 0.01
	// longestHold bounds the steps for which a random action is held.
	longestHold = 100
)

// holdExplorer draws discrete actions from the policy, or with the chance ε starts a random one. It holds that for at least n steps
// with the chance 1/n (Dabney et al., 2021), since single random steps cancel out.
type holdExplorer struct {
	choices Categorical
	// held holds each slot's random action, and left the number of steps that it still lasts.
	held []float32
	left []uint32
}

func (n *qNetwork) newExplorer(slots int) explorer {
	choices := n.shape.Actions.(Categorical)
	return &holdExplorer{choices, make([]float32, slots*choices.Size()), make([]uint32, slots)}
}

func (e *holdExplorer) begin(slot int, _ exploration, _ *rand.Rand) { e.left[slot] = 0 }

func (e *holdExplorer) draw(action, params []float32, slot int, now exploration, rng *rand.Rand) {
	held := vec.Row(e.held, slot, len(action))
	epsilon := max(epsilonSteps/float64(now.steps+1), leastEpsilon)
	if e.left[slot] == 0 && rng.Float64() < epsilon {
		e.left[slot] = uint32(min(1/(1-rng.Float64()), longestHold))
		for i, values := range e.choices {
			held[i] = float32(rng.IntN(values))
		}
	}
	if e.left[slot] == 0 {
		e.choices.Sample(action, params, 1, rng)
		return
	}
	e.left[slot]--
	for i, values := range e.choices {
		for isForbidden(params[int(held[i])]) {
			held[i] = float32(rng.IntN(values))
		}
		params = params[values:]
	}
	copy(action, held)
}

func (e *holdExplorer) checkpoint(a *archive.Archive, name string) {
	archive.Array(a, name+"/held", e.held)
	archive.Array(a, name+"/left", e.left)
}
