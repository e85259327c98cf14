package induce

import (
	"math/bits"
	"math/rand/v2"
	"slices"
)

// change makes one random move.
func (h *hypothesis) change(e *evidence, rng *rand.Rand) {
	t, s := &h.tables[rng.IntN(len(h.tables))], pick(h.used(), rng)
	switch rng.IntN(12) {
	case 0, 1, 2, 3, 4, 5:
		h.changeStates(e, rng)
	case 6:
		h.replace(0, len(h.symbolOf), pick(h.used(), rng), s)
	case 7, 8:
		start, end := stretch(len(h.symbolOf), rng)
		h.replace(start, end, int(h.symbolOf[start]), s)
	default:
		// A new symbol often explains nothing until it leads somewhere new.
		switch s, ok := h.splitSymbol(e, rng); {
		case !ok:
		case rng.IntN(2) == 0:
			t.rewire(s, rng)
		case rng.IntN(3) > 0:
			t.branch(s, rng)
		}
	}
}

// changeStates makes one random move that leaves the symbols as they are.
func (h *hypothesis) changeStates(_ *evidence, rng *rand.Rand) {
	if t := &h.tables[rng.IntN(len(h.tables))]; rng.IntN(6) == 0 {
		t.mergeStates(rng)
	} else {
		t.rewire(pick(h.used(), rng), rng)
	}
}

// pick draws a member of a set.
func pick(set uint64, rng *rand.Rand) int {
	for range rng.IntN(bits.OnesCount64(set)) {
		set &= set - 1
	}
	return bits.TrailingZeros64(set)
}

// stretch draws some neighbouring kinds, most often a few.
func stretch(kinds int, rng *rand.Rand) (start, end int) {
	start = rng.IntN(kinds)
	for end = start + 1; end < kinds && rng.IntN(3) > 0; {
		end++
	}
	return start, end
}

// replace gives another symbol to those of some kinds that have one symbol.
func (h *hypothesis) replace(start, end, old, other int) {
	for i := start; i < end; i++ {
		if int(h.symbolOf[i]) == old {
			h.symbolOf[i] = uint8(other)
		}
	}
}

// splitSymbol gives some kinds a symbol of their own, which does what their old one does.
func (h *hypothesis) splitSymbol(e *evidence, rng *rand.Rand) (fresh int, ok bool) {
	if fresh = bits.TrailingZeros64(^h.used()); fresh >= e.symbols {
		return 0, false
	}
	start, end := stretch(len(h.symbolOf), rng)
	old := int(h.symbolOf[start])
	h.replace(start, end, old, fresh)
	for _, t := range h.tables {
		for row := range slices.Chunk(t.next, t.width) {
			row[fresh] = row[old]
		}
	}
	return fresh, true
}

// rewire changes where a symbol leads from one state.
func (t *table) rewire(s int, rng *rand.Rand) {
	q, to := rng.IntN(t.states()), rng.IntN(t.states())
	switch rng.IntN(7) {
	case 0:
		to = q
	case 1:
		to = t.copyState(int(t.row(q)[s]))
	case 2:
		to = t.copyState(q)
		t.halt(to)
	case 3:
		// All that q did must now wait for the symbol.
		to = t.copyState(q)
		t.halt(q)
	case 4:
		to = t.copyState(to)
	}
	t.row(q)[s] = uint8(to)
}

// branch sends one of a symbol's ways out of a state to a copy of where it went, which so remembers the symbol.
func (t *table) branch(s int, rng *rand.Rand) {
	first, states := rng.IntN(t.states()), t.states()
	for i := range states {
		if q := (first + i) % states; int(t.row(q)[s]) != q {
			to := t.copyState(int(t.row(q)[s]))
			t.row(q)[s] = uint8(to)
			return
		}
	}
}

// copyState adds a state that does what q does.
func (t *table) copyState(q int) (fresh int) {
	fresh = t.states()
	t.next = append(t.next, t.row(q)...)
	redirect(t.row(fresh), q, fresh)
	return fresh
}

// halt makes a state loop on every symbol.
func (t *table) halt(q int) {
	for s := range t.row(q) {
		t.row(q)[s] = uint8(q)
	}
}

// mergeStates makes two states one, which leaves as either of them did.
func (t *table) mergeStates(rng *rand.Rand) {
	a, b := rng.IntN(t.states()), rng.IntN(t.states())
	kept, gone := min(a, b), max(a, b)
	copy(t.row(kept), t.row(a))
	redirect(t.next, gone, kept)
}

func redirect(next []uint8, old, other int) {
	for i, to := range next {
		if int(to) == old {
			next[i] = uint8(other)
		}
	}
}
