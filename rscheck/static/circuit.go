package static

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/rscheck"
)

// Circuit is a task as a learner needs it: for each label, a machine that reads one concept a step and
// gives its signals on just the combinations with that label. A label's probability is then that machine's likelihood.
type Circuit struct {
	Concepts []Concept
	// Label is as in a [File].
	Label string
	// Extractor is Shared or PerConcept. A learner reads each concept from an input of its own, so PerConcept stands for Joint.
	Extractor Extractor
	// Symbols is as [Task.Symbols] gives it. Value v of concept c is the symbol First[c]+v.
	Symbols []string
	First   []int
	// Order lists the concepts as the machines read them.
	Order []int

	// sum is the task's own, and is nil if that is listed.
	sum  *sum
	task *Task
	// whole is the task's machine for all labels, and into lists its transitions into each state, and then those that pay each label.
	whole *automaton.Machine
	into  [][]int32
}

// Circuit compiles the task. One whose label is a sum of whole numbers, each from one concept, may have any number of combinations.
func (t Text) Circuit(ctx context.Context) (*Circuit, error) {
	s, err := t.decode()
	if err != nil {
		return nil, err
	}
	file, err := s.build(ctx, smallSum)
	if err != nil {
		return nil, t.locate(err)
	}
	c := &Circuit{Concepts: file.Concepts, Label: file.Label, Extractor: file.Extractor, task: file.Task, sum: file.sum}
	if c.Extractor == Joint {
		c.Extractor = PerConcept
	} else if c.Extractor == Shared && !file.SharesValues() {
		return nil, t.locate(errUnshared)
	}
	if c.sum != nil {
		c.Order = c.sum.order
	} else {
		for concept := range c.Concepts {
			c.Order = append(c.Order, concept)
		}
	}
	c.Symbols, c.First = file.Symbols(c.Extractor), file.firstSymbols(c.Extractor)
	if err := rscheck.CheckAlphabet(c.Symbols); err != nil || c.sum != nil {
		return c, t.locate(err)
	}
	if c.whole, err = c.task.machine(ctx, c.Symbols, c.First, false); err != nil {
		return nil, t.locate(err)
	}
	c.into = make([][]int32, c.whole.States()+len(c.task.sizes))
	for cell, to := range c.whole.Next {
		if paid := int(c.whole.Rewards[cell]); paid > 0 {
			to = int32(c.whole.States() + paid - 1)
		}
		if to != repeated {
			c.into[to] = append(c.into[to], int32(cell))
		}
	}
	return c, nil
}

// Signals returns what a label's machine gives on each step of a combination with that label. Any other gives none.
func (c *Circuit) Signals() []automaton.Signal {
	signals := make([]automaton.Signal, len(c.Concepts))
	signals[len(signals)-1] = matched
	return signals
}

var matched = automaton.Signal{Reward: 1, Terminated: true}

// Find returns the number that stands for a label, given as the text of each of its parts. It reports whether any combination has that label.
func (c *Circuit) Find(parts ...string) (label int64, ok bool) {
	values := make([]any, len(parts))
	for i, part := range parts {
		values[i] = unquoted(part)
		if holds, err := strconv.ParseBool(part); err == nil && len(part) > 1 {
			values[i] = holds
		}
	}
	if c.sum != nil {
		total, whole := values[0].(int)
		return int64(total), whole && len(parts) == 1 && c.sum.reaches(int64(total))
	}
	names := []string{labelName(values)}
	if len(parts) == 1 {
		names = append(names, labelName(values[0]), labelName(parts[0]), map[string]string{"0": "false", "1": "true"}[labelName(values[0])])
	}
	for _, name := range names {
		if number, ok := c.task.numbers[name]; ok {
			return int64(number), true
		}
	}
	return 0, false
}

// Value returns the place of one of a concept's values, given as text, or -1. Values that are no numbers may also be given by their place.
func (c *Circuit) Value(concept int, text string) int {
	values := c.Concepts[concept].Values
	if v := slices.IndexFunc(values, func(value string) bool { return value == text }); v >= 0 {
		return v
	}
	truth := map[string]string{"0": "false", "1": "true"}[text]
	if v := slices.IndexFunc(values, func(value string) bool { return strings.EqualFold(value, truth) || same(value, text) }); v >= 0 {
		return v
	}
	if v, err := strconv.Atoi(text); err == nil && v >= 0 && v < len(values) && !slices.ContainsFunc(values, decimal().MatchString) {
		return v
	}
	return -1
}

// Machine returns the machine of a label that Find gave. It has only the arcs that lead to that label.
func (c *Circuit) Machine(label int64) *automaton.Probabilistic {
	var states int
	var arcs []automaton.Arc
	if c.sum != nil {
		states, arcs = c.sum.arcs(label, c.First)
	} else {
		states, arcs = c.arcs(int32(label))
	}
	return automaton.NewProbabilistic(states, len(c.Symbols), []automaton.Signal{{}, matched}, arcs)
}

// arcs walks back through the whole machine from the transitions that pay a label.
func (c *Circuit) arcs(label int32) (states int, arcs []automaton.Arc) {
	k, end := int32(len(c.Symbols)), int32(c.whole.States())+label
	numbers, queue := map[int32]int32{start: 0, end: 1}, []int32{end}
	for i := 0; i < len(queue); i++ {
		for _, cell := range c.into[queue[i]] {
			if _, met := numbers[cell/k]; !met {
				numbers[cell/k], queue = int32(len(numbers)), append(queue, cell/k)
			}
			arcs = append(arcs, automaton.Arc{From: numbers[cell/k], Symbol: cell % k, To: numbers[queue[i]], Signal: int32(max(1-i, 0)), Weight: 1})
		}
	}
	return len(numbers), arcs
}

// Problem returns the audit of a learner that reads each concept from its own input. Its support is the combinations that the
// task says are seen, or else the given ones, as symbols in Order. With neither, or for a sum that is not listed, it is all of them, and is not limited.
func (c *Circuit) Problem(shown [][]int) (p rscheck.Problem, limited bool) {
	if c.sum != nil {
		return rscheck.Problem{Machines: []*automaton.Machine{c.sum.chain(c.Symbols, c.First)}}, false
	}
	p = rscheck.Problem{Machines: []*automaton.Machine{c.whole}, Support: c.task.support(c.First)}
	if p.Support == nil && shown != nil {
		p.Support = rscheck.Recorded(shown)
	}
	if p.Support != nil && c.Extractor == Shared {
		// Pinning the unseen values counts each map of the seen ones once.
		seen := make([]bool, len(c.Symbols))
		for _, edge := range slices.Concat(p.Support.Edges...) {
			seen[edge.Symbol] = true
		}
		for symbol := range seen {
			if !seen[symbol] {
				p.Pins = append(p.Pins, symbol)
			}
		}
	}
	return p, p.Support != nil
}
