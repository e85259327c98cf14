package rscheck

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
)

// The verdicts on a grounding.
const (
	// Grounded means that the symbols are read as they truly are.
	Grounded = "grounded"
	// Shortcut means that they are misread, in a way that the tasks cannot tell from the truth.
	Shortcut = "shortcut"
	// Unlearned means that no admitted map explains how they are read.
	Unlearned = "unlearned"
)

// Unshown stands in Grounding.Mapping for a symbol that was never shown.
const Unshown = -1

// Grounding is the quality of a learned grounding.
type Grounding struct {
	Verdict string `json:"verdict"`
	// Atoms holds the figures of each atom that was met. The verdict is Grounded if they pass [AtomsGrounded].
	Atoms []AtomScore `json:"atoms"`
	// Accuracy is the balanced accuracy over the symbols that were shown.
	Accuracy float64 `json:"accuracy"`
	// TaskAccuracy is the same under BestAdmitted, with symbols that the tasks treat alike counted as one.
	TaskAccuracy float64 `json:"task_accuracy"`
	// Mapping holds what each true symbol is most often read as, or Unshown.
	Mapping []int `json:"mapping"`
	// BestAdmitted is the admitted map that fits best.
	BestAdmitted []int `json:"best_admitted"`
	// Admitted says that some admitted map agrees with Mapping on every symbol that was shown.
	Admitted bool `json:"admitted"`
}

// Judge grades a learned grounding. confusion[s][t] counts the frames of true
// symbol s that were read as t; a row of zeros is left out.
func (m *Maps) Judge(ctx context.Context, confusion [][]float64) (Grounding, error) {
	shares, shown, err := normalise(confusion, len(m.pinned))
	if err != nil {
		return Grounding{}, err
	}
	classShare := func(s int, c class) (sum float64) {
		for _, t := range m.model.members[c] {
			sum += shares[s][t]
		}
		return sum
	}
	best, err := m.bestMap(ctx, exhaustive, func(s int, c class) int64 {
		// Whole numbers compare exactly, and the last bits favour the truth in a tie.
		return int64(math.Round(classShare(s, c)*(1<<28)))*2*MaxSymbols + m.stays(s, c)
	})
	if err != nil {
		return Grounding{}, err
	}
	g := Grounding{BestAdmitted: m.expand(best, func(s, t int) float64 { return shares[s][t] })}
	for s, row := range shares {
		g.Accuracy += row[s]
		g.TaskAccuracy += classShare(s, best[s])
		switch most := slices.Max(row); most {
		case 0:
			g.Mapping = append(g.Mapping, Unshown)
		case row[g.BestAdmitted[s]]:
			g.Mapping = append(g.Mapping, g.BestAdmitted[s])
		default:
			g.Mapping = append(g.Mapping, slices.Index(row, most))
		}
	}
	g.Accuracy, g.TaskAccuracy = g.Accuracy/float64(shown), min(g.TaskAccuracy/float64(shown), 1)
	g.Atoms = ScoreAtoms(m.model.symbols, shares)
	switch {
	case AtomsGrounded(g.Atoms):
		g.Verdict = Grounded
	case g.TaskAccuracy >= Threshold-rounding && AtomsGrounded(m.scoreUnder(best, shares)):
		g.Verdict = Shortcut
	default:
		g.Verdict = Unlearned
	}
	g.Admitted, err = m.extends(ctx, g.Mapping)
	return g, err
}

// scoreUnder returns the figures by atom under a map to classes, in which symbols that the tasks treat alike count as one.
func (m *Maps) scoreUnder(classes []class, shares [][]float64) []AtomScore {
	image, byClass := make([]int, len(shares)), make([][]float64, len(shares))
	for s, row := range shares {
		image[s], byClass[s] = int(classes[s]), make([]float64, len(m.model.members))
		if slices.Max(row) == 0 {
			image[s] = Unshown
		}
		for t, share := range row {
			byClass[s][m.model.classOf[t]] += share
		}
	}
	return ScoreAtomsUnder(m.model.symbols, byClass, image)
}

// stays is 1 if c is the class of s itself, and otherwise 0.
func (m *Maps) stays(s int, c class) int64 {
	if c == m.model.classOf[s] {
		return 1
	}
	return 0
}

// extends reports whether some admitted map agrees with a partial one, which leaves out its Unshown entries.
func (m *Maps) extends(ctx context.Context, partial []int) (bool, error) {
	taken := make([]bool, len(partial))
	for s, t := range partial {
		if t == Unshown {
			continue
		}
		if taken[t] || m.Pair(s, t).Sign() == 0 {
			return false, nil
		}
		taken[t] = m.model.injective
	}
	found, err := m.bestMap(ctx, 0, func(s int, c class) int64 {
		if partial[s] == Unshown || m.model.classOf[partial[s]] == c {
			return 0
		}
		return forbidden
	})
	return found != nil, err
}

// normalise scales each row of a k × k confusion matrix to sum to 1, and counts the rows that are not all zero.
func normalise(confusion [][]float64, k int) (shares [][]float64, shown int, err error) {
	if len(confusion) != k || slices.ContainsFunc(confusion, func(row []float64) bool { return len(row) != k }) {
		return nil, 0, fmt.Errorf("the confusion matrix must be %d by %d, like the alphabet", k, k)
	}
	for s, row := range confusion {
		sum := 0.0
		for _, n := range row {
			if sum += n; !(n >= 0) || math.IsInf(sum, 0) {
				return nil, 0, fmt.Errorf("row %d of the confusion matrix holds %v, which is no count", s, n)
			}
		}
		shares = append(shares, make([]float64, k))
		if sum > 0 {
			shown++
			for t, n := range row {
				shares[s][t] = n / sum
			}
		}
	}
	if shown == 0 {
		return nil, 0, errors.New("the confusion matrix is all zeros: no symbol was shown")
	}
	return shares, shown, nil
}
