package diagnose

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/nrm/nrm/internal/vec"
)

// Readings is what was made of fresh frames that show every symbol equally often. Readings[s]
// holds a distribution for each frame of true symbol s, and is empty if the world cannot show s.
type Readings [][][]float64

// Confusion counts, for each true symbol, the frames on which each symbol was the likeliest.
func (r Readings) Confusion() [][]float64 {
	confusion := vec.Matrix(len(r), len(r))
	for symbol, frames := range r {
		for _, probabilities := range frames {
			confusion[symbol][vec.Argmax(probabilities)]++
		}
	}
	return confusion
}

// shown lists the symbols that have frames.
func (r Readings) shown() (symbols []int) {
	for symbol, frames := range r {
		if len(frames) > 0 {
			symbols = append(symbols, symbol)
		}
	}
	return symbols
}

// F1 returns the mean F1 score of the symbols shown.
func (r Readings) F1() float64 {
	confusion := r.Confusion()
	var f1 vec.Mean
	for _, symbol := range r.shown() {
		readAs := 0.0
		for _, counts := range confusion {
			readAs += counts[symbol]
		}
		f1.Add(2 * confusion[symbol][symbol] / (readAs + float64(len(r[symbol]))))
	}
	return f1.Value()
}

// Collapse returns 1 − p/m, where m symbols are shown and p are in use. A symbol is in use if
// it is the commonest reading of one that is shown, so a stray frame cannot hide a collapse.
func (r Readings) Collapse() float64 {
	confusion, shown, used := r.Confusion(), r.shown(), map[int]bool{}
	for _, symbol := range shown {
		used[vec.Argmax(confusion[symbol])] = true
	}
	return float64(len(shown)-len(used)) / float64(max(len(shown), 1))
}

// CalibrationError returns the expected calibration error: the gap between confidence and accuracy, in ten bins of confidence.
func (r Readings) CalibrationError() float64 {
	var calibration vec.Calibration
	for symbol := range r {
		for _, probabilities := range r[symbol] {
			calibration.Add(floats.Max(probabilities), vec.Argmax(probabilities) == symbol)
		}
	}
	gap := calibration.Gap()
	return gap.Value()
}

// Entropy returns the mean entropy, in nats, of the readings of each true symbol. It is NaN for one that was not shown.
func (r Readings) Entropy() []float64 {
	all := make([]float64, len(r))
	for symbol, frames := range r {
		for _, probabilities := range frames {
			all[symbol] += math.Abs(stat.Entropy(probabilities))
		}
		all[symbol] /= float64(len(frames))
	}
	return all
}
