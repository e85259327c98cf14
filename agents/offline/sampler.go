package offline

import (
	"github.com/nrm/nrm/agents/grounding"
	"github.com/nrm/nrm/agents/internal/seeds"
)

// sampler gives out examples: from each stratum in turn, and within one in a new random order on each pass.
type sampler struct {
	// Drawn is the number given out so far, and all of its state.
	Drawn int `json:"dealt"`

	data   *Data
	seed   uint64
	strata []stratum
}

type stratum struct {
	examples, order []int
	pass            int // That of the order.
}

// newSampler sorts episodes into strata by how they went, if asked, since a log may hold few that succeed.
func newSampler(d *Data, examples []int, seed uint64, stratify bool) *sampler {
	if !stratify || d.episodes == nil {
		return &sampler{data: d, seed: seed, strata: []stratum{{examples: examples}}}
	}
	all, places := &sampler{data: d, seed: seed}, map[grounding.Stratum]int{}
	for _, example := range examples {
		trace, machine := d.label(example)
		key := grounding.StratumOf(trace, machine, nil)
		if _, known := places[key]; !known {
			places[key], all.strata = len(places), append(all.strata, stratum{})
		}
		all.strata[places[key]].examples = append(all.strata[places[key]].examples, example)
	}
	return all
}

// peek returns the next example.
func (r *sampler) peek() int {
	number, turn := r.Drawn%len(r.strata), r.Drawn/len(r.strata)
	s := &r.strata[number]
	if pass := turn / len(s.examples); s.order == nil || pass != s.pass {
		s.order, s.pass = seeds.Data.Rand(r.seed, uint64(number)<<40|uint64(pass)).Perm(len(s.examples)), pass
	}
	return s.examples[s.order[turn%len(s.examples)]]
}

// draw returns one example, and then as many as fit in the rest of its last chunk, with the number of their frames.
func (r *sampler) draw(chunk int) (examples []int, frames int) {
	for ; frames == 0 || r.data.length(r.peek()) <= (chunk-frames%chunk)%chunk; r.Drawn++ {
		examples, frames = append(examples, r.peek()), frames+r.data.length(r.peek())
	}
	return examples, frames
}
