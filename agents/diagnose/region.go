package diagnose

import (
	"math"
	"slices"

	"github.com/nrm/nrm/internal/vec"
)

// example is a frame on which an atom is known to hold, or known not to.
type example struct {
	point   []float64
	holds   bool
	episode int
}

// region guesses where an atom holds: wherever the nearest example holds it, along the fewest floats that tell the examples apart.
// Rewards show only the edge by which a region is entered, and only in some states. The floats that are left out carry it to the rest.
type region struct {
	axes     []int
	examples []example
	// coordinates has a row for each example, of its values along the axes.
	coordinates []float64
}

const (
	// A further axis must leave at most axisGain of the error, and remove at least leastAxisGain, which is about its noise.
	axisGain, leastAxisGain = 0.7, 0.005
	// Past mostAxes, the examples are too far apart for the nearest to mean much.
	mostAxes = 5
)

// chooseAxes returns the floats along which some examples are best told apart.
func chooseAxes(examples, labelled []example) []int {
	floats := len(examples[0].point)
	var best []int
	bestError := math.Inf(1)
	for len(best) < min(mostAxes, floats) {
		var candidates [][]int
		for i := range floats {
			// Two floats may together decide what neither says anything of, so every pair is tried.
			for j := 0; len(best) == 1 && j < i; j++ {
				candidates = append(candidates, []int{j, i})
			}
			if len(best) != 1 && !slices.Contains(best, i) {
				candidates = append(candidates, append(slices.Clone(best), i))
			}
		}
		errors := make([]float64, len(candidates))
		for i, axes := range candidates {
			errors[i] = newRegion(axes, examples).error(labelled)
		}
		least := slices.Min(errors)
		if least > axisGain*bestError || least > bestError-leastAxisGain {
			break
		}
		best, bestError = candidates[slices.Index(errors, least)], least
	}
	return best
}

func newRegion(axes []int, examples []example) *region {
	r := &region{axes: axes, examples: examples}
	for _, e := range examples {
		for _, axis := range axes {
			r.coordinates = append(r.coordinates, e.point[axis])
		}
	}
	return r
}

// noEpisode is the episode of a point that comes from none.
const noEpisode = -1

// holds reports whether the nearest example to a point holds the atom. It passes over those of the point's own episode, which are too like it.
func (r *region) holds(point []float64, episode int) bool {
	own := make([]float64, 0, mostAxes)
	for _, axis := range r.axes {
		own = append(own, point[axis])
	}
	holds, least := false, math.Inf(1)
	for i := range r.examples {
		distance := 0.0
		for j, x := range vec.Row(r.coordinates, i, len(own)) {
			distance += (x - own[j]) * (x - own[j])
		}
		if distance < least && (episode == noEpisode || r.examples[i].episode != episode) {
			holds, least = r.examples[i].holds, distance
		}
	}
	return holds
}

// error returns the balanced share of its examples that the others get wrong, plus labelledMistake for each label that it gets wrong.
func (r *region) error(labelled []example) (total float64) {
	var missed, imagined vec.Mean
	for _, e := range r.examples {
		holds := r.holds(e.point, e.episode)
		if e.holds {
			missed.Count(!holds)
		} else {
			imagined.Count(holds)
		}
	}
	for _, e := range labelled {
		if r.holds(e.point, noEpisode) != e.holds {
			total += labelledMistake
		}
	}
	return total + (missed.Value()+imagined.Value())/2
}

// labelledMistake is about the error of a good region, so that one label on its very edge does not rule it out, and a few do.
const labelledMistake = 0.03
