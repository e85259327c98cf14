package static

import (
	"cmp"
	"fmt"
	"maps"
	"math/big"
	"slices"
	"strconv"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/parser"

	"github.com/nrm/nrm/automaton"
)

// sum is a label that adds up a whole number from each concept. Its machine takes the concepts from the
// finest term to the coarsest, and keeps what is still to be added: for two numbers in digits, that is the carry.
type sum struct {
	order []int
	// least is the least label, and terms holds what each value adds to it, by step.
	least int64
	terms [][]int64
	// What the steps from t on can add is at most most[t], and a multiple of unit[t].
	most, unit []int64
}

const (
	// maxSum is the largest label that an expression gives exactly, even through floats.
	maxSum = 1 << 53
	// Up to smallSum combinations a sum is treated as any other label, so that an audit can follow the combinations that data shows.
	smallSum = 1<<12 - 1
	// maxCarries bounds the states of a sum's machine between two steps.
	maxCarries = 1 << 12
)

// asSum returns a label as a sum, or nil if it is none. It reports no error, since listing the combinations will.
func asSum(text string, concepts []Concept, names []string, label func([]int) (string, error)) *sum {
	tree, err := parser.Parse(text)
	if err != nil || !additive(tree.Node, names) {
		return nil
	}
	total := func(concept, value int) int64 {
		combination := make([]int, len(concepts))
		combination[concept] = value
		name, unlabelled := label(combination)
		n, notWhole := strconv.ParseInt(name, 10, 54)
		err = cmp.Or(err, unlabelled, notWhole)
		return n
	}
	base, terms := total(0, 0), make([][]int64, len(concepts))
	for c, concept := range concepts {
		for v := range concept.Values {
			terms[c] = append(terms[c], total(c, v)-base)
		}
	}
	if err != nil {
		return nil
	}
	return newSum(base, terms)
}

// additive reports whether an expression is a sum of terms that each name at most one concept.
func additive(node ast.Node, concepts []string) bool {
	if named(node, concepts) <= 1 {
		return true
	}
	switch n := node.(type) {
	case *ast.UnaryNode:
		return (n.Operator == "-" || n.Operator == "+") && additive(n.Node, concepts)
	case *ast.BinaryNode:
		scaled := n.Operator == "*" && min(named(n.Left, concepts), named(n.Right, concepts)) == 0
		return (n.Operator == "+" || n.Operator == "-" || scaled) && additive(n.Left, concepts) && additive(n.Right, concepts)
	}
	return false
}

// named counts the concepts that an expression names. Any other name, such as $env, might stand for several.
func named(node ast.Node, concepts []string) int {
	found := names{}
	ast.Walk(&node, found)
	for name := range found {
		if !slices.Contains(concepts, name) {
			return len(concepts) + 1
		}
	}
	return len(found)
}

type names map[string]bool

func (n names) Visit(node *ast.Node) {
	if identifier, ok := (*node).(*ast.IdentifierNode); ok {
		n[identifier.Value] = true
	}
}

func gcd(a, b int64) int64 { return new(big.Int).GCD(nil, nil, big.NewInt(a), big.NewInt(b)).Int64() }

// newSum returns nil if the labels are too large, or the machine would have too many states.
func newSum(base int64, terms [][]int64) *sum {
	n := len(terms)
	s, units := &sum{least: base, most: make([]int64, n+1), unit: make([]int64, n+1)}, make([]int64, n)
	for c, row := range terms {
		least := slices.Min(row)
		for v := range row {
			row[v] -= least
			units[c] = gcd(units[c], row[v])
		}
		s.order, s.least = append(s.order, c), s.least+least
	}
	slices.SortStableFunc(s.order, func(a, b int) int { return cmp.Compare(units[a], units[b]) })
	s.terms = make([][]int64, n)
	for t, c := range slices.Backward(s.order) {
		s.terms[t], s.most[t], s.unit[t] = terms[c], s.most[t+1]+slices.Max(terms[c]), gcd(s.unit[t+1], units[c])
		if s.most[t] > maxSum {
			return nil
		}
	}
	for t := range n {
		if min(s.most[t], s.most[0]-s.most[t])/max(s.unit[t], 1) > maxCarries {
			return nil
		}
	}
	if s.least < -maxSum || s.least+s.most[0] > maxSum {
		return nil
	}
	return s
}

