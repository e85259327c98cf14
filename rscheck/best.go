package rscheck

import (
	"cmp"
	"context"
	"math"
	"slices"
)

// forbidden is the score of a reading that must not be used. Real scores of all
// symbols together stay far below its size, and a forbidden one for each cannot overflow.
const forbidden = -1 << 52

// bestSearch finds the admitted map with the highest score, by branch and bound on the diagram.
type bestSearch struct {
	ctx context.Context
	// score[s][c] is the worth of reading s as a member of class c.
	score     [][]int64
	at, best  []class
	bestScore int64
	effort    int
	placed    []bool
}

// exhaustive is the effort that makes bestMap exact.
const exhaustive = math.MaxInt

// bestMap returns the class of each symbol under the admitted map with the
// highest total score, or nil if every map uses a forbidden reading. Once it has
// a map, it visits no more nodes than effort allows in search of a better one.
func (m *Maps) bestMap(ctx context.Context, effort int, score func(s int, c class) int64) ([]class, error) {
	return m.bestMapBy(ctx, effort, m.scores(score))
}

// scores returns a row for each symbol, in which the classes that no admitted map takes it to are forbidden.
func (m *Maps) scores(score func(s int, c class) int64) (table [][]int64) {
	for s, row := range m.pairs() {
		table = append(table, slices.Repeat([]int64{forbidden}, len(row)))
		for c, maps := range row {
			if maps.Sign() > 0 {
				table[s][c] = score(s, class(c))
			}
		}
	}
	return table
}

// bestMapBy is bestMap for a table from scores.
func (m *Maps) bestMapBy(ctx context.Context, effort int, scores [][]int64) ([]class, error) {
	f := &bestSearch{ctx: ctx, score: scores, effort: effort, at: make([]class, len(m.pinned)), placed: make([]bool, len(m.pinned)), bestScore: forbidden / 2}
	f.visit(m.root().node, nil, 0)
	return f.best, ctx.Err()
}

func (f *bestSearch) visit(n *node, view renaming, sum int64) {
	for _, choice := range n.choices {
		s := choice.symbol
		f.at[s] = view.of(slices.MaxFunc(choice.classes, func(c, d class) int {
			return cmp.Compare(f.score[s][view.of(c)], f.score[s][view.of(d)])
		}))
		sum += f.score[s][f.at[s]]
		f.placed[s] = true
	}
	if len(n.branches) == 0 && sum > f.bestScore {
		f.best, f.bestScore = slices.Clone(f.at), sum
	}
	type option struct {
		node  *node
		view  renaming
		bound int64
	}
	options := make([]option, len(n.branches))
	for i, b := range n.branches {
		view := view.after(b.rename)
		options[i] = option{b.node, view, sum + f.bound(b.node, view)}
	}
	slices.SortStableFunc(options, func(a, b option) int { return cmp.Compare(b.bound, a.bound) })
	for _, o := range options {
		if o.bound > f.bestScore && (f.best == nil || f.effort > 0) && f.ctx.Err() == nil {
			f.effort--
			f.visit(o.node, o.view, sum)
		}
	}
	for _, choice := range n.choices {
		f.placed[choice.symbol] = false
	}
}

// bound returns the most that the symbols not yet placed could score within the
// node's own choices and its load on each class. That is an assignment problem,
// solved by adding one symbol at a time along the best chain of displacements.
func (f *bestSearch) bound(n *node, view renaming) (total int64) {
	var classes []class
	var room []int16
	load := slices.Clone(n.load)
	settled := slices.Clone(f.placed)
	for _, choice := range n.choices {
		best := int64(forbidden)
		for _, c := range choice.classes {
			best = max(best, f.score[choice.symbol][view.of(c)])
			load[c]--
		}
		total += best
		settled[choice.symbol] = true
	}
	for c, n := range load {
		if n > 0 {
			classes, room = append(classes, view.of(class(c))), append(room, n)
		}
	}
	type assignment struct{ symbol, at int }
	var assigned []assignment
	gain, via := make([]int64, len(classes)), make([]int, len(classes))
	for s, done := range settled {
		if done {
			continue
		}
		for i, c := range classes {
			gain[i], via[i] = f.score[s][c], none
		}
		for improved := true; improved; {
			improved = false
			for j, other := range assigned {
				if room[other.at] > 0 {
					continue
				}
				score := f.score[other.symbol]
				vacated := gain[other.at] - score[classes[other.at]]
				for i, c := range classes {
					if vacated+score[c] > gain[i] {
						gain[i], via[i], improved = vacated+score[c], j, true
					}
				}
			}
		}
		end := none
		for i := range classes {
			if room[i] > 0 && (end == none || gain[i] > gain[end]) {
				end = i
			}
		}
		total += gain[end]
		room[end]--
		for via[end] != none {
			j := via[end]
			end, assigned[j].at = assigned[j].at, end
		}
		assigned = append(assigned, assignment{s, end})
	}
	return total
}

// expand turns a class for each symbol into a map. Within a class it picks the
// members that preference rates highest, and the symbol itself in a tie.
func (m *Maps) expand(classes []class, preference func(s, t int) float64) []int {
	var readings []Reading
	for s, c := range classes {
		for _, t := range m.images(s, c) {
			readings = append(readings, Reading{s, t})
		}
	}
	moved := func(r Reading) int { return min(max(r.Symbol-r.As, r.As-r.Symbol), 1) }
	slices.SortStableFunc(readings, func(a, b Reading) int {
		return cmp.Or(cmp.Compare(preference(b.Symbol, b.As), preference(a.Symbol, a.As)), moved(a)-moved(b))
	})
	image, taken := slices.Repeat([]int{none}, len(classes)), make([]bool, len(classes))
	for _, r := range readings {
		if image[r.Symbol] == none && !taken[r.As] {
			image[r.Symbol], taken[r.As] = r.As, m.model.injective
		}
	}
	return image
}
