package rscheck

import (
	"cmp"
	"encoding/binary"
	"iter"
	"math/big"
	"math/rand/v2"
	"slices"
	"sync"
)

// Maps is the set of admitted maps, in a form whose size does not depend on how
// many there are. Its methods may be called from several goroutines.
//
// Unless it is [Maps.Exact], it holds every map that was not ruled out.
type Maps struct {
	model  *model
	pinned []bool
	// free lists the members of each class that a symbol with no pin may be read as.
	free [][]int
	// nodeCounts lists each nodeCount after those of its branches; the root's is last.
	nodeCounts []*nodeCount
	count      *big.Int
	pairs      func() [][]*big.Int
	work       int
	// Where only bounds are known, lower holds maps that are admitted for certain, and atLeast counts all that are proven to be.
	lower   *Maps
	atLeast *big.Int
}

// nodeCount counts the maps of a node. A symmetry may exchange classes of different
// sizes, so a node has one nodeCount for each list of sizes that it is reached with.
type nodeCount struct {
	*node
	sizes    []int
	children []*nodeCount
	// own counts the node's choices, and below the maps of its branches.
	own, below *big.Int
}

func (t *nodeCount) total() *big.Int { return new(big.Int).Mul(t.own, t.below) }

// newMaps counts what a search found. If it stopped early, that is a lower bound.
func newMaps(model *model, pinned []bool, root *node, work int, stopped error) (*Maps, error) {
	if root == nil {
		return nil, &Incomplete{big.NewInt(1), stopped}
	}
	m := &Maps{model: model, pinned: pinned, work: work}
	m.pairs = sync.OnceValue(m.countPairs)
	for _, members := range model.members {
		m.free = append(m.free, slices.DeleteFunc(slices.Clone(members), func(s int) bool { return model.injective && pinned[s] }))
	}
	sizes := model.sizes()
	if model.injective {
		// The diagram says which class each symbol goes to; arrangements counts the rest.
		sizes = slices.Repeat([]int{1}, len(sizes))
	}
	m.count = m.nodeCount(root, sizes, map[string]*nodeCount{}).total()
	m.count.Mul(m.count, m.arrangements())
	if stopped != nil {
		return nil, &Incomplete{m.count, stopped}
	}
	return m, nil
}

// arrangements returns the number of ways to deal out the members of every class, if maps are injective.
func (m *Maps) arrangements() *big.Int {
	ways := big.NewInt(1)
	if m.model.injective {
		for _, free := range m.free {
			ways.Mul(ways, new(big.Int).MulRange(1, int64(len(free))))
		}
	}
	return ways
}

func (m *Maps) nodeCount(n *node, sizes []int, memo map[string]*nodeCount) *nodeCount {
	key := binary.AppendUvarint(nil, uint64(n.id))
	for c, load := range n.load {
		if load > 0 {
			key = binary.AppendUvarint(key, uint64(sizes[c]))
		}
	}
	if t, ok := memo[string(key)]; ok {
		return t
	}
	t := &nodeCount{node: n, sizes: sizes, own: big.NewInt(1), below: new(big.Int)}
	for _, c := range n.choices {
		t.own.Mul(t.own, big.NewInt(int64(m.ways(c, sizes))))
	}
	if len(n.branches) == 0 {
		t.below.SetInt64(1)
	}
	for _, b := range n.branches {
		renamed := sizes
		if b.rename != nil {
			renamed = make([]int, len(sizes))
			for c, to := range b.rename {
				renamed[c] = sizes[to]
			}
		}
		child := m.nodeCount(b.node, renamed, memo)
		t.children = append(t.children, child)
		t.below.Add(t.below, child.total())
	}
	memo[string(key)], m.nodeCounts = t, append(m.nodeCounts, t)
	return t
}

// ways returns the number of symbols that a choice offers.
func (m *Maps) ways(c choice, sizes []int) (n int) {
	if m.pinned[c.symbol] {
		return 1
	}
	for _, class := range c.classes {
		n += sizes[class]
	}
	return n
}

func (m *Maps) root() *nodeCount { return m.nodeCounts[len(m.nodeCounts)-1] }

// images returns the members of a class that symbol s may be read as.
func (m *Maps) images(s int, c class) []int {
	if m.pinned[s] {
		return []int{s}
	}
	return m.free[c]
}

