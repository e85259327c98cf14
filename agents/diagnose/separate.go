package diagnose

import (
	"context"
	"errors"
	"io"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/nrm/nrm/internal/nearest"
	"github.com/nrm/nrm/internal/vec"
	"github.com/nrm/nrm/rscheck"
)

// alikeOf returns, for each symbol, those that the tasks treat as they treat it, itself included.
func alikeOf(admitted *rscheck.Maps) [][]int {
	groups := admitted.Alike()
	alike := make([][]int, len(slices.Concat(groups...)))
	for _, group := range groups {
		for _, symbol := range group {
			alike[symbol] = group
		}
	}
	return alike
}

// withAlike adds to each symbol's outputs those that the tasks treat alike, since nothing keeps a grounder from wavering between them.
func withAlike(admitted *rscheck.Maps, outputs [][]int) [][]int {
	alike, widened := alikeOf(admitted), make([][]int, len(outputs))
	for symbol, own := range outputs {
		for _, output := range own {
			widened[symbol] = append(widened[symbol], alike[output]...)
		}
		slices.Sort(widened[symbol])
		widened[symbol] = slices.Compact(widened[symbol])
	}
	return widened
}

// inseparable returns the groups of symbols that a new grounder could still confuse, though it fitted the rewards and
// knew which outputs the old one reads each symbol as. Only labelled frames of each symbol can part such a group.
func inseparable(ctx context.Context, admitted *rscheck.Maps, outputs [][]int) (groups [][]int, err error) {
	alike := alikeOf(admitted)
	share := func(s, t int) bool {
		return slices.ContainsFunc(outputs[s], func(output int) bool { return slices.Contains(outputs[t], output) })
	}
	// The admitted map that fits this confusion best keeps each symbol among those that share its outputs, if any map does.
	confusion := vec.Matrix(len(outputs), len(outputs))
	for s := range outputs {
		for t := range outputs {
			if share(s, t) {
				confusion[s][t] = 1 / float64(len(alike[t]))
			}
		}
	}
	canMove := func(s, t int) (bool, error) {
		moved := slices.Clone(confusion)
		moved[s] = make([]float64, len(outputs))
		moved[s][t] = 1
		judged, err := admitted.Judge(ctx, moved)
		for symbol, as := range judged.BestAdmitted {
			if outputs[symbol] != nil && moved[symbol][as] == 0 {
				return false, err
			}
		}
		return true, err
	}
	groupOf := make([]int, len(outputs))
	for s := range groupOf {
		groupOf[s] = s
	}
	for s := range outputs {
		for t := range outputs {
			if groupOf[s] == groupOf[t] || !share(s, t) {
				continue
			}
			moves, err := canMove(s, t)
			if err != nil {
				return nil, err
			}
			if moves {
				replace(groupOf, groupOf[t], groupOf[s])
			}
		}
	}
	groups = make([][]int, len(outputs))
	for s, group := range groupOf {
		groups[group] = append(groups[group], s)
	}
	return slices.DeleteFunc(groups, func(group []int) bool { return len(group) < 2 }), nil
}

func replace(values []int, from, to int) {
	for i, value := range values {
		if value == from {
			values[i] = to
		}
	}
}

// searchedFrames bounds the frames whose distances from each other separate works out.
const searchedFrames = 1000

// separate has frames labelled for each group of inseparable symbols in turn, among the frames that are read as the group's outputs.
// It asks about the frame that stands for most others. A group is settled once each of its symbols has been found, and the
// last few labels were those of the nearest labelled frame. It returns the symbols of the groups that are not.
func (r *repairer) separate(ctx context.Context, outputs [][]int, readings [][]float64) (unsure []int, err error) {
	groups, err := inseparable(ctx, r.Maps, outputs)
	if len(groups) == 0 {
		return nil, err
	}
	labels := r.labels()
	frames := slices.Sorted(maps.Keys(labels))
	for frame := 0; frame < r.Pool.Count; frame += r.Pool.Count/searchedFrames + 1 {
		if _, asked := r.answers[frame]; !asked {
			frames = append(frames, frame)
		}
	}
	points := make([][]float64, len(frames))
	for i, frame := range frames {
		points[i] = nearest.Sketch(r.Model.Spec, r.frame(frame))
	}
	nearest.Standardise(points)

	var covers []*cover
	for _, group := range groups {
		c := &cover{missing: slices.Clone(group), symbols: group}
		for i, frame := range frames {
			read := vec.Argmax(readings[frame])
			if slices.ContainsFunc(group, func(symbol int) bool { return slices.Contains(outputs[symbol], read) }) {
				c.add(frame, points[i])
			}
		}
		for i, frame := range c.frames {
			if symbol, known := labels[frame]; known {
				c.answer(i, symbol)
			}
		}
		covers = append(covers, c)
	}
	for open := slices.Clone(covers); r.left() > 0 && len(open) > 0; {
		c := open[0]
		open = open[1:]
		i := c.next()
		if i < 0 {
			continue
		}
		symbol, err := r.ask(c.frames[i])
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		c.answer(i, symbol)
		open = append(open, c)
	}
	for _, c := range covers {
		if len(c.missing) > 0 || c.next() >= 0 {
			unsure = append(unsure, c.symbols...)
		}
	}
	return unsure, nil
}

// cover follows how near each of a group's frames is to a labelled one.
type cover struct {
	// missing lists those of the group's symbols that no label has shown.
	symbols, missing []int
	frames           []int
	points           [][]float64
	// distances[i][j] is that between two frames, for j < i.
	distances [][]float64
	asked     []bool
	// gaps holds each frame's distance to the nearest labelled frame, and guesses that frame's symbol.
	gaps    []float64
	guesses []int
	// agreed counts the latest labels in a row that were as guessed.
	agreed int
}

func (c *cover) add(frame int, point []float64) {
	row := make([]float64, len(c.points))
	for j, other := range c.points {
		row[j] = floats.Distance(point, other, 2)
	}
	c.frames = append(c.frames, frame)
	c.points = append(c.points, point)
	c.distances = append(c.distances, row)
	c.asked = append(c.asked, false)
	c.gaps = append(c.gaps, math.Inf(1))
	c.guesses = append(c.guesses, -1)
}

func (c *cover) distance(i, j int) float64 {
	if i == j {
		return 0
	}
	return c.distances[max(i, j)][min(i, j)]
}

// answer takes the label of frame i, or a negative symbol if none was given.
func (c *cover) answer(i, symbol int) {
	c.asked[i] = true
	if symbol < 0 {
		return
	}
	c.agreed++
	if c.guesses[i] != symbol {
		c.agreed = 0
	}
	c.missing = slices.DeleteFunc(c.missing, func(s int) bool { return s == symbol })
	for j, gap := range c.gaps {
		if c.distance(i, j) < gap {
			c.gaps[j], c.guesses[j] = c.distance(i, j), symbol
		}
	}
}

// next returns the frame whose label would most lower the sum of the gaps, which is the greedy step of facility location.
// It returns -1 if the group is settled, or no frame is left that differs from the labelled ones.
func (c *cover) next() int {
	if len(c.missing) == 0 && c.agreed >= purityChecks {
		return -1
	}
	best, least := -1, math.Inf(1)
	for i := range c.frames {
		if c.asked[i] || c.gaps[i] == 0 {
			continue
		}
		sum := 0.0
		for j, gap := range c.gaps {
			sum += min(gap, c.distance(i, j))
		}
		if sum < least {
			best, least = i, sum
		}
	}
	return best
}
