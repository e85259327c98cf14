package aids

import "math/rand/v2"

// Visits counts the times that an episode has been in each State.
type Visits map[State]int

// cyclingVisits is the first count that a walk which merely passes a place twice does not reach.
const cyclingVisits = 3

// Temperature counts a visit, and returns the temperature to act at. A sharp policy can be caught in a cycle, and is then not sharpened.
func (v Visits) Temperature(here State, sharp float64) float64 {
	v[here]++
	if v[here] >= cyclingVisits {
		return max(sharp, 1)
	}
	return sharp
}

// Stall notices a sharp policy that is stuck where no frame comes twice, as when it stands before an obstacle.
type Stall struct {
	stage, steps int
	draws        uint64
}

const (
	// A policy has stalled when its stage has not changed for a share stalledShare of the horizon.
	stalledShare = 0.25
	// StalledTemperature is what it then acts at.
	StalledTemperature = 1.5
	// It keeps the same random draws for heldDraws steps at a time, since fresh ones would cancel out.
	heldDraws = 16
)

// Step counts a step in a stage. It returns what to draw the action with if the policy has stalled, and otherwise nil.
func (s *Stall) Step(stage, horizon int, rng *rand.Rand) *rand.Rand {
	if s.steps++; stage != s.stage {
		s.stage, s.steps = stage, 0
	}
	stalled := s.steps - int(stalledShare*float64(horizon))
	if stalled < 0 {
		return nil
	} else if stalled%heldDraws == 0 {
		s.draws = rng.Uint64()
	}
	return rand.New(rand.NewPCG(s.draws, 0))
}
