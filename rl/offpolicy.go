package rl

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"

	"github.com/nrm/nrm/internal/parallel"
	"github.com/nrm/nrm/internal/vec"
	"github.com/nrm/nrm/neural/archive"
)

// warmUpSteps are played before the first gradient step, so that a critic does not learn a handful of steps by heart.
const warmUpSteps = 1000

// OffPolicy is the Learner of SAC and DQN. It plays, and then learns from steps of any age that its memories recall.
type OffPolicy struct {
	settings    Settings
	seed        uint64
	correlation float64
	age         int
	players     []*player
	improver    improver
	counts      offPolicyCounts
}

type offPolicyCounts struct {
	Rounds int `json:"rounds"`
	// Played is the number of steps that this learner has played.
	Played int `json:"played"`
	// Owed is the number of gradient steps that are due.
	Owed float64 `json:"owed"`
}

// player plays one shard of slots.
type player struct {
	memory   Memory
	actor    *Actor
	explorer explorer
	// ended marks the slots whose episode ended on the latest step.
	ended []bool
}

// NewOffPolicy returns a learner for one Memory per shard, each of Envs/Shards slots with an episode begun in every one.
// The settings must pass Check.
func NewOffPolicy(network Critic, memories []Memory, settings Settings, seed uint64) *OffPolicy {
	slots := settings.Envs / settings.Shards
	l := &OffPolicy{settings: settings, seed: seed}
	for i, actor := range NewActors(network, settings.Shards, slots) {
		l.players = append(l.players, &player{memories[i], actor, network.newExplorer(slots), make([]bool, slots)})
	}
	l.improver = network.newImprover(settings.Shards, settings.BatchSize/settings.Shards, memories[0].RecallWidth())
	return l
}

// SetDiscount implements Learner.
func (l *OffPolicy) SetDiscount(gamma, _ float64) { l.settings.Gamma = gamma }

// Correlate implements Learner. Each episode draws a correlation of its own, up to the one given.
func (l *OffPolicy) Correlate(correlation float64) { l.correlation = correlation }

// SetAge tells the learner how many steps its network has learned from, if that is more than it has played. It then explores as it would after them.
func (l *OffPolicy) SetAge(steps int) { l.age = steps }

// Collect implements Learner.
func (l *OffPolicy) Collect(ctx context.Context, length int) error {
	now := exploration{max(l.age, l.counts.Played), l.correlation}
	err := parallel.Try(len(l.players), func(i int) error {
		p, rng := l.players[i], stream(l.seed, l.counts.Rounds, 2*i)
		if l.counts.Played == 0 {
			for slot := range p.ended {
				p.explorer.begin(slot, now, rng)
			}
		}
		return p.play(ctx, length, now, rng)
	})
	l.counts.Played += length * l.settings.Envs
	if l.counts.Played >= warmUpSteps {
		l.counts.Owed += l.settings.UpdateRatio * float64(length*l.settings.Envs)
	}
	return err
}

func (p *player) play(ctx context.Context, length int, now exploration, rng *rand.Rand) error {
	size := p.actor.shape.Actions.Size()
	actions, results := make([]float32, len(p.ended)*size), make([]Result, len(p.ended))
	for range length {
		p.memory.Observe(p.actor.Inputs)
		err := cmp.Or(context.Cause(ctx), p.actor.Forward())
		if err != nil {
			return err
		}
		for slot, ended := range p.ended {
			if ended {
				p.explorer.begin(slot, now, rng)
				continue
			}
			params, _ := p.actor.Output(slot)
			p.explorer.draw(vec.Row(actions, slot, size), params, slot, now, rng)
		}
		err = p.memory.Step(actions, results)
		if err != nil {
			return err
		}
		for slot, result := range results {
			p.ended[slot] = !p.ended[slot] && result.Ended()
		}
	}
	return nil
}

// Update implements Learner. It takes the gradient steps that are due, each on a new batch.
func (l *OffPolicy) Update(ctx context.Context, rateScale float64) (mean Losses, err error) {
	batches := l.improver.batches()
	streams, recalled := make([]*rand.Rand, len(batches)), make([]bool, len(batches))
	for i, batch := range batches {
		streams[i] = stream(l.seed, l.counts.Rounds, 2*i+1)
		batch.gamma, batch.mostSteps = float32(l.settings.Gamma), l.settings.ReturnSteps
	}
	steps := int(l.counts.Owed)
	l.counts.Owed -= float64(steps)
	l.counts.Rounds++
	for range steps {
		if ctx.Err() != nil {
			return Losses{}, context.Cause(ctx)
		}
		parallel.For(len(batches), func(i int) {
			recalled[i] = l.players[i].memory.Recall(batches[i], streams[i])
			l.improver.gradient(i, streams[i])
		})
		if slices.Contains(recalled, false) {
			break
		}
		losses := l.improver.step(rateScale * l.settings.LearningRate)
		mean.Policy += losses.Policy / float64(steps)
		mean.Value += losses.Value / float64(steps)
		mean.Entropy += losses.Entropy / float64(steps)
	}
	return mean, mean.check()
}

// Checkpoint implements Learner. The memories are their owner's to save.
func (l *OffPolicy) Checkpoint(a *archive.Archive, name string) {
	archive.Value(a, name+"/counts", &l.counts)
	l.improver.checkpoint(a, name)
	for i, p := range l.players {
		archive.Array(a, archive.Indexed(name+"/ended", i), p.ended)
		p.explorer.checkpoint(a, archive.Indexed(name+"/explorer", i))
	}
}
