package region

import (
	"math"
	"slices"
)

// fitBox returns a box with few sides that contains all the examples inside, and none of the others. It returns nil if it finds none.
// It is the set covering machine of Marchand and Shawe-Taylor (2002): each new side is the one that excludes most of the examples that are left.
func fitBox(e Examples) *Region {
	candidates := boundingSides(e.Inside)
	// Of two sides that exclude as many of the examples that are left, the one that excludes more of all the examples has more evidence.
	overall := make([]int, len(candidates))
	for i, side := range candidates {
		overall[i] = side.countExcluded(e.Outside)
	}
	var sides []Side
	for left := e.Outside; len(left) > 0; left = within(left, sides[len(sides)-1:]) {
		best, most := 0, 0
		for i, side := range candidates {
			count := side.countExcluded(left)
			if count > most || count == most && overall[i] > overall[best] {
				best, most = i, count
			}
		}
		// An early side may prove needless, so twice as many are tried as are kept.
		if most == 0 || len(sides) == 2*MaxSides {
			return nil
		}
		sides = append(sides, candidates[best])
	}
	for i := 0; i < len(sides); {
		others := slices.Delete(slices.Clone(sides), i, i+1)
		admitted := within(e.Outside, others)
		if len(admitted) == 0 {
			sides = others
			continue
		}
		sides[i] = sides[i].halfwayTo(admitted)
		i++
	}
	if len(sides) == 0 || len(sides) > MaxSides {
		return nil
	}
	return &Region{Sides: sides}
}

// fitOutsideOfBox is fitBox for a region that is all but a box, as when an atom holds beyond any of several limits.
func fitOutsideOfBox(e Examples) *Region {
	r := fitBox(Examples{Inside: e.Outside, Outside: e.Inside})
	if r != nil {
		r.Outside = true
	}
	return r
}

// boundingSides returns the sides of the smallest box round some points, each with a slope of ±1.
func boundingSides(points [][]float32) (sides []Side) {
	for axis := range points[0] {
		low, high := points[0][axis], points[0][axis]
		for _, point := range points {
			low, high = min(low, point[axis]), max(high, point[axis])
		}
		sides = append(sides, Side{axis, 1, -float64(low)}, Side{axis, -1, float64(high)})
	}
	return sides
}

func (s Side) excludes(point []float32) bool { return s.at(point) < 0 }

func (s Side) countExcluded(points [][]float32) (count int) {
	for _, point := range points {
		if s.excludes(point) {
			count++
		}
	}
	return count
}

// within returns the points that none of some sides excludes.
func within(points [][]float32, sides []Side) (kept [][]float32) {
	for _, point := range points {
		if !slices.ContainsFunc(sides, func(side Side) bool { return side.excludes(point) }) {
			kept = append(kept, point)
		}
	}
	return kept
}

// leastGap keeps a side's slope within what float32 arithmetic can apply to a standardised float.
const leastGap = 1e-4

// halfwayTo moves a bounding side halfway to the nearest of some points that it excludes, and scales it to be −1 there.
func (s Side) halfwayTo(points [][]float32) Side {
	gap := math.Inf(1)
	for _, point := range points {
		if s.excludes(point) {
			gap = min(gap, -s.at(point))
		}
	}
	scale := 2 / max(gap, leastGap)
	return Side{s.Axis, scale * s.Slope, scale * (s.Offset + gap/2)}
}
