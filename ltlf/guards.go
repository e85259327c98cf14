package ltlf

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/internal/bdd"
	"github.com/nrm/nrm/internal/mtdfa"
)

// MaxLiterals bounds the guards of a Graph, which can be exponentially larger
// than its diagram. At the bound, a file of them takes about 100 MB.
const MaxLiterals = 1 << 23

// ErrGuards is wrapped by the error for guards past MaxLiterals.
var ErrGuards = errors.New("the guards are too long to write out")

// tooManyLiterals is the panic that refuses to spell out guards.
type tooManyLiterals struct{}

// guards spells out sets of letters as sums of cubes.
type guards struct {
	m        *bdd.Manager
	atomAt   []int
	known    map[bdd.Ref][]automaton.Cube
	literals int
}

func newGuards(atomAt []int) *guards {
	return &guards{m: bdd.New(MaxLiterals), atomAt: atomAt, known: map[bdd.Ref][]automaton.Cube{}}
}

func (g *guards) spend(literals int) {
	if g.literals += literals; g.literals > MaxLiterals {
		panic(tooManyLiterals{})
	}
}

func (g *guards) cubes(letters bdd.Ref) []automaton.Cube {
	cubes, ok := g.known[letters]
	for _, cube := range cubes {
		g.spend(len(cube))
	}
	if ok {
		return cubes
	}
	g.m.Cover(letters, func(literals []bdd.Literal) {
		g.spend(len(literals))
		cube := make(automaton.Cube, len(literals))
		for i, l := range literals {
			cube[i] = automaton.Literal{Atom: g.atomAt[l.Level], Holds: l.Value}
		}
		slices.SortFunc(cube, func(a, b automaton.Literal) int { return a.Atom - b.Atom })
		cubes = append(cubes, cube)
	})
	g.known[letters] = cubes
	return cubes
}

// refuseGuards, deferred, turns a refusal to spell out guards into an error.
func refuseGuards(err *error) {
	switch fault := recover(); fault {
	case nil:
	case tooManyLiterals{}, bdd.Full{}:
		*err = fmt.Errorf("%w (over %d literals): %w", ErrGuards, MaxLiterals, automaton.ErrLimit)
	default:
		panic(fault)
	}
}

// Graph spells out the edges. It fails if their guards have over MaxLiterals literals in all.
func (s *Symbolic) Graph() (graph *automaton.Graph, err error) {
	defer refuseGuards(&err)
	g, states := newGuards(s.atomAt), s.states()
	type branch struct {
		to      int
		letters bdd.Ref
	}
	known := map[mtdfa.Ref][]branch{}
	// split returns, in order, the states that lie below r, and the letters that lead to each.
	var split func(r mtdfa.Ref) []branch
	split = func(r mtdfa.Ref) []branch {
		if r.IsLeaf() {
			return []branch{{states.Of(r), bdd.True}}
		}
		if branches, ok := known[r]; ok {
			return branches
		}
		n := s.a.Nodes[r]
		low, high := split(n.Low), split(n.High)
		var branches []branch
		for len(low)+len(high) > 0 {
			var l, h branch
			takeLow, takeHigh := len(high) == 0 || len(low) > 0 && low[0].to <= high[0].to, len(low) == 0 || len(high) > 0 && high[0].to <= low[0].to
			if takeLow {
				l, low = low[0], low[1:]
			}
			if takeHigh {
				h, high = high[0], high[1:]
			}
			branches = append(branches, branch{cmp.Or(l.to, h.to), g.m.Node(n.Level, l.letters, h.letters)})
		}
		known[r] = branches
		return branches
	}
	drawn := make([]automaton.State, len(states.Leaves))
	for q, leaf := range states.Leaves {
		drawn[q] = automaton.State{Name: strconv.Itoa(q), Outcome: s.Outcome(q)}
		for _, b := range split(s.a.Roots[leaf.State()]) {
			drawn[q].Edges = append(drawn[q].Edges, automaton.Edge{To: b.to, Cubes: g.cubes(b.letters)})
		}
	}
	return &automaton.Graph{Symbols: s.Atoms, Props: true, States: drawn}, nil
}

// Cubes returns a formula that is not Temporal as a sum of cubes over the atoms, which must include its own.
// The sum is empty if no set of atoms satisfies it.
func Cubes(f *Formula, atoms []string) (cubes []automaton.Cube, err error) {
	if f.Temporal() {
		return nil, errors.New("a temporal formula is no sum of cubes")
	}
	own := f.Atoms()
	atomAt := make([]int, len(own))
	for level, name := range own {
		if atomAt[level] = slices.Index(atoms, name); atomAt[level] < 0 {
			return nil, CheckAtoms(atoms, own)
		}
	}
	defer refuseGuards(&err)
	g, ts := newGuards(atomAt), newTerms(own)
	var value func(t term) bdd.Ref
	value = func(t term) bdd.Ref {
		if ts.node(t).boolean() {
			return ts.boolean(g.m, t.plain(), value) ^ bdd.Ref(t&1)
		}
		return g.m.Var(ts.node(t).atom) ^ bdd.Ref(t&1)
	}
	return g.cubes(value(ts.lower(f))), nil
}
