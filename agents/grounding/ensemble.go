package grounding

import (
	"slices"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/internal/vec"
)

// How often gradient descent finds a map says nothing of whether it is the truth. So on a Dataset the members of an
// ensemble look for maps that are new, and each map that they find counts once. Neither takes an audit or a true symbol.

// Unfitted stands in [Model.Alike] for a member that does not fit its episodes, and so has learned no map.
const Unfitted = -1

// These were tuned on MNIST-Half, with held-out training images.
const (
	// A member has seekingTrials to find a new map.
	seekingTrials = 6
	// Every other trial begins with exploringSteps: see [Batch.Exploring].
	exploringSteps = 64
	// leastMoved is the fewest frames that tell two maps apart, as a share of those that a symbol has on average.
	leastMoved = 0.25
)

// seeksNewMap reports whether the present trial must find a new map. Once one member has found none, the rest are spared the search.
func (m *member) seeksNewMap() bool {
	alike := m.trainer.model.Alike
	for member, first := range alike {
		if first != member && first != Unfitted {
			return false
		}
	}
	return m.index > 0 && len(alike) == m.index && m.searching() && m.search.Restarts < seekingTrials
}

func (m *member) exploring() bool {
	return m.seeksNewMap() && m.trialSteps() < exploringSteps && (m.index+m.search.Restarts)%2 == 1
}

// noteMap records which map a member of an ensemble has learned, once its training on a Dataset has ended.
func (m *member) noteMap() {
	model := m.trainer.model
	if len(model.Grounders) == 1 || len(model.Alike) < m.index {
		return
	}
	first := Unfitted
	if _, good := m.measure(); good {
		first = m.firstAlike()
	}
	model.Alike = append(model.Alike[:m.index], first)
	model.weighMaps()
}

// firstAlike returns the first member that reads the reviewed episodes by the same map as this one, which may be itself.
func (m *member) firstAlike() int {
	// read holds, for each member and each shard, the likeliest symbol of each frame.
	read := make([][][]int, m.index+1)
	for member := range read {
		read[member] = make([][]int, len(m.batches))
	}
	m.readReviewed(func(b *Batch) {
		for member := range read {
			probabilities := b.Probabilities
			if member < m.index {
				probabilities = b.ReadBy(member)
			}
			for row := range slices.Chunk(probabilities, b.Symbols()) {
				read[member][b.Shard] = append(read[member][b.Shard], vec.Argmax(row))
			}
		}
	})
	own := slices.Concat(read[m.index]...)
	for earlier, first := range m.trainer.model.Alike[:m.index] {
		if first != Unfitted && sameMap(slices.Concat(read[earlier]...), own, m.grounder.design.Symbols) {
			return first
		}
	}
	return m.index
}

// sameMap reports whether two readings of the same frames differ only by slips: no symbol of one is mostly another in the other.
func sameMap(a, b []int, symbols []string) bool {
	k, empty, shown := len(symbols), slices.Index(symbols, automaton.Empty), 0.0
	counts, totals := map[[2]int]float64{}, vec.Matrix(2, k)
	for frame := range a {
		counts[[2]int{a[frame], b[frame]}]++
		totals[0][a[frame]]++
		totals[1][b[frame]]++
		if a[frame] != empty || b[frame] != empty {
			shown++
		}
	}
	for pair, n := range counts {
		if pair[0] != pair[1] && n >= leastMoved*shown/float64(k) && 2*n > min(totals[0][pair[0]], totals[1][pair[1]]) {
			return false
		}
	}
	return true
}
