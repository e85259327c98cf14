package region

import "slices"

// Examples holds points that a region must contain, and points that it must exclude.
// Each list should be in random order, but for any points that are known to be near the edge, which should come first.
type Examples struct{ Inside, Outside [][]float32 }

const (
	// A region needs evidenceEach examples of each kind for every number that is fitted. With fewer, chance often gives a fit.
	evidenceEach = 8
	// A polynomial's fit is not exact, so it may make one mistake for each mistakeSpacing examples inside.
	// A mistake may also be the only evidence of a further condition, so it costs as much as mistakeCost more numbers.
	mistakeSpacing, mistakeCost = 50, 4
	// A search starts with the first workingExamples of each kind. It then takes up to as many that it got wrong, at most mostSearches times.
	workingExamples, mostSearches = 600, 4
)

// Fit returns the simplest region that it finds to agree with the examples, or nil if there is none or the examples are too few.
func Fit(all Examples) *Region {
	tolerance := len(all.Inside) / mistakeSpacing
	largest := min(len(all.Inside), len(all.Outside)) / evidenceEach
	if largest == 0 {
		return nil
	}
	var best *Region
	working := all.first(workingExamples)
	for range mostSearches {
		found := search(working, largest, tolerance)
		if found == nil {
			break
		}
		wrong := all.mistakes(found)
		if wrong.count() <= tolerance {
			best = found
		}
		if wrong.count() == working.mistakes(found).count() {
			break
		}
		wrong = wrong.first(workingExamples)
		working = Examples{slices.Concat(working.Inside, wrong.Inside), slices.Concat(working.Outside, wrong.Outside)}
	}
	return best
}

// search returns the region with the least cost, among those of each shape that have at most a size and a number of mistakes.
func search(e Examples, largest, tolerance int) (best *Region) {
	cost := func(r *Region) int { return r.size() + mistakeCost*e.mistakes(r).count() }
	consider := func(r *Region) {
		if r == nil || r.size() > largest || e.mistakes(r).count() > tolerance {
			return
		}
		if best == nil || cost(r) < cost(best) {
			best = r
		}
	}
	consider(fitBox(e))
	consider(fitOutsideOfBox(e))
	// Each shape takes longer to fit than the one before, so it is tried only if it is likely to give a simpler region.
	for _, shape := range polynomialShapes(len(e.Inside[0])) {
		if shape.usualSize <= largest && (best == nil || shape.usualSize < cost(best)) {
			consider(fitPolynomial(e, shape.terms, tolerance))
		}
	}
	return best
}

func (e Examples) count() int { return len(e.Inside) + len(e.Outside) }

// first returns up to a number of examples of each kind.
func (e Examples) first(n int) Examples {
	return Examples{e.Inside[:min(n, len(e.Inside))], e.Outside[:min(n, len(e.Outside))]}
}

// mistakes returns the examples that are on the wrong side of a region's edge.
func (e Examples) mistakes(r *Region) (wrong Examples) {
	for _, point := range e.Inside {
		if !r.Contains(point) {
			wrong.Inside = append(wrong.Inside, point)
		}
	}
	for _, point := range e.Outside {
		if r.Contains(point) {
			wrong.Outside = append(wrong.Outside, point)
		}
	}
	return wrong
}
