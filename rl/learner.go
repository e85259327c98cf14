package rl

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/nrm/nrm/neural"
	"github.com/nrm/nrm/neural/archive"
)

// Learner trains a Network: an [OnPolicy] or an [OffPolicy]. Call Collect and Update in turn.
type Learner interface {
	// Collect plays length steps in each slot, which is at most Settings.Rollout. It changes no weight.
	Collect(ctx context.Context, length int) error
	// Update improves the policy, with its learning rate scaled.
	Update(ctx context.Context, rateScale float64) (Losses, error)
	// SetDiscount replaces γ and, for a learner that has it, λ.
	SetDiscount(gamma, lambda float64)
	// Correlate makes the noise of continuous actions correlate from step to step, from 0 up to 1. Call it before the first Collect or Checkpoint.
	Correlate(correlation float64)
	// Checkpoint saves or restores all that the learner carries from one round to the next, but for the network's weights.
	Checkpoint(a *archive.Archive, name string)
}

// Losses holds the means over one Update. Those that an algorithm lacks are 0.
type Losses struct {
	Policy, Value, Entropy float64
	// KL estimates how far the policy moved, and Clipped is the share of steps whose ratio lay outside the clipping range.
	KL, Clipped float64
}

func (l Losses) check() error {
	total := l.Policy + l.Value
	if math.IsNaN(total) || math.IsInf(total, 0) {
		return fmt.Errorf("the policy's loss: %w", neural.ErrNotFinite)
	}
	return nil
}

// stream returns the generator of one job in a round. No stream outlives its round, so none needs saving.
func stream(seed uint64, round, job int) *rand.Rand {
	return rand.New(rand.NewPCG(seed, uint64(round)<<24|uint64(job)))
}