// walk visits each way to read a step that leaves something which the later steps might add. It returns the number of states.
func (s *sum) walk(label int64, visit func(step int, from, to int32, value int)) (states int32, reached bool) {
	layer, next, states := map[int64]int32{label - s.least: 0}, map[int64]int32{}, 1
	for t, terms := range s.terms {
		for _, left := range slices.Sorted(maps.Keys(layer)) {
			for value, term := range terms {
				rest := left - term
				if rest < 0 || rest > s.most[t+1] || rest%max(s.unit[t+1], 1) != 0 {
					continue
				}
				if _, met := next[rest]; !met {
					next[rest], states = states, states+1
				}
				visit(t, layer[left], next[rest], value)
			}
		}
		layer, next = next, layer
		clear(next)
	}
	return states, len(layer) > 0
}

// label returns that of a combination.
func (s *sum) label(combination []int) int64 {
	label := s.least
	for t, c := range s.order {
		label += s.terms[t][combination[c]]
	}
	return label
}

func (s *sum) reaches(label int64) bool {
	_, reached := s.walk(label, func(int, int32, int32, int) {})
	return reached
}

func (s *sum) arcs(label int64, first []int) (int, []automaton.Arc) {
	var arcs []automaton.Arc
	states, _ := s.walk(label, func(t int, from, to int32, value int) {
		arcs = append(arcs, automaton.Arc{From: from, Symbol: int32(first[s.order[t]] + value), To: to, Signal: int32((t + 1) / len(s.terms)), Weight: 1})
	})
	return int(states), arcs
}

// chain returns a machine that admits the same maps as the sum does when all combinations are seen. Such a map must move each term by
// a constant, which among finitely many values can only be 0. So the machine pays on each step for the term that was read.
func (s *sum) chain(symbols []string, first []int) *automaton.Machine {
	n, k := len(s.terms), len(symbols)
	done, failed := int32(n), int32(n+1)
	m := &automaton.Machine{
		Table:    automaton.Table{Symbols: symbols, Next: slices.Concat(slices.Repeat([]int32{failed}, n*k), slices.Repeat([]int32{done}, k), slices.Repeat([]int32{failed}, k))},
		Rewards:  make([]float64, (n+2)*k),
		Outcomes: append(make([]automaton.Outcome, n), automaton.Success, automaton.Failure),
	}
	for t, terms := range s.terms {
		for value, term := range terms {
			cell := t*k + first[s.order[t]] + value
			m.Next[cell], m.Rewards[cell] = int32(t+1), float64(slices.Index(terms, term)+1)
		}
	}
	return m
}

// pairing is chain for maps that may also permute the concepts. One concept can only become another that has the same set of terms,
// since it needs all of its own there, and the permutation comes back to it. So the machine reads any two values:
// it pays for the first one's term and set of terms, and then for whether both are of one concept.
func (s *sum) pairing(symbols []string, first []int) *automaton.Machine {
	n, k := len(s.terms), len(symbols)
	done := int32(n + 1)
	m := &automaton.Machine{
		Table:    automaton.Table{Symbols: symbols, Next: slices.Repeat([]int32{done}, (n+2)*k)},
		Rewards:  make([]float64, (n+2)*k),
		Outcomes: append(make([]automaton.Outcome, n+1), automaton.Success),
	}
	numbers := map[string]int{}
	for t, terms := range s.terms {
		set := slices.Compact(slices.Sorted(slices.Values(terms)))
		key := fmt.Sprint(set)
		numbers[key] = cmp.Or(numbers[key], t+1)
		for value, term := range terms {
			symbol := first[s.order[t]] + value
			m.Next[symbol], m.Rewards[symbol] = int32(t+1), float64(numbers[key]*k+slices.Index(set, term))
			m.Rewards[(t+1)*k+symbol] = 1
		}
	}
	return m
}
