package rscheck

import (
	"cmp"
	"context"
	"fmt"
	"slices"
)

// Labels is a set of symbols that, once labelled, leaves only the identity.
type Labels struct {
	// Symbols leaves out those that are pinned already.
	Symbols []int
	// Smallest says that no smaller set would do. It is false when the proof took too long.
	Smallest bool
}

// labelRounds bounds the rounds in which Labels seeks a smallest set, before it
// settles for any. A task whose symbols are all interchangeable takes one round a symbol.
const labelRounds = 200

// Labels returns the fewest symbols to label, and checks them by a fresh search.
//
// The labels must include a symbol that each shortcut moves. So it takes a
// smallest set that does for the shortcuts seen so far, asks for the shortcuts
// that this set leaves, and repeats until there are none.
func (m *Maps) Labels(ctx context.Context) (Labels, error) {
	moved, err := m.movedWithinClasses(ctx)
	if err != nil {
		return Labels{}, err
	}
	var labels Labels
	for round := 0; ; round++ {
		if round < labelRounds {
			labels.Symbols, labels.Smallest = hittingSet(ctx, moved)
		}
		more, err := m.movedDespite(ctx, labels.Symbols)
		if err = cmp.Or(err, context.Cause(ctx)); err != nil {
			return Labels{}, err
		}
		if more == nil {
			break
		}
		if moved = append(moved, more...); round >= labelRounds {
			extra, _ := hittingSet(ctx, more)
			labels = Labels{Symbols: slices.Sorted(slices.Values(append(labels.Symbols, extra...)))}
		}
	}
	left, err := m.model.fresh().solve(ctx, labels.Symbols)
	if err != nil {
		return Labels{}, cause(err)
	}
	if !left.onlyIdentity() {
		return Labels{}, fmt.Errorf("internal error: labelling %v leaves %v maps", m.names(labels.Symbols), left.count)
	}
	labels.Smallest = labels.Smallest && m.Exact()
	return labels, nil
}

func (m *Maps) onlyIdentity() bool { return m.count.BitLen() == 1 }

// movedWithinClasses returns what the smallest shortcuts among alike symbols move.
func (m *Maps) movedWithinClasses(ctx context.Context) (moved [][]int, err error) {
	if m.model.injective {
		return m.swappedWithinClasses(ctx)
	}
	for _, free := range m.free {
		for _, s := range free {
			if len(free) > 1 && !m.pinned[s] {
				moved = append(moved, []int{s})
			}
		}
	}
	return moved, nil
}

// swappedWithinClasses is movedWithinClasses for injective maps, where a symbol cannot move alone.
func (m *Maps) swappedWithinClasses(ctx context.Context) (moved [][]int, err error) {
	across, err := m.movedDespite(ctx, nil)
	if err != nil {
		return nil, err
	}
	var leaves [MaxSymbols]bool
	for _, s := range slices.Concat(across...) {
		leaves[s] = true
	}
	for _, free := range m.free {
		// Any two may swap, so all but one need a label. In a class that none can leave, any one will do.
		closed := !slices.ContainsFunc(free, func(s int) bool { return leaves[s] })
		for i, s := range free {
			if !closed {
				for _, t := range free[:i] {
					moved = append(moved, []int{t, s})
				}
			} else if i < len(free)-1 {
				moved = append(moved, []int{s})
			}
		}
	}
	return moved, nil
}

// movedDespite returns, for each symbol that can still leave its class with
// these labels, the symbols that a small such shortcut moves.
func (m *Maps) movedDespite(ctx context.Context, labels []int) (moved [][]int, err error) {
	scores := m.scores(func(s int, c class) int64 {
		if m.stays(s, c) == 0 && slices.Contains(labels, s) {
			return forbidden
		}
		return m.stays(s, c)
	})
	for mover, row := range scores {
		// Only a reading that moves the symbol scores 0.
		if !slices.Contains(row, 0) {
			continue
		}
		scores[mover] = slices.Clone(row)
		for c, stays := range row {
			if stays == 1 {
				scores[mover][c] = forbidden
			}
		}
		classes, err := m.bestMapBy(ctx, len(m.pinned), scores)
		scores[mover] = row
		if err != nil {
			return nil, err
		}
		var set []int
		for s, c := range classes {
			if c != m.model.classOf[s] {
				set = append(set, s)
			}
		}
		if set != nil {
			moved = append(moved, set)
		}
	}
	return moved, nil
}
