package diagnose

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/internal/vec"
	"github.com/nrm/nrm/rscheck"
)

// MachineDiagnosis says how the machines that an agent has learned stand to the true ones.
type MachineDiagnosis struct {
	// Verdict is rscheck.Grounded if they are the true ones up to a renaming of symbols, which the grounder
	// reads well. It is rscheck.Shortcut for a joint shortcut: other machines, which fit the agent's own episodes.
	Verdict string
	// Mapping holds the learned symbol that each true one is most often read as, or rscheck.Unshown.
	Mapping []int
	// Accuracy is the balanced accuracy under a one-to-one renaming, with true symbols that the tasks treat alike counted as one.
	Accuracy float64
	// Atoms holds the figures of each atom that was met, under the same renaming.
	Atoms []rscheck.AtomScore
	// Renamed holds the learned machines over the true alphabet, by Mapping. A symbol never shown does nothing.
	Renamed []*automaton.Machine
	// Trace is a shortest one of shown symbols on which Renamed[Task] and the truth differ, or nil if no task has one.
	Trace []int
	Task  int
	// Fit counts the agent's own episodes whose rewards its machines give, on the symbols that it reads.
	Fit Agreement
	// Successes counts the agent's successful episodes whose rewards Renamed gives, on
	// the true symbols, and Failures does the same for unsuccessful random walks.
	Successes, Failures Agreement
}

// JudgeMachines compares learned machines with the true ones. The readings and the episodes' Read are over the learned alphabet.
func JudgeMachines(learned, truth []*automaton.Machine, readings Readings, episodes []Episode) (c MachineDiagnosis) {
	shares := vec.Matrix(len(readings), len(learned[0].Symbols))
	for symbol, shown := range readings {
		for _, probabilities := range shown {
			shares[symbol][vec.Argmax(probabilities)] += 1 / float64(len(shown))
		}
	}
	c.compareMachines(learned, truth, shares, readings.shown())
	for task := range learned {
		own, renamed := learned[task].Probabilistic(), c.Renamed[task].Probabilistic()
		for _, e := range episodes {
			if e.Task != task {
				continue
			}
			if !e.Random {
				c.Fit.add(own.Reproduces(e.Read, e.Signals))
			}
			if e.Random && !e.Success {
				c.Failures.add(renamed.Reproduces(e.True, e.Signals))
			} else if !e.Random && e.Success {
				c.Successes.add(renamed.Reproduces(e.True, e.Signals))
			}
		}
	}
	switch {
	case c.Trace == nil && c.Accuracy >= rscheck.Threshold && rscheck.AtomsGrounded(c.Atoms):
		c.Verdict = rscheck.Grounded
	case c.Trace != nil && c.Successes.Episodes > 0 && c.Fit.holds():
		c.Verdict = rscheck.Shortcut
	default:
		c.Verdict = rscheck.Unlearned
	}
	return c
}

// compareMachines fills in what follows from the share of each true symbol's frames that is read as each learned symbol.
func (c *MachineDiagnosis) compareMachines(learned, truth []*automaton.Machine, shares [][]float64, shown []int) {
	symbols := truth[0].Symbols
	c.Mapping = slices.Repeat([]int{rscheck.Unshown}, len(symbols))
	columns := slices.Repeat([]int{automaton.Idle}, len(symbols))
	classes, count := automaton.Alike(truth...)
	byClass := vec.Matrix(count, len(learned[0].Symbols))
	var names []string
	for _, s := range shown {
		c.Mapping[s], columns[s], names = vec.Argmax(shares[s]), vec.Argmax(shares[s]), append(names, symbols[s])
		floats.Add(byClass[classes[s]], shares[s])
	}
	matched, image := matchGreedily(byClass), slices.Repeat([]int{rscheck.Unshown}, len(symbols))
	right := 0.0
	for _, s := range shown {
		image[s] = matched[classes[s]]
		if image[s] != rscheck.Unshown {
			right += shares[s][image[s]]
		}
	}
	c.Accuracy = min(right/float64(max(len(shown), 1)), 1)
	c.Atoms = rscheck.ScoreAtomsUnder(symbols, shares, image)
	for task, m := range learned {
		renamed := m.Rename(symbols, columns).Minimize()
		c.Renamed = append(c.Renamed, renamed)
		if len(shown) == 0 {
			continue
		}
		letters := automaton.Separate(truth[task].Rename(names, shown).Graph(), renamed.Rename(names, shown).Graph())
		if letters != nil && (c.Trace == nil || len(letters) < len(c.Trace)) {
			c.Task, c.Trace = task, nil
			for _, letter := range letters {
				c.Trace = append(c.Trace, shown[letter[0]])
			}
		}
	}
}

// matchGreedily gives each row a column of its own, or rscheck.Unshown, taking the largest entry first. It clears the rows.
func matchGreedily(rows [][]float64) (columns []int) {
	columns = slices.Repeat([]int{rscheck.Unshown}, len(rows))
	largest := make([]float64, len(rows))
	for range rows {
		for i, row := range rows {
			largest[i] = floats.Max(row)
		}
		best := vec.Argmax(largest)
		if largest[best] == 0 {
			break
		}
		columns[best] = vec.Argmax(rows[best])
		clear(rows[best])
		for _, other := range rows {
			other[columns[best]] = 0
		}
	}
	return columns
}
