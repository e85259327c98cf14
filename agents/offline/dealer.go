package offline

import (
	"github.com/nrm/nrm/agents/grounding"
	"github.com/nrm/nrm/agents/internal/seeds"
)

// dealer gives out examples: from each stratum in turn, and within one in a new random order on each pass.
type dealer struct {
	// Dealt is the number given out so far, and all of its state.
	Dealt int `json:"dealt"`

	data   *Data
	seed   uint64
	strata []stratum
}

type stratum struct {
	examples, order []int
	pass            int // That of the order.
}

// newDealer sorts episodes into strata by how they went, if asked, since a log may hold few that succeed.
func newDealer(d *Data, seed uint64, stratify bool) *dealer {
	if !stratify || d.episodes == nil {
		return &dealer{data: d, seed: seed, strata: []stratum{{examples: d.all()}}}
	}
	deal, places := &dealer{data: d, seed: seed}, map[grounding.Stratum]int{}
	for example := range d.Examples() {
		trace, machine := d.label(example)
		key := grounding.StratumOf(trace, machine, nil)
		if _, known := places[key]; !known {
			places[key], deal.strata = len(places), append(deal.strata, stratum{})
		}
		deal.strata[places[key]].examples = append(deal.strata[places[key]].examples, example)
	}
	return deal
}

// peek returns the next example.
func (d *dealer) peek() int {
	number, turn := d.Dealt%len(d.strata), d.Dealt/len(d.strata)
	s := &d.strata[number]
	if pass := turn / len(s.examples); s.order == nil || pass != s.pass {
		s.order, s.pass = seeds.Data.Rand(d.seed, uint64(number)<<40|uint64(pass)).Perm(len(s.examples)), pass
	}
	return s.examples[s.order[turn%len(s.examples)]]
}

// deal returns one example, and then as many as fit in the rest of its last chunk, with the number of their frames.
func (d *dealer) deal(chunk int) (examples []int, frames int) {
	for ; frames == 0 || d.data.length(d.peek()) <= (chunk-frames%chunk)%chunk; d.Dealt++ {
		examples, frames = append(examples, d.peek()), frames+d.data.length(d.peek())
	}
	return examples, frames
}
