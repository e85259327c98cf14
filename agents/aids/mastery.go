package aids

import (
	"math"
)

// Mastery rises from 0 to 1 as nearly all training episodes come to succeed, as far as the rewards tell.
type Mastery float64

const (
	// masteryRate moves it a tenth of the way each round, since the first episodes to end are no fair sample.
	masteryRate = 0.1
	// masteryPower keeps it under a half until five episodes in six succeed.
	masteryPower = 4
	// At full mastery failing costs masteredFailureWeight times its reward, and the policy learns at masteredRate
	// of its learning rate. With less of either, policies in wilds went on risking the lava to save a step.
	masteredFailureWeight = 2
	masteredRate          = 0.25
	// A subgoal's failure costs subgoalFailureWeight. With more, policies in flatworld stood still where the way round was long.
	subgoalFailureWeight = 1
	// Some sampled tasks are impossible, so those are never mastered. Their rate also falls as 1/steps, from sampledSteps on.
	sampledSteps = 500_000
)

// Update takes in the share of recent episodes that succeeded.
func (m *Mastery) Update(success float64) {
	*m += Mastery(masteryRate * (math.Pow(success, masteryPower) - float64(*m)))
}

// FailureWeight returns what the policy is charged for failing, as a multiple of the reward, given the first such weight
// and whether it learns one subgoal at a time. At full cost a new policy learns to touch nothing before it learns what to touch.
func (m Mastery) FailureWeight(first float64, subgoals bool) float64 {
	last := float64(masteredFailureWeight)
	if subgoals {
		last = subgoalFailureWeight
	}
	return first + (last-first)*float64(m)
}

// RateScale returns the share of its learning rate at which the policy learns.
func (m Mastery) RateScale() float64 { return 1 + (masteredRate-1)*float64(m) }

// Gamma returns the discount, given the first one and the mean length of an episode. It falls to one that looks
// half an episode ahead, if that is lower, so that a wasted step costs a policy which no longer fails enough to be unlearned.
func (m Mastery) Gamma(first, length float64) float64 {
	const least = 0.75
	return first + float64(m)*min(max(1-2/length, least)-first, 0)
}

// SampledRateScale is a further share for training on sampled tasks, after a number of steps.
func SampledRateScale(steps int) float64 { return 1 / max(float64(steps)/sampledSteps, 1) }

// GrounderDecaySteps is the number of steps from which a grounder on raw pixels anneals its learning rate.
const GrounderDecaySteps = 150
