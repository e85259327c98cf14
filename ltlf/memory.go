package ltlf

import (
	"math/big"
	"slices"

	"github.com/nrm/nrm/internal/bdd"
)

// memory extends a progression to past operators.
//
// Y a must know whether a held at the previous step, and a S b whether it did itself. Where a and b look
// ahead, that is not yet known, but it is a function of the obligations, as the goal is, and is progressed in the same way.
// A state packs the goal and those functions into one, by a selector variable for each past term.
type memory struct {
	*progression
	past []term // by selector; these are the first of the obligations' levels
	slot map[term]int
	// within has a bit for each past term in a term.
	within map[term]*big.Int

	// These hold for one state.
	held        []bdd.Ref // what each past term recalls
	substituted []bdd.Ref // the entries of successors, which depend on held
	needs       map[need]bdd.Ref
}

type need struct {
	goal bdd.Ref
	slot int
}

// remember gives a progression its memory. It must come before the obligations have their levels.
func (p *progression) remember(v *variables) {
	if len(v.past)*len(p.nodes) > 64*maxFunctionNodes {
		panic(bdd.Full{})
	}
	r := &memory{progression: p, past: v.past, slot: map[term]int{}, within: map[term]*big.Int{}, held: make([]bdd.Ref, len(v.past))}
	for i, t := range r.past {
		r.slot[t] = i
	}
	p.memory, p.obligations = r, slices.Clone(v.past)
	p.recall = func(t term) bdd.Ref { return p.successor(r.held[r.slot[t]]) }
}

func (r *memory) selector(slot int) int32 { return r.letters.bits + 1 + int32(slot) }

func (r *memory) pack(goal bdd.Ref, held func(slot int) bdd.Ref) bdd.Ref {
	for slot := range slices.Backward(r.past) {
		goal = r.m.Ite(r.m.Var(r.selector(slot)), held(slot), goal)
	}
	return goal
}

// start returns the state before the first step, where nothing has held.
func (r *memory) start(goal bdd.Ref) bdd.Ref {
	return r.pack(goal, func(int) bdd.Ref { return bdd.False })
}

// step is successor for a packed state.
func (r *memory) step(state bdd.Ref) bdd.Ref {
	for _, f := range r.substituted {
		r.successors[f] = 0
	}
	r.substituted, r.needs = r.substituted[:0], map[need]bdd.Ref{}
	for t := range r.nows {
		if r.pastWithin(t).Sign() != 0 {
			delete(r.nows, t)
		}
	}
	for slot := range r.past {
		state, r.held[slot] = r.m.Branches(state, r.selector(slot))
	}
	goal := r.successor(state)
	return r.m.Ite(r.goesOn, r.pack(goal, func(slot int) bdd.Ref {
		needed := r.needed(goal, slot)
		if needed == bdd.False {
			return bdd.False
		}
		t := r.past[slot]
		if n := r.node(t); n.op == Yesterday {
			t = n.args[0]
		}
		return r.m.And(needed, r.now(t))
	}), goal)
}

// needed returns the letters after which a goal has an obligation that holds some past term.
// After the others that term's memory is dropped, so that states do not differ by what cannot matter.
func (r *memory) needed(goal bdd.Ref, slot int) bdd.Ref {
	if goal <= bdd.True {
		return bdd.False
	}
	key := need{goal &^ 1, slot}
	f, ok := r.needs[key]
	if ok {
		return f
	}
	level := r.m.Level(goal)
	switch low, high := r.m.Branches(goal, level); {
	case level < r.letters.bits:
		f = r.m.Node(level, r.needed(low, slot), r.needed(high, slot))
	case level > r.letters.bits && r.pastWithin(r.obligations[level-r.letters.bits-1]).Bit(slot) == 1:
		f = bdd.True
	default:
		f = r.m.Or(r.needed(low, slot), r.needed(high, slot))
	}
	r.needs[key] = f
	return f
}

func (r *memory) pastWithin(t term) *big.Int {
	set, ok := r.within[t.plain()]
	if !ok {
		set = new(big.Int)
		if slot, isPast := r.slot[t.plain()]; isPast {
			set.SetBit(set, slot, 1)
		}
		for _, arg := range r.node(t).args {
			set.Or(set, r.pastWithin(arg))
		}
		r.within[t.plain()] = set
	}
	return set
}
