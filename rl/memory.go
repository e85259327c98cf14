package rl

import (
	"math/rand/v2"

	"github.com/nrm/nrm/internal/vec"
)

// Memory is an Env that keeps the steps that it has taken, for an [OffPolicy] learner to replay.
// It keeps them in its own form, which may be far smaller than rows of inputs, and may tell them anew each time.
type Memory interface {
	Env
	// RecallWidth returns the number of floats in a recalled row of inputs. It may leave out inputs that the network's Stem does not read.
	RecallWidth() int
	// Recall fills every row of a batch, and reports false if it has no step yet. Different memories recall at the same time.
	Recall(batch *Batch, rng *rand.Rand) bool
}

// Batch is rows of transitions. Each is an action, the rewards of a few steps from it on, and the inputs before and after those steps.
type Batch struct {
	// Inputs and Next have a row for each transition.
	Inputs, Next [][]float32

	distribution Distribution
	actions      []float32
	// A row's target is its return, plus its discount times the value of its Next.
	returns, discounts []float32
	steps              []int
	gamma              float32
	mostSteps          int
}

// NewBatch returns a batch with room of its own, for rows of inputs of a width. A learner makes its own batches; this is for trying a Memory.
func NewBatch(actions Distribution, rows, width int, s Settings) *Batch {
	room := [][]float32{make([]float32, rows*width), make([]float32, rows*width), make([]float32, rows*actions.Params()), make([]float32, rows), make([]float32, rows)}
	b := newBatch(room, actions, width)
	b.gamma, b.mostSteps = float32(s.Gamma), s.ReturnSteps
	return b
}

// Begin starts a row's transition with its action. Add must follow.
func (b *Batch) Begin(row int, action []float32) {
	encoded := vec.Row(b.actions, row, len(b.actions)/len(b.returns))
	clear(encoded)
	b.distribution.Encode(encoded, action)
	b.returns[row], b.discounts[row], b.steps[row] = 0, 1, 0
}

// Add extends a row's transition by a step, and reports whether the next step of its episode may be added too.
//
// A transition bootstraps from the observation after its last step, unless that step terminated or is
// a boundary. So a truncated episode bootstraps from its last observation. No return crosses an episode's end.
func (b *Batch) Add(row int, step Result) (more bool) {
	b.returns[row] += b.discounts[row] * step.Reward
	b.discounts[row] *= b.gamma
	b.steps[row]++
	if step.Terminated || step.Boundary {
		b.discounts[row] = 0
		return false
	}
	return !step.Truncated && b.steps[row] < b.mostSteps
}

// AddBonus adds a reward to each step of a row's transition.
func (b *Batch) AddBonus(row int, bonus float32) {
	for range b.steps[row] {
		b.returns[row] += bonus
		bonus *= b.gamma
	}
}

// Target returns the two terms of a row's target: the discounted sum of its rewards, and the weight of the value of its Next.
func (b *Batch) Target(row int) (rewards, discount float32) { return b.returns[row], b.discounts[row] }
