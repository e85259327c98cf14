package rl

import (
	"context"
	"math"
	"math/rand/v2"

	"github.com/nrm/nrm/internal/parallel"
	"github.com/nrm/nrm/neural"
	"github.com/nrm/nrm/neural/archive"
)

// maxGradientNorm bounds each step's gradient, so that one odd minibatch cannot upset Adam's moments.
const maxGradientNorm = 0.5

// OnPolicy is the Learner of PPO and A2C. It learns from each rollout, and then forgets it.
type OnPolicy struct {
	settings Settings
	seed     uint64
	updates  int
	shape    Shape
	rollouts []*rollout
	batches  []*minibatch
	adam     *neural.Adam
}

// NewOnPolicy returns a learner for one Env per shard, each of Envs/Shards slots
// with an episode begun in every one. The settings must pass Check.
func NewOnPolicy(network Network, envs []Env, settings Settings, seed uint64) *OnPolicy {
	slots := settings.Envs / settings.Shards
	l := &OnPolicy{
		settings: settings, seed: seed, shape: network.Shape(),
		adam: neural.NewAdam(network.Weights(), settings.Shards, maxGradientNorm),
	}
	for i, actor := range NewActors(network, settings.Shards, slots) {
		l.rollouts = append(l.rollouts, newRollout(envs[i], actor, slots, settings.Rollout))
	}
	l.batches = newMinibatches(network, settings, l.adam.Shards)
	return l
}

// Correlate makes the noise of Gaussian actions on each step correlate with the noise on the step before, from 0 up to 1. Fresh noise
// cancels out and explores little. Call it before the first Collect or Checkpoint. It changes no other Distribution.
func (l *OnPolicy) Correlate(correlation float64) {
	controls, continuous := l.shape.Actions.(Gaussian)
	for _, r := range l.rollouts {
		r.correlation = correlation
		if continuous && correlation > 0 && r.noise == nil {
			r.noise = make([]float32, r.slots*int(controls))
		}
	}
}

// SetDiscount replaces γ and λ, from the next Collect on.
func (l *OnPolicy) SetDiscount(gamma, lambda float64) {
	l.settings.Gamma, l.settings.Lambda = gamma, lambda
}

func (l *OnPolicy) random(job int) *rand.Rand { return stream(l.seed, l.updates, job) }

// Collect plays one rollout on the current policy: length steps in each slot, which is at most Settings.Rollout.
func (l *OnPolicy) Collect(ctx context.Context, length int) error {
	return parallel.Try(len(l.rollouts), func(i int) error {
		r := l.rollouts[i]
		err := r.collect(ctx, length, l.random(2*i))
		estimateAdvantages(r.steps, r.slots, float32(l.settings.Gamma), float32(l.settings.Lambda))
		return err
	})
}

// Update improves the policy on the latest rollout, with its learning rate scaled.
func (l *OnPolicy) Update(ctx context.Context, rateScale float64) (Losses, error) {
	scale := l.advantageScale()
	orders := make([][]int, len(l.rollouts))
	streams := make([]*rand.Rand, len(l.rollouts))
	for i, r := range l.rollouts {
		orders[i], streams[i] = l.batches[i].sequences(r), l.random(2*i+1)
	}
	var sums lossSums
	for range l.settings.Epochs {
		for i, order := range orders {
			streams[i].Shuffle(len(order), func(a, b int) { order[a], order[b] = order[b], order[a] })
		}
		for part := range l.settings.Minibatches {
			if ctx.Err() != nil {
				return Losses{}, context.Cause(ctx)
			}
			parallel.For(len(l.rollouts), func(i int) {
				n, parts := len(orders[i]), l.settings.Minibatches
				l.batches[i].computeGradient(l.rollouts[i], orders[i][part*n/parts:(part+1)*n/parts], scale)
			})
			l.adam.Step(rateScale * l.settings.LearningRate)
			for _, batch := range l.batches {
				sums.add(batch)
			}
		}
	}
	l.updates++
	losses := sums.means()
	return losses, losses.check()
}

// standardScale maps advantages to mean 0 and deviation about 1.
type standardScale struct{ mean, deviation float32 }

// minDeviation keeps a rollout in which nothing happened from having its noise blown up to full size.
const minDeviation = 0.02

func (l *OnPolicy) advantageScale() standardScale {
	var n, sum, squares float64
	for _, r := range l.rollouts {
		for _, s := range r.steps[:len(r.steps)-r.slots] {
			if !s.restart {
				n, sum, squares = n+1, sum+float64(s.advantage), squares+float64(s.advantage*s.advantage)
			}
		}
	}
	n = max(n, 1)
	mean := sum / n
	return standardScale{float32(mean), float32(math.Sqrt(max(squares/n-mean*mean, minDeviation*minDeviation)))}
}

// Checkpoint saves or restores all that a Learner carries from one round to the next, but for the network's weights.
func (l *OnPolicy) Checkpoint(a *archive.Archive, name string) {
	archive.Value(a, name+"/updates", &l.updates)
	l.adam.Checkpoint(a, name+"/adam")
	for i, r := range l.rollouts {
		archive.Array(a, archive.Indexed(name+"/ended", i), r.ended)
		archive.Array(a, archive.Indexed(name+"/state", i), r.actor.State)
		if r.noise != nil {
			archive.Array(a, archive.Indexed(name+"/noise", i), r.noise)
		}
	}
}
