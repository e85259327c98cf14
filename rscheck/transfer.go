package rscheck

import (
	"context"
	"math/big"
	"math/rand/v2"
	"slices"
)

// Breakage says how the maps that training admits fare on another task.
type Breakage struct {
	// Maps counts the maps that training admits, and Breaking those of them that the other task does not.
	Maps, Breaking *big.Int
	// AtLeast counts the maps that are proven to break it. It is under Breaking only
	// where a world has too many layouts to decide, and the other fields then cover every map that may.
	AtLeast *big.Int
	// Certain holds the Readings of the maps that are proven to break it.
	Certain []Reading
	// Example is a breaking map that moves no more symbols than it needs to. It is nil if none is proven to break.
	Example []int
	// Witness is a shortest trace of the other task that shows Example to be wrong.
	Witness *Witness
	// Readings lists the misreadings in the breaking maps, but for those between symbols that the other task treats alike.
	Readings []Reading
}

// Transfer asks which of the maps that train admits would give wrong rewards on
// the target's traces. The target's Pins and Injective play no part.
func Transfer(ctx context.Context, train, target Problem) (Breakage, error) {
	maps, err := Solve(ctx, train)
	if err != nil {
		return Breakage{}, err
	}
	return maps.Transfer(ctx, target)
}

// Transfer is like the function [Transfer], for maps that are already found.
func (m *Maps) Transfer(ctx context.Context, target Problem) (Breakage, error) {
	target.Pins, target.Injective = nil, false
	kept, err := m.model.solveWith(ctx, target)
	if err != nil {
		return Breakage{}, cause(err)
	}
	b := Breakage{Maps: m.Count()}
	b.Breaking, b.Readings = m.without(kept.Certain())
	if !m.Exact() {
		m = m.Certain()
		if kept, err = m.model.solveWith(ctx, target); err != nil {
			return Breakage{}, cause(err)
		}
	}
	if b.AtLeast, b.Certain = m.without(kept); b.AtLeast.Sign() > 0 {
		b.Example, b.Witness, err = m.breaking(ctx, kept, target)
	}
	return b, err
}

// without counts the maps that are not among those kept by further tasks, and lists their misreadings that those tasks could tell.
func (m *Maps) without(kept *Maps) (count *big.Int, readings []Reading) {
	further := kept.model.tasks[len(m.model.tasks):]
	for _, r := range m.Readings() {
		differs := slices.ContainsFunc(further, func(t *task) bool { return t.column[r.Symbol] != t.column[r.As] })
		if differs && m.Pair(r.Symbol, r.As).Cmp(kept.Pair(r.Symbol, r.As)) > 0 {
			readings = append(readings, r)
		}
	}
	return new(big.Int).Sub(m.count, kept.count), readings
}

// breaking returns a map that the target does not keep, which moves few symbols, and a trace that shows it.
func (m *Maps) breaking(ctx context.Context, kept *Maps, target Problem) ([]int, *Witness, error) {
	train, both := m.model.fresh(), kept.model.fresh()
	// Pin all that can be pinned while some map still breaks, many symbols at a time if possible.
	var pins []int
	left := m
	var pin func(symbols []int) error
	pin = func(symbols []int) error {
		more := slices.Concat(pins, symbols)
		admitted, err := train.solve(ctx, more)
		if err != nil {
			return err
		}
		kept, err := both.solve(ctx, more)
		switch half := len(symbols) / 2; {
		case err != nil:
		case admitted.count.Cmp(kept.count) > 0:
			pins, left = more, admitted
		case half > 0:
			if err = pin(symbols[half:]); err == nil {
				err = pin(symbols[:half])
			}
		}
		return err
	}
	if err := pin(identity[int](len(train.symbols))); err != nil {
		return nil, nil, cause(err)
	}

	// Few maps are left as a rule. Drawing them does not get stuck, as a list might, among those that do no harm.
	rng := rand.New(rand.NewPCG(0, 0))
	for ctx.Err() == nil {
		if image := left.Sample(rng); !kept.holds(image) {
			refusal, err := Check(ctx, target, image)
			if err != nil {
				return nil, nil, err
			}
			return image, refusal.Witness, nil
		}
	}
	return nil, nil, ctx.Err()
}
