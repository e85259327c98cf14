// Package static counts the reasoning shortcuts of a task with no time in it: a
// label computed from a few concepts, such as the sum of two digits.
//
// The task becomes a reward machine that reads one concept a step and pays the
// label at the end, so the counting is done by [rscheck.Solve].
package static

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/big"
	"slices"

	"github.com/nrm/nrm/automaton"
)

// MaxCombinations bounds the combinations of values, each of which is labelled
// in turn. It allows 22 bits or six digits, in a few seconds.
const MaxCombinations = 1 << 22

// Concept is something that an extractor reads from an input.
type Concept struct {
	Name   string   `json:"name"`
	Values []string `json:"values"`
}

// Task is a label for each combination of the concepts' values. A combination
// gives each concept the index of its value.
type Task struct {
	Concepts []Concept
	// labels numbers the label of each combination, the last concept varying fastest.
	labels []int32
	// sizes counts the combinations with each label.
	sizes []int
	// numbers takes each label's name to its number.
	numbers map[string]int32
	// seen lists the distinct combinations seen in training, by their place in labels. Nil means all.
	seen []int
	// sum is set for a large task whose label is one. The labels may then not be listed.
	sum *sum
}

// New returns the task in which label names the label of each combination.
// Training sees the combinations in seen, or all of them if that is nil.
func New(ctx context.Context, concepts []Concept, label func(combination []int) (string, error), seen [][]int) (*Task, error) {
	if err := checkConcepts(concepts); err != nil {
		return nil, err
	}
	combinations, err := countCombinations(concepts)
	if err != nil {
		return nil, err
	}
	t := &Task{Concepts: concepts, labels: make([]int32, combinations), numbers: map[string]int32{}}
	if err := t.see(seen); err != nil {
		return nil, err
	}
	combination := make([]int, len(concepts))
	for i := range t.labels {
		if i%(1<<12) == 0 && ctx.Err() != nil {
			return nil, ctx.Err()
		}
		name, err := label(combination)
		if err != nil {
			return nil, fmt.Errorf("the label of %s: %w", t.Format(combination), err)
		}
		n, ok := t.numbers[name]
		if !ok {
			n = int32(len(t.numbers))
			t.numbers[name], t.sizes = n, append(t.sizes, 0)
		}
		t.labels[i] = n
		t.sizes[n]++
		for c := len(concepts) - 1; c >= 0; c-- {
			if combination[c]++; combination[c] < len(concepts[c].Values) {
				break
			}
			combination[c] = 0
		}
	}
	return t, nil
}

var errTooMany = fmt.Errorf("the concepts have over %d combinations of values: %w", MaxCombinations, automaton.ErrLimit)

func countCombinations(concepts []Concept) (int, error) {
	combinations := 1
	for _, c := range concepts {
		if combinations *= len(c.Values); combinations > MaxCombinations {
			return 0, errTooMany
		}
	}
	return combinations, nil
}

// maxConcepts bounds a sum, whose combinations are not listed.
const maxConcepts = 256

func checkConcepts(concepts []Concept) error {
	if len(concepts) == 0 {
		return errors.New("the task has no concepts")
	} else if len(concepts) > maxConcepts {
		return fmt.Errorf("a task may have %d concepts at most, not %d: %w", maxConcepts, len(concepts), automaton.ErrLimit)
	}
	for i, c := range concepts {
		switch {
		case len(c.Values) < 2:
			return fmt.Errorf("concept %s needs at least two values", c.Name)
		case slices.ContainsFunc(concepts[:i], func(d Concept) bool { return d.Name == c.Name }):
			return fmt.Errorf("two concepts are named %s", c.Name)
		}
		sorted := slices.Sorted(slices.Values(c.Values))
		for v := 1; v < len(sorted); v++ {
			if sorted[v] == sorted[v-1] {
				return fmt.Errorf("concept %s has the value %s twice", c.Name, sorted[v])
			}
		}
	}
	return nil
}

