package aids

import (
	"math"
	"math/rand/v2"
)

// Cut truncates an episode that has gained nothing for a while. A policy
// that is lost for a thousand steps would hardly ever train on the first ten.
type Cut struct {
	// Patience is the number of steps without a gain after which the episode is cut, and Idle the number so far.
	Patience int `json:"patience"`
	Idle     int `json:"idle"`
}

const (
	// leastPatience is the horizon of the paper's world. One episode in patienceOdds waits at least twice as long, and so on.
	leastPatience, patienceOdds = 50, 3
	// noticeableGain is the least reward, as a share of a full one, that renews the patience.
	noticeableGain = 0.01
)

// NewCut returns one whose patience is short on most episodes, and of any length on some.
func NewCut(rng *rand.Rand) Cut {
	patience := leastPatience
	for rng.IntN(patienceOdds) == 0 && patience < math.MaxInt32/2 {
		patience *= 2
	}
	return Cut{Patience: patience}
}

// Step takes in a step's reward, as a share of a full one, and reports whether to cut. The zero Cut never does.
func (c *Cut) Step(reward float64) bool {
	c.Idle++
	if reward > noticeableGain {
		c.Idle = 0
	}
	return c.Patience > 0 && c.Idle >= c.Patience
}
