// Package seeds derives every generator of a run from its seed, so that no generator needs saving.
package seeds

import (
	"math/rand/v2"

	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/envs/grid"
	"github.com/nrm/nrm/internal/splitmix"
)

// Stream names a use of randomness. Each draws from the run's seed apart from the others.
type Stream uint64

// The streams. Stored runs resume on these numbers, so add only at the end.
const (
	PolicyWeights Stream = iota + 1
	GrounderWeights
	Encoder
	Episodes
	Learner
	Grounding
	Evaluation
	Probes
	LossWeights
	Noise
	Labels
	Hypotheses
	Risk
	Pool
	Induction
	RandomPlay
	Tasks
	Novelty
	Survey
	Data
	Review
	Motion
	Regions
)

// Rand returns the index-th generator of the stream.
func (s Stream) Rand(seed, index uint64) *rand.Rand {
	return rand.New(rand.NewPCG(splitmix.Mix(splitmix.Mix(seed)+uint64(s)), splitmix.Mix(index)))
}

// EvaluationBit is set in an episode's seed in evaluation and clear in training, so no layout and no image of a data set serves both.
const EvaluationBit = envs.HeldOut

// ForTraining draws the seed of a training episode.
func ForTraining(rng *rand.Rand) uint64 {
	seed := rng.Uint64() &^ EvaluationBit
	if seed&grid.ValidationMask == grid.Validation {
		seed &^= grid.ValidationMask
	}
	return seed
}

// ForValidation draws the seed of an episode that decides whether training stops. Neither training nor an evaluation plays it.
func ForValidation(rng *rand.Rand) uint64 { return rng.Uint64()&^grid.ValidationMask | grid.Validation }

// ForEvaluation draws the seed of an episode that training never plays.
func ForEvaluation(rng *rand.Rand) uint64 { return rng.Uint64() | EvaluationBit }
