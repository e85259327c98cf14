package aids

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
