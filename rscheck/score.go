package rscheck

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/nrm/nrm/automaton"
)

const (
	// Floor is the least recall and precision that any one atom may have in a verdict of Grounded or Shortcut.
	Floor = 0.9
	// Threshold is the least mean of those figures.
	Threshold = 0.95
	// rounding keeps 19 of 20 from falling below the threshold.
	rounding = 1e-12
)

// AtomScore says how well one atom is read, on frames that show each atom, and the empty symbol, equally often.
type AtomScore struct {
	Name string `json:"name"`
	// Recall is the share of the frames where the atom holds that are read with it.
	Recall float64 `json:"recall"`
	// Precision is the share of the frames read with the atom where it holds. It is 0 if no frame is.
	Precision float64 `json:"precision"`
}

// BelowFloor reports whether the atom is read too badly for a verdict of Grounded, however well the others are.
func (a AtomScore) BelowFloor() bool { return min(a.Recall, a.Precision) < Floor-rounding }

// AtomsGrounded is the test of a verdict: no figure is below the Floor, and their mean reaches the Threshold.
// An empty list fails, since nothing was tested.
func AtomsGrounded(atoms []AtomScore) bool {
	if len(atoms) == 0 || slices.ContainsFunc(atoms, AtomScore.BelowFloor) {
		return false
	}
	sum := 0.0
	for _, atom := range atoms {
		sum += atom.Recall + atom.Precision
	}
	return sum/float64(2*len(atoms)) >= Threshold-rounding
}

// ScoreAtoms returns the figures of each atom that was met. confusion[s][t] counts the frames of true symbol s
// that were read as t. How many frames each symbol has does not matter, and a row of zeros is left out.
func ScoreAtoms(symbols []string, confusion [][]float64) []AtomScore {
	identity := make([]int, len(symbols))
	for s := range identity {
		identity[s] = s
	}
	return ScoreAtomsUnder(symbols, confusion, identity)
}

// ScoreAtomsUnder is ScoreAtoms for a grounder that is meant to read each symbol s as the column image[s], or as
// none if that is Unshown. A frame is read with an atom if its column is the image of a symbol that holds the atom.
func ScoreAtomsUnder(symbols []string, confusion [][]float64, image []int) []AtomScore {
	holders := map[string][]int{}
	for s, symbol := range symbols {
		for _, atom := range atomsOrEmpty(symbol) {
			holders[atom] = append(holders[atom], s)
		}
	}
	balanced := balance(symbols, confusion)
	scores := []AtomScore{}
	for _, atom := range automaton.AtomsOf(symbols) {
		var columns []int
		for _, s := range holders[atom] {
			if image[s] != Unshown && !slices.Contains(columns, image[s]) {
				columns = append(columns, image[s])
			}
		}
		var held, found, read, readRightly float64
		for s, row := range balanced {
			readWith := 0.0
			for _, column := range columns {
				readWith += row[column]
			}
			read += readWith
			if readWith > 0 && slices.Contains(columns, image[s]) {
				readRightly += readWith
			}
			if slices.Contains(holders[atom], s) {
				held += floats.Sum(row)
				found += readWith
			}
		}
		if held == 0 {
			continue
		}
		score := AtomScore{Name: atom, Recall: min(found/held, 1)}
		if read > 0 {
			score.Precision = readRightly / read
		}
		scores = append(scores, score)
	}
	return scores
}

// balance scales the rows of a confusion matrix as if equally many frames had been drawn for each atom and for the
// empty symbol, each from the symbols that hold it and were shown.
func balance(symbols []string, confusion [][]float64) [][]float64 {
	shownWith := map[string]float64{}
	for s, row := range confusion {
		if floats.Sum(row) == 0 {
			continue
		}
		for _, atom := range atomsOrEmpty(symbols[s]) {
			shownWith[atom]++
		}
	}
	balanced := make([][]float64, len(confusion))
	for s, row := range confusion {
		balanced[s] = slices.Clone(row)
		frames := floats.Sum(row)
		if frames == 0 {
			continue
		}
		weight := 0.0
		for _, atom := range atomsOrEmpty(symbols[s]) {
			weight += 1 / shownWith[atom]
		}
		for t, n := range row {
			balanced[s][t] = weight * (n / frames)
		}
	}
	return balanced
}

func atomsOrEmpty(symbol string) []string {
	if atoms := automaton.Atoms(symbol); atoms != nil {
		return atoms
	}
	return []string{automaton.Empty}
}
