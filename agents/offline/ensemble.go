package offline

import (
	"context"
	"slices"

	"github.com/nrm/nrm/agents/belief"
	"github.com/nrm/nrm/agents/grounding"
	"github.com/nrm/nrm/agents/losses"
	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/internal/vec"
)

// How often gradient descent finds a map says nothing of whether it is the truth. So the members of an ensemble
// look for maps that are new, and each map that they find counts once. Neither takes an audit or a true symbol.

// firstAlike holds, for each member whose training has ended, the first member that learned the same map, or else unfitted.
type firstAlike []int

// unfitted marks a member that does not fit the labels, and so has learned no map.
const unfitted = -1

// repeats reports whether some member learned the map of another.
func (f firstAlike) repeats() bool {
	for member, first := range f {
		if first != member && first != unfitted {
			return true
		}
	}
	return false
}

// valid reports whether it can be that of an ensemble, as a damaged file's may not be.
func (f firstAlike) valid(members int) bool {
	for member, first := range f {
		if first < unfitted || first > member {
			return false
		}
	}
	return len(f) <= members
}

func (m *Model) isEnsemble() bool {
	_, is := m.Agent.Awareness().(*belief.Ensemble)
	return is
}

// weighsMaps reports whether the model is an ensemble whose maps are known. Otherwise each member has an equal share.
func (m *Model) weighsMaps() bool {
	return m.isEnsemble() && len(m.alike) > 0 && !slices.Contains(m.alike, unfitted)
}

// These were tuned on MNIST-Half, with held-out training images.
const (
	// A member has seekingTrials to find a new map.
	seekingTrials = 6
	// Every other one begins with spreadUpdates in which the entropy term has spreadWeight times its usual weight.
	spreadUpdates, spreadWeight = 64, 10
)

// seeking reports whether the present trial must find a new map. Once one member has found none, the rest are spared the search.
func (t *Trainer) seeking() bool {
	s := &t.state
	return s.Member > 0 && len(t.alike) == s.Member && s.Search.On && s.Search.Trial < seekingTrials && !t.alike.repeats()
}

// spread leads a trial towards a map that uses every symbol. Repulsion alone seldom finds one where a collapse fits the labels too.
func (t *Trainer) spread(setup grounding.Setup) grounding.Loss {
	setup.Weight *= spreadWeight
	entropy := losses.Entropy(setup)
	return grounding.LossFunc(func(b *grounding.Batch) float64 {
		if s := &t.state; !t.seeking() || s.Updates >= spreadUpdates || (s.Member+s.Search.Trial)%2 == 0 {
			return 0
		}
		return entropy.Score(b)
	})
}

// firstAlike returns the first member that reads some training examples by the same map as the present one, which may be itself.
func (t *Trainer) firstAlike(ctx context.Context) (int, error) {
	member, symbols := t.state.Member, t.Task.Symbols()
	examples, _ := t.reviewed()
	read := make([][]int, member+1)
	for i := range read {
		err := t.reader(i).each(ctx, t.data, examples, func(_ int, readings [][]float64) {
			read[i] = append(read[i], likeliest(readings[0], len(symbols))...)
		})
		if err != nil {
			return 0, err
		}
	}
	for earlier := range member {
		if t.alike[earlier] != unfitted && sameMap(read[earlier], read[member], symbols) {
			return t.alike[earlier], nil
		}
	}
	return member, nil
}

// leastMoved is the fewest frames that tell two maps apart, as a share of those that a symbol has on average.
const leastMoved = 0.25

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

// endMember notes which map the present member of an ensemble has learned, and begins the next.
func (t *Trainer) endMember(ctx context.Context) error {
	if member := t.state.Member; t.isEnsemble() && len(t.alike) >= member {
		first := unfitted
		now, err := t.fit(ctx)
		if err == nil && now.Corrected <= fitted {
			first, err = t.firstAlike(ctx)
		}
		if err != nil {
			return err
		}
		t.alike = append(t.alike[:member], first)
	}
	t.beginMember(t.state.Member + 1)
	return nil
}
