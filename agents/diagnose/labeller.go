package diagnose

import (
	"cmp"
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/nrm/nrm/internal/vec"
	"github.com/nrm/nrm/rscheck"
)

// activeLabeller works out which admitted map a grounder has learned, from as few labels as it can.
// A class is the frames that the grounder reads as one symbol, whatever they truly show.
type activeLabeller struct {
	maps   *rscheck.Maps
	shares [][]float64
	// symbols lists those that the world can show.
	symbols []int
	// unasked holds each class's clear frames that are yet to be asked about, the clearest first.
	unasked [][]int
	inUse   []bool
	// answers holds the labels of each class's frames.
	answers [][]int
}

const (
	// clearReading is the probability from which a frame stands for its class. Among symbols that the
	// tasks treat alike, nothing keeps a grounder from wavering, and it takes clearAmongAlike.
	clearReading, clearAmongAlike = 0.6, 0.9
	// purityChecks is the number of frames labelled in a class that the tasks would let hold two symbols.
	purityChecks = 3
)

func newActiveLabeller(maps *rscheck.Maps, symbols []int, readings [][]float64) *activeLabeller {
	shares := maps.Shares()
	k := len(shares)
	l := &activeLabeller{maps: maps, shares: shares, symbols: symbols, unasked: make([][]int, k), inUse: make([]bool, k), answers: make([][]int, k)}
	bar := slices.Repeat([]float64{clearAmongAlike}, k)
	for _, alike := range maps.Alike() {
		if len(alike) == 1 {
			bar[alike[0]] = clearReading
		}
	}
	readings = poolWavering(maps, readings)
	for frame, probabilities := range readings {
		if class := vec.Argmax(probabilities); probabilities[class] >= bar[class] {
			l.unasked[class], l.inUse[class] = append(l.unasked[class], frame), true
		}
	}
	for class, frames := range l.unasked {
		slices.SortStableFunc(frames, func(a, b int) int { return cmp.Compare(readings[b][class], readings[a][class]) })
	}
	return l
}

// poolWavering returns readings in which an output that is never clear gives its probability to the commonest of those that
// the tasks treat alike. The frames on which a grounder wavers between such outputs then form a class, and can be asked about.
func poolWavering(maps *rscheck.Maps, readings [][]float64) [][]float64 {
	if len(readings) == 0 {
		return nil
	}
	pooled := make([][]float64, len(readings))
	totals, highest := make([]float64, len(readings[0])), make([]float64, len(readings[0]))
	for frame, probabilities := range readings {
		pooled[frame] = slices.Clone(probabilities)
		for output, p := range probabilities {
			totals[output] += p
			highest[output] = max(highest[output], p)
		}
	}
	for _, alike := range maps.Alike() {
		commonest := slices.MaxFunc(alike, func(a, b int) int { return cmp.Compare(totals[a], totals[b]) })
		for _, output := range alike {
			if output == commonest || highest[output] >= clearAmongAlike {
				continue
			}
			for _, probabilities := range pooled {
				probabilities[commonest] += probabilities[output]
				probabilities[output] = 0
			}
		}
	}
	return pooled
}

// admits reports whether some admitted map agrees with the given readings.
func (l *activeLabeller) admits(ctx context.Context, readings ...rscheck.Reading) (bool, error) {
	confusion := vec.Matrix(len(l.shares), len(l.shares))
	for _, r := range readings {
		if l.shares[r.Symbol][r.As] == 0 {
			return false, nil
		}
		clear(confusion[r.Symbol]) // Of a symbol found in two classes, one will do here.
		confusion[r.Symbol][r.As] = 1
	}
	grounding, err := l.maps.Judge(ctx, confusion)
	return grounding.Admitted, err
}

// known lists what the labels so far have shown.
func (l *activeLabeller) known() (readings []rscheck.Reading) {
	for class, symbols := range l.answers {
		for _, symbol := range symbols {
			readings = append(readings, rscheck.Reading{Symbol: symbol, As: class})
		}
	}
	return readings
}

// candidates returns, for each symbol, the classes in use that it was found in or, with no label, could be in.
func (l *activeLabeller) candidates(ctx context.Context) ([][]int, error) {
	candidates, known := make([][]int, len(l.shares)), l.known()
	for _, r := range known {
		if !slices.Contains(candidates[r.Symbol], r.As) {
			candidates[r.Symbol] = append(candidates[r.Symbol], r.As)
		}
	}
	for _, symbol := range l.symbols {
		if candidates[symbol] != nil {
			continue
		}
		for class, inUse := range l.inUse {
			if !inUse {
				continue
			}
			if ok, err := l.admits(ctx, append(known, rscheck.Reading{Symbol: symbol, As: class})...); err != nil {
				return nil, err
			} else if ok {
				candidates[symbol] = append(candidates[symbol], class)
			}
		}
	}
	return candidates, nil
}

func (l *activeLabeller) labelled(symbol int) bool {
	return slices.ContainsFunc(l.answers, func(symbols []int) bool { return slices.Contains(symbols, symbol) })
}

// next returns the class to ask about, or -1 if no label would tell anything. Among the classes that
// a symbol in doubt could be in, it takes the least asked, and then the one whose truth is most uncertain.
func (l *activeLabeller) next(ctx context.Context) (best int, err error) {
	candidates, err := l.candidates(ctx)
	if err != nil {
		return 0, err
	}
	best, most := -1, 0.0
	for class, answers := range l.answers {
		truths := make([]float64, len(candidates))
		for symbol, classes := range candidates {
			if len(classes) > 1 && !l.labelled(symbol) && slices.Contains(classes, class) {
				truths[symbol] = l.shares[symbol][class]
			}
		}
		if total := floats.Sum(truths); total > 0 && len(answers) < purityChecks && len(l.unasked[class]) > 0 {
			floats.Scale(1/total, truths)
			entropy := stat.Entropy(truths)
			if best < 0 || cmp.Or(cmp.Compare(len(answers), len(l.answers[best])), cmp.Compare(most, entropy)) < 0 {
				best, most = class, entropy
			}
		}
	}
	if best >= 0 {
		return best, nil
	}
	return l.unchecked(ctx, candidates)
}

// unchecked returns a class whose few labels agree, though the tasks would let it hold another symbol too; or -1.
// It passes over a class that is already known to hold two.
func (l *activeLabeller) unchecked(ctx context.Context, candidates [][]int) (int, error) {
	held := make([]int, len(l.answers))
	for _, classes := range candidates {
		if len(classes) == 1 {
			held[classes[0]]++
		}
	}
	for asked := 1; asked < purityChecks; asked++ {
		for class, answers := range l.answers {
			if held[class] > 1 || len(answers) != asked || len(l.unasked[class]) == 0 || slices.Min(answers) != slices.Max(answers) {
				continue
			}
			for _, other := range l.symbols {
				if other == answers[0] {
					continue
				}
				if ok, err := l.admits(ctx, rscheck.Reading{Symbol: answers[0], As: class}, rscheck.Reading{Symbol: other, As: class}); ok || err != nil {
					return class, err
				}
			}
		}
	}
	return -1, nil
}