func (t *Task) see(seen [][]int) error {
	if seen != nil && len(seen) == 0 {
		return errors.New("no combination is seen: list some, or leave the list out to see all")
	}
	for i, combination := range seen {
		if len(combination) != len(t.Concepts) {
			return fmt.Errorf("seen combination %d has %d values, for %d concepts", i+1, len(combination), len(t.Concepts))
		}
		for c, v := range combination {
			if v < 0 || v >= len(t.Concepts[c].Values) {
				return fmt.Errorf("seen combination %d: concept %s has no value number %d", i+1, t.Concepts[c].Name, v)
			}
		}
		t.seen = append(t.seen, t.index(combination))
	}
	slices.Sort(t.seen)
	if t.seen = slices.Compact(t.seen); len(t.seen) == len(t.labels) {
		t.seen = nil
	}
	return nil
}

// label returns a number that stands for the label of a combination.
func (t *Task) label(combination []int) int64 {
	if t.sum != nil {
		return t.sum.label(combination)
	}
	return int64(t.labels[t.index(combination)])
}

func (t *Task) index(combination []int) (i int) {
	for c, v := range combination {
		i = i*len(t.Concepts[c].Values) + v
	}
	return i
}

func (t *Task) combination(i int) []int {
	combination := make([]int, len(t.Concepts))
	for c := len(combination) - 1; c >= 0; c-- {
		n := len(t.Concepts[c].Values)
		combination[c], i = i%n, i/n
	}
	return combination
}

// Format returns a combination as in "(4, 5)".
func (t *Task) Format(combination []int) string {
	text := ""
	for c, v := range combination {
		text += ", " + t.Concepts[c].Values[v]
	}
	return "(" + text[2:] + ")"
}

// Listed is false for a file's task that has over MaxCombinations, and whose label is a sum.
func (t *Task) Listed() bool { return t.labels != nil }

// Size returns the number of combinations, how many of them training sees, and the number of labels, or 0 if the task is not Listed.
func (t *Task) Size() (combinations, seen *big.Int, labels int) {
	combinations = big.NewInt(1)
	for _, c := range t.Concepts {
		combinations.Mul(combinations, big.NewInt(int64(len(c.Values))))
	}
	if t.seen == nil {
		return combinations, new(big.Int).Set(combinations), len(t.sizes)
	}
	return combinations, big.NewInt(int64(len(t.seen))), len(t.sizes)
}

// seenSizes counts the seen combinations with each label.
func (t *Task) seenSizes() []int {
	if t.seen == nil {
		return t.sizes
	}
	sizes := make([]int, len(t.sizes))
	for _, i := range t.seen {
		sizes[t.labels[i]]++
	}
	return sizes
}

// Complexity returns the knowledge complexity (Yang et al., 2024): the mean number
// of combinations that a training label rules out, with every seen combination
// equally likely. It is one less than all of them at most. The task must be [Task.Listed].
func (t *Task) Complexity() float64 {
	combinations, seen := len(t.labels), cmp.Or(len(t.seen), len(t.labels))
	sum := int64(0)
	for label, n := range t.seenSizes() {
		sum += int64(n) * int64(combinations-t.sizes[label])
	}
	return float64(sum) / float64(seen)
}

// SharesValues reports whether all concepts have the same values, as a shared extractor needs.
func (t *Task) SharesValues() bool {
	return !slices.ContainsFunc(t.Concepts, func(c Concept) bool { return !slices.Equal(c.Values, t.Concepts[0].Values) })
}

// Ambiguity returns two combinations that each repeat one value and have the
// same label. If there are none the task is k-unambiguous (Wang et al., 2023),
// for k concepts. That is defined only where concepts share their values.
func (t *Task) Ambiguity() (a, b []int, ambiguous bool) {
	if !t.SharesValues() {
		return nil, nil, false
	}
	first := map[int64][]int{}
	for v := range t.Concepts[0].Values {
		b := slices.Repeat([]int{v}, len(t.Concepts))
		label := t.label(b)
		if a, ok := first[label]; ok {
			return a, b, true
		}
		first[label] = b
	}
	return nil, nil, false
}
