package grounding

import (
	"math/rand/v2"

	"github.com/nrm/nrm/automaton"
)

// Span is the symbols from First up to End.
type Span struct{ First, End int }

// Step takes one gradient step of one grounder, at a share of the learning rate, on episodes that come from data and not from the Buffer.
// Deal returns those of each shard, and is called for all at the same time. Frames are jittered if asked, and if there is a Jitter.
func (t *Trainer) Step(member int, share float64, jitter bool, deal func(shard int) []*Episode) error {
	return t.members[member].learn(share*t.LearningRate, func(b *Batch, rng *rand.Rand) {
		episodes, buffer := deal(b.Shard), &Buffer{Uniform: true}
		b.begin(buffer, rng)
		for _, e := range episodes {
			buffer.Add(e, e.Machine)
			b.take(e, t.Machines)
		}
		if jitter {
			b.read(t.Jitter)
		} else {
			b.read(nil)
		}
	})
}

// MemberLoss returns a moving mean of one grounder's first loss, for an episode.
func (t *Trainer) MemberLoss(member int) float64 { return t.members[member].loss }

// Restart gives one grounder the weights of another draw.
func (t *Trainer) Restart(member, draw int) {
	m := t.members[member]
	m.grounder.Weights.SetVector(m.grounder.design.New(draw).Weights.Vector())
	clear(m.adam.Mean)
}

// Stratum is what the episodes that are drawn as one group have in common. It comes from the signals alone.
type Stratum struct {
	task, gains int
	outcome     automaton.Outcome
}

// StratumOf returns the stratum of a machine's episode. If paid is not nil, it is set for each step that paid.
func StratumOf(trace automaton.Trace, machine *automaton.Probabilistic, paid []bool) Stratum {
	key, fits := Stratum{task: trace.Task}, make([]float64, len(machine.Signals))
	for t, signal := range trace.Signals {
		signal, _ = machine.Decode(fits, signal, t)
		if machine.Gains(signal) {
			key.gains = min(key.gains+1, maxGains)
		}
		if key.outcome = machine.Outcome(signal); paid != nil {
			paid[t] = machine.Pays(signal)
		}
	}
	return key
}

// Copy returns a grounder with the same weights, in memory of its own.
func (g *Grounder) Copy() *Grounder {
	other := g.design.New(0)
	other.Weights.SetVector(g.Weights.Vector())
	return other
}