// offered returns, in order, the symbols that a choice offers after a renaming.
func (m *Maps) offered(c choice, view renaming) (symbols []int) {
	for _, class := range c.classes {
		symbols = append(symbols, m.images(c.symbol, view.of(class))...)
	}
	slices.Sort(symbols)
	return symbols
}

// Symbols returns the alphabet that the maps are of. The caller must not change it.
func (m *Maps) Symbols() []string { return m.model.symbols }

// Count returns the number of admitted maps, the identity included.
func (m *Maps) Count() *big.Int { return new(big.Int).Set(m.count) }

// Exact is false where a world had too many layouts to decide on every map. Count is then an upper bound.
func (m *Maps) Exact() bool { return m.lower == nil }

// AtLeast returns the number of maps that are proven to be admitted: Count, if that is exact.
func (m *Maps) AtLeast() *big.Int { return new(big.Int).Set(cmp.Or(m.atLeast, m.count)) }

// Certain returns maps that are admitted for certain: all of them, if m is exact.
func (m *Maps) Certain() *Maps { return cmp.Or(m.lower, m) }

// holds reports whether a map that keeps to the pins, and is injective if it must be, is among these.
func (m *Maps) holds(image []int) bool {
	var within func(n *node, view renaming) bool
	within = func(n *node, view renaming) bool {
		for _, c := range n.choices {
			if !slices.ContainsFunc(c.classes, func(d class) bool { return view.of(d) == m.model.classOf[image[c.symbol]] }) {
				return false
			}
		}
		return len(n.branches) == 0 || slices.ContainsFunc(n.branches, func(b branch) bool { return within(b.node, view.after(b.rename)) })
	}
	return within(m.root().node, nil)
}

// classesOf returns a key that two maps share if no task tells them apart.
func (m *Maps) classesOf(image []int) string {
	classes := make([]class, len(image))
	for s, t := range image {
		classes[s] = m.model.classOf[t]
	}
	return string(appendClasses(nil, classes))
}

// Alike returns the symbols in groups that every task treats the same.
func (m *Maps) Alike() [][]int {
	groups := make([][]int, len(m.model.members))
	for c, members := range m.model.members {
		groups[c] = slices.Clone(members)
	}
	return groups
}

// All yields each admitted map as it is asked for. The identity comes first,
// and the same problem always gives the same order.
func (m *Maps) All() iter.Seq[[]int] {
	return func(yield func([]int) bool) {
		k := len(m.pinned)
		offers, image, taken := make([][]int, k), make([]int, k), make([]bool, k)
		var pick func(s int) bool
		pick = func(s int) bool {
			if s == k {
				return yield(slices.Clone(image))
			}
			for _, t := range offers[s] {
				if taken[t] {
					continue
				}
				image[s], taken[t] = t, m.model.injective
				if !pick(s + 1) {
					return false
				}
				taken[t] = false
			}
			return true
		}
		var walk func(n *node, view renaming) bool
		walk = func(n *node, view renaming) bool {
			for _, c := range n.choices {
				offers[c.symbol] = ownFirst(m.offered(c, view), c.symbol)
			}
			for _, b := range n.branches {
				if !walk(b.node, view.after(b.rename)) {
					return false
				}
			}
			return len(n.branches) > 0 || pick(0)
		}
		walk(m.root().node, nil)
	}
}

// Sample draws an admitted map, each as likely as any other.
func (m *Maps) Sample(rng *rand.Rand) []int {
	image, taken := make([]int, len(m.pinned)), make([]bool, len(m.pinned))
	var view renaming
	for t := m.root(); ; {
		for _, c := range t.choices {
			offer := slices.DeleteFunc(m.offered(c, view), func(t int) bool { return taken[t] })
			image[c.symbol] = offer[rng.IntN(len(offer))]
			taken[image[c.symbol]] = m.model.injective
		}
		if len(t.children) == 0 {
			return image
		}
		i := 0
		for left := rng.Float64(); i < len(t.children)-1; i++ {
			if left -= ratio(t.children[i].total(), t.below); left < 0 {
				break
			}
		}
		t, view = t.children[i], view.after(t.branches[i].rename)
	}
}
