package static

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/big"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/internal/spell"
	"github.com/nrm/nrm/rscheck"
)

// Extractor says how concepts are read from an input, and so which maps could be learned.
type Extractor string

const (
	// Shared is one network for all concepts. A map sends each value seen in training to a value.
	Shared Extractor = "shared"
	// PerConcept is a network for each. A map permutes the concepts and sends every value of each to a value.
	PerConcept Extractor = "per-concept"
	// Joint is one network for the whole input. A map sends each seen combination to a combination.
	Joint Extractor = "joint"
)

// Extractors lists the name of each Extractor.
func Extractors() []string { return []string{string(Shared), string(PerConcept), string(Joint)} }

// Count returns the number of maps that give every seen combination its true label, the identity included.
func (t *Task) Count(ctx context.Context, extractor Extractor) (*big.Int, error) {
	if extractor == Joint {
		return t.countJoint()
	}
	maps, err := t.Solve(ctx, extractor)
	if err != nil {
		return nil, err
	}
	return maps.Count(), nil
}

// Solve finds the maps that Count counts, for a Shared or PerConcept extractor.
// They are maps of the symbols that [Task.Symbols] names.
func (t *Task) Solve(ctx context.Context, extractor Extractor) (*rscheck.Maps, error) {
	if n := len(t.Symbols(extractor)); n > rscheck.MaxSymbols {
		return nil, fmt.Errorf("an audit takes %d values at most, not %d: %w", rscheck.MaxSymbols, n, automaton.ErrLimit)
	}
	switch extractor {
	case Shared:
		return t.solveShared(ctx)
	case PerConcept:
		return t.solvePerConcept(ctx)
	case Joint:
		return nil, errors.New("the maps of a joint extractor can be counted, but not listed")
	}
	return nil, spell.Unknown("extractor", string(extractor), Extractors())
}

// Symbols names what an extractor's maps act on: values such as "7" if it is
// Shared, and otherwise the values of each concept in turn, such as "a:7".
func (t *Task) Symbols(extractor Extractor) (symbols []string) {
	if extractor == Shared {
		return t.Concepts[0].Values
	}
	for _, c := range t.Concepts {
		for _, value := range c.Values {
			symbols = append(symbols, c.Name+":"+value)
		}
	}
	return symbols
}

// firstSymbols returns the number, among Symbols, of each concept's first value.
func (t *Task) firstSymbols(extractor Extractor) []int {
	first := make([]int, len(t.Concepts))
	for c := 1; c < len(first) && extractor != Shared; c++ {
		first[c] = first[c-1] + len(t.Concepts[c-1].Values)
	}
	return first
}

// Unseen returns the values that training never shows a Shared extractor.
func (t *Task) Unseen() (values []int) {
	if t.seen == nil {
		return nil
	}
	seen := map[int]bool{}
	for _, i := range t.seen {
		for _, v := range t.combination(i) {
			seen[v] = true
		}
	}
	for v := range t.Concepts[0].Values {
		if !seen[v] {
			values = append(values, v)
		}
	}
	return values
}

// support returns the seen combinations as traces, in which value v of concept c is the symbol first[c]+v.
func (t *Task) support(first []int) *rscheck.Support {
	if t.seen == nil {
		return nil
	}
	traces := make([][]int, len(t.seen))
	for n, i := range t.seen {
		traces[n] = t.combination(i)
		for c := range traces[n] {
			traces[n][c] += first[c]
		}
	}
	return rscheck.Recorded(traces)
}

var errUnshared = errors.New("a shared extractor needs every concept to have the same values, in the same order")

func (t *Task) solveShared(ctx context.Context) (*rscheck.Maps, error) {
	if !t.SharesValues() {
		return nil, errUnshared
	}
	first := t.firstSymbols(Shared)
	if t.sum != nil {
		return rscheck.Solve(ctx, rscheck.Problem{Machines: []*automaton.Machine{t.sum.chain(t.Symbols(Shared), first)}})
	}
	machine, err := t.machine(ctx, t.Symbols(Shared), first, false)
	if err != nil {
		return nil, err
	}
	// Pinning the unseen values counts each map of the seen ones once.
	return rscheck.Solve(ctx, rscheck.Problem{Machines: []*automaton.Machine{machine}, Support: t.support(first), Pins: t.Unseen()})
}

// solvePerConcept lets the machine read the concepts in any order, so that a permutation of them is a map of symbols like any other.
func (t *Task) solvePerConcept(ctx context.Context) (*rscheck.Maps, error) {
	symbols, first := t.Symbols(PerConcept), t.firstSymbols(PerConcept)
	if t.sum != nil {
		return rscheck.Solve(ctx, rscheck.Problem{Machines: []*automaton.Machine{t.sum.pairing(symbols, first)}})
	}
	machine, err := t.machine(ctx, symbols, first, true)
	if err != nil {
		return nil, err
	}
	labelled := rscheck.Problem{Machines: []*automaton.Machine{machine}, Support: t.support(first)}
	if t.seen == nil {
		return rscheck.Solve(ctx, labelled)
	}
	// A task with one label, seen in full, admits just the maps that keep each concept's values together.
	blank := &Task{Concepts: t.Concepts, labels: make([]int32, len(t.labels))}
	together, err := blank.machine(ctx, symbols, first, true)
	if err != nil {
		return nil, err
	}
	return rscheck.Solve(ctx, labelled, rscheck.Problem{Machines: []*automaton.Machine{together}})
}

// maxDigits bounds a joint count, which is doubly exponential. A million digits take under a second to write out.
const maxDigits = 1e6

// countJoint is the closed form: each seen combination may go to any other with its label.
func (t *Task) countJoint() (*big.Int, error) {
	if !t.Listed() {
		return nil, fmt.Errorf("a joint extractor's maps are counted only where the combinations can be listed, and %w", errTooMany)
	}
	exponents, digits := map[int]int64{}, 0.0
	for label, seen := range t.seenSizes() {
		exponents[t.sizes[label]] += int64(seen)
		digits += float64(seen) * math.Log10(float64(t.sizes[label]))
	}
	if digits > maxDigits {
		return nil, fmt.Errorf("there are about 10^%.0f maps, and only counts of up to %.0f digits are written out: %w", digits, maxDigits, automaton.ErrLimit)
	}
	count := big.NewInt(1)
	for size, seen := range exponents {
		count.Mul(count, new(big.Int).Exp(big.NewInt(int64(size)), big.NewInt(seen), nil))
	}
	return count, nil
}
