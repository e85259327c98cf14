// Package region finds a simple set of points that contains some examples and excludes others.
// The set is a box, the outside of a box, or the points where a polynomial of degree at most 2 is positive.
package region

import (
	"math"
	"slices"
)

// The limits on the size of a Region.
const (
	// MaxSides allows a range of values on each of four axes.
	MaxSides = 8
	// MaxTerms allows a bound on the distance between two points in a plane, which takes 11 terms.
	MaxTerms = 12
)

// Region is the set of points at which Margin is positive. It has either Sides or Terms.
type Region struct {
	Sides []Side `json:"sides,omitempty"`
	// Outside says that the region is all that lies outside the box of its Sides.
	Outside bool   `json:"outside,omitempty"`
	Terms   []Term `json:"terms,omitempty"`
	// Rank orders regions that overlap: the highest counts there. Fit leaves it 0.
	Rank uint8 `json:"rank,omitempty"`
}

// Side bounds a box along one axis. The box lies where Slope × x + Offset is positive.
type Side struct {
	Axis   int     `json:"axis"`
	Slope  float64 `json:"slope"`
	Offset float64 `json:"offset"`
}

// Term is a weight times two factors, each of which is the value on an axis, or One.
type Term struct {
	Weight  float64 `json:"weight"`
	Factors [2]int  `json:"factors"`
}

// One stands for the factor 1 in a Term.
const One = -1

// Margin is positive inside the region and negative outside. It is about ±1 at the examples that are nearest to the edge.
func (r *Region) Margin(point []float32) float64 {
	if len(r.Sides) == 0 {
		sum := 0.0
		for _, term := range r.Terms {
			sum += term.at(point)
		}
		return sum
	}
	least := math.Inf(1)
	for _, side := range r.Sides {
		least = min(least, side.at(point))
	}
	if r.Outside {
		return -least
	}
	return least
}

// Contains reports whether a point lies in the region.
func (r *Region) Contains(point []float32) bool { return r.Margin(point) > 0 }

func (s Side) at(point []float32) float64 { return s.Slope*float64(point[s.Axis]) + s.Offset }

func (t Term) at(point []float32) float64 {
	value := t.Weight
	for _, axis := range t.Factors {
		if axis != One {
			value *= float64(point[axis])
		}
	}
	return value
}

// Axes lists the axes on which the region depends, in order.
func (r *Region) Axes() (axes []int) {
	for _, side := range r.Sides {
		axes = append(axes, side.Axis)
	}
	for _, term := range r.Terms {
		axes = append(axes, term.Factors[:]...)
	}
	axes = slices.DeleteFunc(axes, func(axis int) bool { return axis == One })
	slices.Sort(axes)
	return slices.Compact(axes)
}

// Valid reports whether a region that comes from a file is one that Fit could give, for points with a number of axes.
func (r *Region) Valid(axes int) bool {
	isBox := len(r.Sides) > 0
	if isBox == (len(r.Terms) > 0) || len(r.Sides) > MaxSides || len(r.Terms) > MaxTerms || r.Outside && !isBox {
		return false
	}
	if slices.ContainsFunc(r.Sides, func(side Side) bool { return side.Axis < 0 }) {
		return false
	}
	return !slices.ContainsFunc(r.Axes(), func(axis int) bool { return axis < 0 || axis >= axes })
}

// size counts the numbers that were fitted. The scale of a polynomial means nothing, so one of its weights is not counted.
func (r *Region) size() int { return max(len(r.Sides), len(r.Terms)-1) }
