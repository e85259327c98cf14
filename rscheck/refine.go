package rscheck

import (
	"cmp"
	"context"
	"errors"
	"math/big"
	"math/rand/v2"
	"slices"

	"github.com/nrm/nrm/automaton"
)

// These bound the effort spent on a world by counts and not by time, so that every machine gives the same answer.
const (
	// samplesPerRound is how many maps are tried before the upper bound is found again.
	samplesPerRound = 12
	// maxRounds is some ten times what the built-in worlds and tasks need.
	maxRounds = 200
	// maxWorldVisits bounds the situations of all searches together, and maxBoundWork the work of all upper bounds.
	maxWorldVisits = 8 * maxVisits
	maxBoundWork   = 1 << 26
	// maxListed is the most maps that are decided one by one.
	maxListed = 1 << 16
)

// refinement finds the maps that problems with worlds admit, by counterexample-guided refinement.
//
// A world's relaxed support holds too many traces, so the maps that it admits are a lower bound. Real traces
// give an upper bound. Each round draws maps from between the two and looks for real traces that refute them,
// until the bounds meet. A map that none refutes shows the relaxed support to be too loose: the world's
// whole graph then decides, if it can be held.
type refinement struct {
	ctx      context.Context
	base     *model
	problems []Problem
	// walks and traces hold each problem's world, or nil, and the real traces found in it.
	walks  []*walks
	traces [][][]int
	rng    *rand.Rand
	// verdicts holds, by the classes that a map reads the symbols as, whether a map that was not refuted is proven to be admitted.
	verdicts map[string]bool
	work     int
}

// solveWith finds the maps that a model admits, and further problems too.
func (m *model) solveWith(ctx context.Context, problems ...Problem) (*Maps, error) {
	if err := validate(slices.Concat(m.problems, problems)...); err != nil {
		return nil, err
	}
	r := &refinement{
		ctx: ctx, base: m, problems: problems, walks: make([]*walks, len(problems)), traces: make([][][]int, len(problems)),
		rng: rand.New(rand.NewPCG(0, 0)), verdicts: map[string]bool{},
	}
	tight := true
	for i, p := range problems {
		if p.World == nil {
			continue
		}
		var err error
		if r.walks[i], err = newWalks(p); err != nil {
			return nil, err
		}
		tight = tight && r.walks[i].tight
	}
	lower, err := r.solve(0, func(i int) *Support { return r.walks[i].relaxed })
	if err != nil || tight {
		return lower, err
	}
	maps, err := r.refine(lower)
	if err != nil {
		return nil, &Incomplete{lower.Count(), cause(err)}
	}
	return maps, nil
}

// solve finds the admitted maps with a support in place of each world. A budget of 0 is none.
func (r *refinement) solve(budget int, support func(i int) *Support) (*Maps, error) {
	problems := slices.Clone(r.problems)
	for i, w := range r.walks {
		if w != nil {
			problems[i].Support, problems[i].World, problems[i].standsFor = support(i), nil, problems[i].World
		}
	}
	m, err := r.base.with(r.ctx, problems...)
	if err != nil {
		return nil, err
	}
	m.budget = budget
	defer func() { m.budget = 0 }()
	return m.solve(r.ctx, nil)
}

func (r *refinement) upperBound() (*Maps, error) {
	upper, err := r.solve(max(maxBoundWork-r.work, 1), func(i int) *Support {
		if r.walks[i].tight {
			return r.walks[i].relaxed
		}
		return Recorded(r.traces[i])
	})
	if err == nil {
		r.work += upper.work
	}
	return upper, err
}

func (r *refinement) refine(lower *Maps) (*Maps, error) {
	upper, err := r.upperBound()
	if err != nil {
		return nil, err
	}
	triedWhole := false
	for round := 0; upper.count.Cmp(lower.count) > 0; round++ {
		refuted, err := r.refuteSome(upper, lower)
		if err == nil && refuted {
			var tighter *Maps
			if tighter, err = r.upperBound(); err == nil {
				upper = tighter
			}
		}
		if err != nil && !errors.Is(err, automaton.ErrLimit) {
			return nil, err
		}
		stuck := err != nil || !refuted || round == maxRounds
		if !triedWhole && (stuck || len(r.verdicts) > 0) {
			triedWhole = true
			if maps, err := r.solveWhole(); maps != nil || err != nil {
				return maps, err
			}
		}
		if stuck {
			return r.decideEach(upper, lower)
		}
	}
	// The two hold the same maps, and the relaxed support is the quicker to search again.
	return lower, nil
}

