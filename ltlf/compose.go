package ltlf

import (
	"cmp"
	"math"
	"math/bits"
	"slices"

	"github.com/nrm/nrm/internal/mtdfa"
)

// compiler translates the temporal parts of a formula one by one, and joins them by products.
type compiler struct {
	*terms
	root    term
	letters letters
	// line holds the atoms with related ones side by side, and place holds each atom's index in it.
	line, place []int
}

// newCompiler prepares a formula over atoms that include its own. The caller chooses the letters.
func newCompiler(f *Formula, atoms []string) *compiler {
	c := &compiler{terms: newTerms(atoms)}
	c.root = c.lower(f)
	c.line = c.order(c.root)
	c.place = places(c.line, len(atoms))
	return c
}

// translate returns the minimal automaton of a term.
func (c *compiler) translate(t term) *mtdfa.Automaton {
	t = c.distribute(t.plain().not()).not() ^ t&1
	n := c.node(t)
	var a *mtdfa.Automaton
	switch {
	case n.temporal() && n.op == And:
		a = multiply(c.factors(t.plain())).Automaton
	case n.temporal() && n.op == Iff:
		a = mtdfa.Iff(c.translate(n.args[0]), c.translate(n.args[1])).Minimize()
	default:
		return c.progress(t).Minimize()
	}
	if t.negated() {
		return a.Negated()
	}
	return a
}

// distribute turns G(a & b) into G a & G b, for the conjuncts that hold an Until or a Since.
// The others stay under one G, since they are cheaper together than apart.
func (c *compiler) distribute(t term) term {
	if !c.isAlways(t) {
		return t
	}
	body := c.node(t).args[1].not()
	if n := c.node(body); body.negated() || n.op != And || !n.unbounded {
		return t
	}
	var apart, together []term
	for _, arg := range c.node(body).args {
		if c.node(arg).unbounded {
			apart = append(apart, c.always(arg))
		} else {
			together = append(together, arg)
		}
	}
	return c.and(append(apart, c.always(c.and(together...)))...)
}

// conjuncts flattens a conjunction. All that it says of the first letter alone
// becomes one conjunct, and all that it says of every letter another.
func (c *compiler) conjuncts(t term) []term {
	var first, every, rest []term
	var add func(t term)
	add = func(t term) {
		t = c.distribute(t)
		switch n := c.node(t); {
		case !n.temporal():
			first = append(first, t)
		case n.op == And && !t.negated():
			for _, arg := range n.args {
				add(arg)
			}
		case c.isAlways(t) && n.depth == 1:
			every = append(every, n.args[1].not())
		default:
			rest = append(rest, t)
		}
	}
	add(t)
	rest = append(rest, c.and(first...), c.always(c.and(every...)))
	return slices.DeleteFunc(rest, func(t term) bool { return t == termTrue })
}

// factor is an automaton that waits to be multiplied.
type factor struct {
	*mtdfa.Automaton
	// atoms has a bit for the place of each atom that it reads. Far places may share a bit, which only blurs an estimate.
	atoms  [4]uint64
	centre float64 // the mean of those places
}

// factors translates the conjuncts of a term, and lines them up as their atoms are.
func (c *compiler) factors(t term) []factor {
	var fs []factor
	for _, t := range c.conjuncts(t) {
		f, count := factor{Automaton: c.translate(t)}, 0.0
		c.visit(t, func(t term) {
			if n := c.node(t); n.op == Atom {
				place := c.place[n.atom]
				f.atoms[place/64%len(f.atoms)] |= 1 << (place % 64)
				count++
				f.centre += (float64(place) - f.centre) / count
			}
		})
		fs = append(fs, f)
	}
	slices.SortStableFunc(fs, func(a, b factor) int { return cmp.Compare(a.centre, b.centre) })
	return fs
}

// multiply returns the product of factors, always taking next the pair that looks cheapest.
func multiply(fs []factor) factor {
	const (
		most  = 128 // factors to choose among, since choosing takes quadratic time
		reach = 32  // factors farther apart than this seldom share an atom
	)
	if len(fs) > most {
		fs = []factor{multiply(fs[:len(fs)/2]), multiply(fs[len(fs)/2:])}
	}
	for len(fs) > 1 {
		first, second, least := 0, 0, math.Inf(1)
		for i := range fs {
			for j := i + 1; j < min(len(fs), i+1+reach); j++ {
				if cost := fs[i].cost(&fs[j]); cost < least {
					first, second, least = i, j, cost
				}
			}
		}
		a, b := &fs[first], &fs[second]
		a.Automaton = mtdfa.And(a.Automaton, b.Automaton).Minimize()
		for w := range a.atoms {
			a.atoms[w] |= b.atoms[w]
		}
		fs = slices.Delete(fs, second, second+1)
	}
	return fs[0]
}

// cost ranks a product. Small factors come first, and so do those that read the
// same atoms: they constrain each other, so their product may well shrink.
func (a *factor) cost(b *factor) float64 {
	var shared, inA, inB int
	for w := range a.atoms {
		shared += bits.OnesCount64(a.atoms[w] & b.atoms[w])
		inA += bits.OnesCount64(a.atoms[w])
		inB += bits.OnesCount64(b.atoms[w])
	}
	overlap := float64(shared) / float64(max(1, min(inA, inB)))
	small, large := math.Log(float64(min(len(a.Roots), len(b.Roots)))), math.Log(float64(max(len(a.Roots), len(b.Roots))))
	return small + (large-overlap*(small+large))/2
}
