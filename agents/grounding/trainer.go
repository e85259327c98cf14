package grounding

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/neural/archive"
)

// Settings holds the choices of a Trainer.
type Settings struct {
	Seed uint64
	// Shards is the number of batches in a gradient step: the most cores that it uses.
	Shards int
	// Steps is the number of gradient steps in a call of Learn, until the episodes are fitted.
	Steps        int
	LearningRate float64
	// DecaySteps, if not 0, is the number of steps from which the learning rate falls as 1/√steps.
	DecaySteps int
	// Average has Learn leave each grounder a moving mean of its weights, which reads new frames better than the latest do.
	Average bool
	// Jitter, if not nil, changes each frame before it is learned from.
	Jitter Jitter
	// RarelyBelow, if not 0, saves most of the work on frames that are already read well. One whose gradient at the
	// logits is smaller is backpropagated with a probability in proportion, and scaled up to keep the sum unbiased.
	RarelyBelow float64
	// Weight scales the terms that mitigations add.
	Weight float64
	// Labels, if not nil, holds labelled frames for the losses that use them.
	Labels *Labels

	// Soft says that the first loss need not come near 0 for the grounder to be right.
	Soft bool
	// Converge trains each grounder well past fitting, so that uncertainty reflects shortcuts and not undertraining.
	Converge bool
	// Frozen measures the loss and moves no weight.
	Frozen bool
	// Restarts gives new weights to a grounder that is stuck in a local optimum.
	Restarts bool
	// Inexact says that the machines or their reward model are still being fitted. An episode that they
	// cannot give then adds nothing to the loss, and its collector must account for it. Otherwise it is an error.
	Inexact bool
}

// Jitter writes a frame's features with a random change that keeps its symbol.
type Jitter func(to, from []float32, rng *rand.Rand)

func (s Settings) rate(steps int) float64 {
	if s.DecaySteps == 0 || steps < s.DecaySteps {
		return s.LearningRate
	}
	return s.LearningRate * math.Sqrt(float64(s.DecaySteps)/float64(steps))
}

// DefaultSettings returns the settings that were tuned on the built-in worlds.
func DefaultSettings() Settings {
	return Settings{Shards: 4, Steps: 8, LearningRate: 0.02, Weight: 1, Restarts: true}
}

// Trainer trains a grounder on the episodes in its Buffer. A step draws episodes, reads their frames,
// scores the readings by each loss, and moves the weights against the gradient of the sum.
type Trainer struct {
	Settings
	Buffer Buffer
	// Machines holds that of each task. They may be replaced between calls.
	Machines []*automaton.Probabilistic

	members []*member
}

// NewTrainer returns a trainer of one grounder, or of the members of an ensemble. There must be at least one loss.
func NewTrainer(machines []*automaton.Probabilistic, losses []NewLoss, settings Settings, grounders ...*Grounder) *Trainer {
	t := &Trainer{Settings: settings, Machines: machines}
	for _, g := range grounders {
		t.members = append(t.members, newMember(t, g, losses))
	}
	return t
}

// Add puts an episode in the Buffer, and returns those that it leaves no room for.
func (t *Trainer) Add(e *Episode) (dropped []*Episode) {
	return t.Buffer.Add(e, cmp.Or(e.Machine, t.Machines[e.Task]))
}

// Learn takes one round's gradient steps. The members of an ensemble start one after
// another, since each must differ from groundings that have already taken shape.
func (t *Trainer) Learn(ctx context.Context) error {
	if t.Buffer.Empty() {
		return nil
	}
	if t.Restarts && !t.Frozen {
		t.members[0].restartIfStuck()
	}
	for _, m := range t.members {
		if err := m.averaging(func() error { return t.round(ctx, m) }); err != nil || !m.fitted() && !m.converged() {
			return err
		}
	}
	return nil
}

// round takes one grounder's steps.
func (t *Trainer) round(ctx context.Context, m *member) error {
	for range t.steps(m) {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		} else if err := m.step(&t.Buffer); err != nil || m.index > 0 && m.converged() {
			return err
		}
	}
	return nil
}

const (
	// A grounder that fits takes 1/fittedSlowdown of the steps, to keep up with new episodes.
	fittedSlowdown = 8
	// lateSpeedup multiplies the steps of an ensemble's later members, which start late.
	lateSpeedup = 8
)

// steps returns the number in a round. A mitigation has work left when the rewards fit, and gets them all.
func (t *Trainer) steps(m *member) int {
	switch converging := t.Converge && !m.converged(); {
	case m.index > 0 && converging:
		return lateSpeedup * t.Steps
	case m.index > 0 || t.Frozen || m.fitted() && len(m.losses) == 1 && !converging:
		return (t.Steps + fittedSlowdown - 1) / fittedSlowdown
	}
	return t.Steps
}

// soft reports whether fitting is judged by misread episodes, as it must be where noise leaves the rewards in doubt.
func (t *Trainer) soft() bool {
	return t.Soft || slices.ContainsFunc(t.Machines, func(p *automaton.Probabilistic) bool { return !p.Sharp() })
}

// Loss returns a moving mean of the first loss, for an episode.
func (t *Trainer) Loss() float64 { return t.members[0].loss }

// Fitted reports whether the first grounder explains the episodes in the Buffer.
func (t *Trainer) Fitted() bool { return t.members[0].fitted() }

// Settled reports whether it explains new episodes too, given their mean negative log-likelihood.
func (t *Trainer) Settled(freshNLL float64) bool {
	return t.Fitted() && (t.soft() || freshNLL < fittedLoss)
}

// Converged reports whether every grounder is trained well past fitting.
func (t *Trainer) Converged() bool {
	return !slices.ContainsFunc(t.members, func(m *member) bool { return !m.converged() })
}

// Supervise trains the first grounder on a symbol for each step of some episodes, until its
// cross-entropy for an episode is below a goal or for a number of steps. It leaves Loss as it was.
func (t *Trainer) Supervise(episodes []*Episode, symbols [][]int, goal float64, steps int) error {
	buffer, wanted := Buffer{Uniform: t.Buffer.Uniform}, map[*Episode][]int{}
	for i, e := range episodes {
		buffer.Add(e, t.Machines[e.Task])
		wanted[e] = symbols[i]
	}
	m := *t.members[0] // The copy shares the weights and the optimiser.
	m.loss, m.losses = 1, []Loss{LossFunc(func(b *Batch) (loss float64) {
		for _, s := range b.Episodes {
			for step, symbol := range wanted[s.Episode] {
				loss += s.CrossEntropy(step, symbol, 1)
			}
		}
		return loss
	})}
	for ; steps > 0 && m.loss > goal; steps-- {
		if err := m.step(&buffer); err != nil {
			return err
		}
	}
	return nil
}

// Checkpoint saves or restores all that training carries between calls, but for the weights and the Buffer.
func (t *Trainer) Checkpoint(a *archive.Archive, name string) {
	for i, m := range t.members {
		m.checkpoint(a, archive.Indexed(name, i))
	}
}