// solveWhole solves on the whole graph of each world. It returns nil if they are too large.
func (r *refinement) solveWhole() (*Maps, error) {
	supports := make([]*Support, len(r.walks))
	for i, w := range r.walks {
		if w == nil {
			continue
		}
		if supports[i] = w.relaxed; !w.tight {
			supports[i] = w.exact(r.ctx)
		}
		if supports[i] == nil {
			return nil, r.ctx.Err()
		}
	}
	maps, err := r.solve(0, func(i int) *Support { return supports[i] })
	if errors.Is(err, automaton.ErrLimit) {
		return nil, nil
	}
	return maps, err
}

// refuteSome draws maps from between the bounds, and reports whether it found a trace that refutes any.
func (r *refinement) refuteSome(upper, lower *Maps) (some bool, err error) {
	gap, err := between(r.ctx, upper, lower)
	if err != nil {
		return false, err
	}
	for tried, drawn := 0, 0; tried < samplesPerRound && drawn < samplesPerRound*thinnestGap; drawn++ {
		image := gap.Sample(r.rng)
		if lower.holds(image) {
			continue
		}
		tried++
		image = r.simplify(image, upper, lower)
		refuted, err := r.refute(image, upper.classesOf(image))
		if err != nil {
			return false, err
		}
		if some = some || refuted; some && len(r.verdicts) > 0 {
			break
		}
	}
	return some, nil
}

// simplify undoes each misreading that a map can lose and still lie between the bounds.
// A trace that refutes what is left rests on few symbols, and so refutes many other maps too.
func (r *refinement) simplify(image []int, upper, lower *Maps) []int {
	for _, s := range r.rng.Perm(len(image)) {
		simpler := slices.Clone(image)
		if upper.model.injective {
			simpler[slices.Index(image, s)] = image[s]
		}
		if simpler[s] = s; image[s] != s && !lower.holds(simpler) && upper.holds(simpler) {
			image = simpler
		}
	}
	return image
}

// thinnestGap says when maps are drawn from the upper bound as it is: if one in this many lies outside the lower.
const thinnestGap = 4

// between returns some maps of upper, of which a fair share are not in lower. It fixes the reading of one symbol after another.
func between(ctx context.Context, upper, lower *Maps) (*Maps, error) {
	only := slices.Repeat([]class{none}, len(upper.pinned))
	for ratio(lower.count, upper.count) > 1-1.0/thinnestGap {
		symbol, as, least := none, class(none), 2.0
		for s, row := range upper.pairs() {
			for c, n := range row {
				if kept := lower.pairs()[s][c]; only[s] == none && kept.Cmp(n) < 0 && ratio(kept, n) < least {
					symbol, as, least = s, class(c), ratio(kept, n)
				}
			}
		}
		only[symbol] = as
		var err error
		if upper, err = upper.model.within(only).solve(ctx, nil); err != nil || lower.pairs()[symbol][as].Sign() == 0 {
			return upper, err
		}
		if lower, err = lower.model.within(only).solve(ctx, nil); err != nil {
			return nil, err
		}
	}
	return upper, nil
}

// refute reports whether a real trace tells a map from the truth, and keeps the trace. If it finds none it records a verdict.
func (r *refinement) refute(image []int, classes string) (bool, error) {
	if _, known := r.verdicts[classes]; known {
		return false, nil
	}
	proven := true
	for i, w := range r.walks {
		if w == nil || w.tight {
			continue
		}
		for _, m := range r.problems[i].Machines {
			g := differing(m, image)
			if slices.ContainsFunc(r.traces[i], func(trace []int) bool { return g.metOn(trace, w.all) }) {
				return true, nil
			}
			if w.visits > maxWorldVisits {
				return false, errUndecided
			}
			trace, err := w.search(r.ctx, g)
			if trace != nil {
				r.traces[i] = append(r.traces[i], trace)
				return true, nil
			}
			if err != nil && !errors.Is(err, automaton.ErrLimit) {
				return false, err
			}
			proven = proven && err == nil
		}
	}
	r.verdicts[classes] = proven
	return false, nil
}

// decideEach searches for each map between the bounds, if they are few, and returns the upper bound with the lower one attached.
func (r *refinement) decideEach(upper, lower *Maps) (*Maps, error) {
	atLeast := lower.Count()
	if upper.count.Cmp(big.NewInt(maxListed)) <= 0 {
		for image := range upper.All() {
			if lower.holds(image) {
				continue
			}
			classes := upper.classesOf(image)
			if _, err := r.refute(image, classes); r.ctx.Err() != nil {
				return nil, cmp.Or(err, r.ctx.Err())
			}
			if r.verdicts[classes] {
				atLeast.Add(atLeast, big.NewInt(1))
			}
		}
		if tighter, err := r.upperBound(); err == nil {
			upper = tighter
		}
	}
	if atLeast.Cmp(upper.count) < 0 {
		upper.lower, upper.atLeast = lower, atLeast
	}
	return upper, nil
}
