package induce

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/nrm/nrm/internal/vec"
)

// kind is some frames that were read as one symbol and look alike. The search gives them all one symbol.
type kind struct {
	readAs, frames int
	// cut numbers the split that parted it from the kind before, the clearest being 1. It is 0 for the first of a symbol.
	cut int
}

// group is the steps of a kind, and the two halves that it would split into.
type group struct {
	members []int
	halves  [2][]int
	worth   float64
	cut     int
}

// cluster groups the steps by symbol, and then halves groups by their looks
// (bisecting k-means). Halves stay side by side, so neighbours look alike.
func cluster(steps []Step, symbols int, rng *rand.Rand) (groups []group) {
	// The splits follow the symbols in use, and not their bound, so that a loose bound does no harm.
	const leastSplits, splitsPerSymbol = 16, 2
	bySymbol := make([][]int, symbols)
	for i, s := range steps {
		bySymbol[s.Symbol] = append(bySymbol[s.Symbol], i)
	}
	for _, members := range bySymbol {
		if len(members) > 0 {
			groups = append(groups, newGroup(steps, members, rng))
		}
	}
	for cut := range leastSplits + splitsPerSymbol*len(groups) {
		best := slices.MaxFunc(groups, func(a, b group) int { return cmp.Compare(a.worth, b.worth) })
		if best.worth == 0 {
			break
		}
		i := slices.IndexFunc(groups, func(g group) bool { return g.worth == best.worth })
		groups = slices.Replace(groups, i, i+1, newGroup(steps, best.halves[0], rng), newGroup(steps, best.halves[1], rng))
		groups[i].cut, groups[i+1].cut = best.cut, cut+1
	}
	return groups
}

func newGroup(steps []Step, members []int, rng *rand.Rand) group {
	const passes = 4
	g := group{members: members}
	// The second centre is drawn by its squared distance from the first, as in k-means++.
	first := steps[members[rng.IntN(len(members))]].Embedding
	second, total := first, 0.0
	for _, i := range members {
		d := float64(vec.SquaredDistance(first, steps[i].Embedding))
		if total += d; rng.Float64()*total < d {
			second = steps[i].Embedding
		}
	}
	centres := [2][]float32{first, second}
	for range passes {
		g.halves = [2][]int{g.halves[0][:0], g.halves[1][:0]}
		for _, i := range members {
			side := 0
			if vec.SquaredDistance(steps[i].Embedding, centres[1]) < vec.SquaredDistance(steps[i].Embedding, centres[0]) {
				side = 1
			}
			g.halves[side] = append(g.halves[side], i)
		}
		if len(g.halves[0]) == 0 || len(g.halves[1]) == 0 {
			return g
		}
		centres = [2][]float32{centre(steps, g.halves[0]), centre(steps, g.halves[1])}
	}
	// A split is worth the variance that it explains. The root keeps noise among
	// common frames from outweighing a true difference among rare ones.
	a, b := float64(len(g.halves[0])), float64(len(g.halves[1]))
	g.worth = a * b / (a + b) * float64(vec.SquaredDistance(centres[0], centres[1])) / math.Sqrt(a+b)
	return g
}

func centre(steps []Step, members []int) []float32 {
	mean := make([]float32, len(steps[0].Embedding))
	for _, i := range members {
		for j, x := range steps[i].Embedding {
			mean[j] += x
		}
	}
	for j := range mean {
		mean[j] /= float32(len(members))
	}
	return mean
}
