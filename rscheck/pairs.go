package rscheck

import (
	"math/big"
	"slices"
)

// Reading says that a symbol is read as another.
type Reading struct{ Symbol, As int }

// Readings returns every misreading that some admitted map makes.
func (m *Maps) Readings() (readings []Reading) {
	for s := range m.pinned {
		for _, t := range m.possible(s) {
			if t != s {
				readings = append(readings, Reading{s, t})
			}
		}
	}
	return readings
}

// possible returns, in order, the symbols that some admitted map reads s as.
func (m *Maps) possible(s int) (images []int) {
	for c, maps := range m.pairs()[s] {
		if maps.Sign() > 0 {
			images = append(images, m.images(s, class(c))...)
		}
	}
	slices.Sort(images)
	return images
}

// Pair returns the number of admitted maps that read symbol s as t.
func (m *Maps) Pair(s, t int) *big.Int {
	if c := m.model.classOf[t]; slices.Contains(m.images(s, c), t) {
		return new(big.Int).Set(m.pairs()[s][c])
	}
	return new(big.Int)
}

// Shares returns, at [s][t], the share of the admitted maps that read s as t.
func (m *Maps) Shares() [][]float64 {
	shares := make([][]float64, len(m.pinned))
	for s := range shares {
		for t := range shares {
			shares[s] = append(shares[s], ratio(m.Pair(s, t), m.count))
		}
	}
	return shares
}

func ratio(a, b *big.Int) float64 {
	r, _ := new(big.Float).Quo(new(big.Float).SetInt(a), new(big.Float).SetInt(b)).Float64()
	return r
}

// countPairs returns, at [s][c], the number of maps that read s as one given member of class c.
func (m *Maps) countPairs() [][]*big.Int {
	pairs := make([][]*big.Int, len(m.pinned))
	for s := range pairs {
		for range m.free {
			pairs[s] = append(pairs[s], new(big.Int))
		}
	}
	// A nodeCount's flow says, for each of its classes, in how many ways the path
	// from the root can be chosen so that the class is renamed to each other.
	type flow []map[class]*big.Int
	flows := map[*nodeCount]flow{m.root(): make(flow, len(m.free))}
	for c := range m.free {
		flows[m.root()][c] = map[class]*big.Int{class(c): big.NewInt(1)}
	}
	var product big.Int
	for _, t := range slices.Backward(m.nodeCounts) {
		in := flows[t]
		delete(flows, t)
		for _, choice := range t.choices {
			each := t.total()
			each.Quo(each, big.NewInt(int64(m.ways(choice, t.sizes))))
			for _, c := range choice.classes {
				for to, paths := range in[c] {
					pairs[choice.symbol][to].Add(pairs[choice.symbol][to], product.Mul(paths, each))
				}
			}
		}
		for i, child := range t.children {
			if flows[child] == nil {
				flows[child] = make(flow, len(m.free))
			}
			out := flows[child]
			for c, load := range child.load {
				if load == 0 {
					continue
				}
				if out[c] == nil {
					out[c] = map[class]*big.Int{}
				}
				for to, paths := range in[t.branches[i].rename.of(class(c))] {
					if out[c][to] == nil {
						out[c][to] = new(big.Int)
					}
					out[c][to].Add(out[c][to], product.Mul(paths, t.own))
				}
			}
		}
	}
	if m.model.injective {
		arrangements := m.arrangements()
		for s, row := range pairs {
			for c, n := range row {
				if n.Sign() > 0 {
					n.Mul(n, arrangements).Quo(n, big.NewInt(int64(len(m.images(s, class(c))))))
				}
			}
		}
	}
	return pairs
}
