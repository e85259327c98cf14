package induce

import (
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/internal/parallel"
)

// climber improves a hypothesis by random moves, keeping each that lowers its cost.
type climber struct {
	*evidence
	best   *hypothesis
	cost   float64
	counts []int32
	rng    *rand.Rand
}

const (
	// A climb ends after this many failed moves in a row, for each state and each kind or transition.
	patience = 6
	// climbWork bounds the steps that one climb reads: about a second's worth.
	climbWork = 400_000_000
	// leastGain keeps rounding from passing for progress.
	leastGain = 1e-6
)

// search climbs from the machines as they are and, since an early mistake can
// grow into a machine that no one move corrects, from machines of one state.
// The gain is the share of the cost that it saved.
func (e *evidence) search(machines []*automaton.Machine, rng *rand.Rand) (best *hypothesis, gain float64) {
	kept := e.newHypothesis(machines)
	var climbers []*climber
	for _, h := range []*hypothesis{kept, e.afresh(kept)} {
		climbers = append(climbers, &climber{evidence: e, best: h, rng: rand.New(rand.NewPCG(rng.Uint64(), rng.Uint64()))})
	}
	parallel.For(len(climbers), func(i int) {
		// Symbols that were split on trust would be merged again at once, before any state had a use for them.
		if c := climbers[i]; c.best != kept {
			c.climb((*hypothesis).changeStates)
		}
		climbers[i].climb((*hypothesis).change)
	})
	// Starting afresh must gain something, for the policy knows the old states.
	winner := climbers[0]
	if climbers[1].cost < winner.cost-1 {
		winner = climbers[1]
	}
	return winner.best, 1 - winner.cost/winner.measure(kept, math.Inf(1))
}

// afresh returns machines of one state, over symbols that are split where their frames differ most clearly.
func (e *evidence) afresh(kept *hypothesis) *hypothesis {
	const trustedCuts = 3
	h := kept.clone()
	for i, k := range e.kinds {
		switch spare := bits.TrailingZeros64(^(h.used() | kept.used())); {
		case k.cut == 0:
		case k.cut <= trustedCuts && spare < e.symbols:
			h.symbolOf[i] = uint8(spare)
		default:
			h.symbolOf[i] = h.symbolOf[i-1]
		}
	}
	for i := range h.tables {
		h.tables[i].halt(0)
	}
	h.tidy()
	return h
}

func (c *climber) climb(move func(*hypothesis, *evidence, *rand.Rand)) {
	c.cost = c.measure(c.best, math.Inf(1))
	// The random moves lead to the same hypothesis many times, and one that has lost to the best would lose again.
	tried := map[string]bool{}
	for failed, work := 0, 0; failed < patience*c.breadth() && work < climbWork; failed++ {
		h := c.best.clone()
		for moves := 1 + c.rng.IntN(4)/3; moves > 0; moves-- {
			move(h, c.evidence, c.rng)
		}
		h.tidy()
		if h.equal(c.best) {
			continue
		}
		work += len(c.steps)
		key := h.key()
		if tried[key] {
			continue
		}
		tried[key] = true
		if cost := c.measure(h, c.cost); cost < c.cost-leastGain {
			c.best, c.cost, failed = h, cost, 0
			clear(tried)
		}
	}
}

// breadth is about the number of different moves.
func (c *climber) breadth() (moves int) {
	for _, t := range c.best.tables {
		moves += (t.states() + 1) * (len(c.kinds) + t.states()*bits.OnesCount64(c.best.used()))
	}
	return moves
}

// measure returns the cost of describing a hypothesis, and then the signals by it.
// It may stop at any cost above the bar: more episodes can only add to it, and most moves fail on the first few.
func (c *climber) measure(h *hypothesis, bar float64) float64 {
	cost := c.size(h)
	for task, t := range h.tables {
		n := len(t.next) * len(c.signals)
		c.counts = slices.Grow(c.counts[:0], n)[:n]
		clear(c.counts)
		before, traces := cost, c.traces[task]
		for batch := 16; len(traces) > 0 && cost <= bar; batch *= 2 {
			batch = min(batch, len(traces))
			c.count(c.counts, h.symbolOf, t, traces[:batch])
			cost, traces = before+c.nll(c.counts), traces[batch:]
		}
	}
	return cost
}
