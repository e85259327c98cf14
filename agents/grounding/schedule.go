package grounding

import "math"

// pace holds the constants that differ between play, which has no end and brings new episodes, and a Dataset, which is fixed.
type pace struct {
	// The learning rate rises over the first warmUp steps of a trial.
	warmUp int
	// The averaged weights span averagedShare of a trial's steps. They are updated every averageEvery steps, or once a round if that is 0.
	averagedShare float64
	averageEvery  int
	// A trial is stuck if no measure of its fit has fallen below stuckShare of what it was at the last review.
	stuckShare float64
}

var (
	// playPace was tuned on the built-in worlds.
	playPace = pace{averagedShare: 0.15, stuckShare: 0.75}
	// datasetPace was tuned on the last 10,000 of MNIST's training images, as were the constants of a Dataset below.
	datasetPace = pace{warmUp: 16, averagedShare: 0.25, averageEvery: 4, stuckShare: 0.9}
)

const (
	// On play, annealing lowers the learning rate as 1/√steps from decaySteps on.
	// A grounder that must first find the agent in whole pictures keeps its rate for attentionDecaySteps.
	decaySteps, attentionDecaySteps = 150, 1000
	// With no Budget, a grounder learns from each frame of a Dataset passes times, and from between leastFrames and mostFrames in all.
	passes, leastFrames, mostFrames = 40, 60_000, 3_000_000
	// Little is learned by heart in the first plainPasses over a Dataset, and speed counts most.
	// They have no jitter, and rarelyAtFirst takes the place of RarelyBelow.
	plainPasses, rarelyAtFirst = 2, 0.3
)

// rate returns the learning rate of a grounder's next step.
func (t *Trainer) rate(m *member) float64 {
	if !t.Annealing {
		return t.LearningRate
	}
	share := 1.0
	if m.trialSteps() < t.pace.warmUp {
		share = float64(m.trialSteps()+1) / float64(t.pace.warmUp)
	}
	switch {
	case t.dataset == nil:
		share *= math.Sqrt(float64(t.decaySteps) / float64(max(m.adam.Steps, t.decaySteps)))
	case !m.searching():
		end := t.end()
		share *= float64(end-t.progress.Frames) / float64(end-t.progress.SearchEnd)
	}
	return share * t.LearningRate
}

// end returns the count of frames at which the present grounder's training on a Dataset ends. With no Budget, its trials are not counted.
func (t *Trainer) end() int {
	if t.Budget > 0 {
		return t.Budget * (t.progress.Member + 1) / len(t.members)
	}
	return t.progress.SearchEnd + min(max(passes*t.dataset.frames, leastFrames), mostFrames)
}

// inPlainPasses reports whether the present trial is in its first passes over a Dataset.
func (t *Trainer) inPlainPasses() bool {
	return t.dataset != nil && t.progress.Frames-t.progress.TrialStart < plainPasses*t.dataset.frames
}
