package tasks

import (
	"fmt"
	"strconv"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/ltlf"
)

// Arrival is where one step of a trace leads.
type Arrival struct {
	State   string
	Outcome automaton.Outcome
	Reward  float64
}

// Runner follows traces through a task's automaton.
type Runner struct {
	*Letters
	// Start names the first state.
	Start string
	// Pays is false for a formula under props, which has no rewards.
	Pays bool
	step func(q int, letter []int) (int, Arrival)
}

// Runner compiles the task as Graph does, but never spells out a formula's guards.
func (t *Task) Runner(symbols []string, props bool, reward automaton.Reward) (*Runner, error) {
	r := &Runner{Letters: NewLetters(symbols, props), Start: "0"}
	if props && t.written == nil {
		s, err := t.symbolic(symbols, reward)
		r.step = func(q int, letter []int) (int, Arrival) {
			q = s.Step(q, letter)
			return q, Arrival{State: strconv.Itoa(q), Outcome: s.Outcome(q)}
		}
		return r, err
	}
	g, err := t.Graph(symbols, props, reward)
	if err != nil {
		return nil, err
	}
	r.Start, r.Pays = g.States[0].Name, true
	r.step = func(q int, letter []int) (int, Arrival) {
		e := g.Step(q, letter)
		return e.To, Arrival{g.States[e.To].Name, g.States[e.To].Outcome, e.Reward}
	}
	return r, nil
}

// Run returns where each step leads. The trace is accepted if the last outcome is Success.
func (r *Runner) Run(steps []string) ([]Arrival, error) {
	run, q := make([]Arrival, len(steps)), 0
	for i, step := range steps {
		letter, err := r.Parse(step)
		if err != nil {
			return nil, fmt.Errorf("step %d: %w", i+1, err)
		}
		q, run[i] = r.step(q, letter)
	}
	return run, nil
}

// Separate returns a shortest trace that tells two tasks apart, or nil if none does.
// Two formulas are compared on all traces. If either task is a hand-written machine,
// they are compared on which episodes succeed; if both are, on rewards and failures too.
func Separate(a, b *Task, symbols []string, props bool) (steps []string, err error) {
	var trace [][]string
	if a.written == nil && b.written == nil {
		trace, err = ltlf.Separate(a.Formula, b.Formula, symbols, props)
	} else {
		trace, err = separateEpisodes(a, b, symbols, props)
	}
	letters := NewLetters(symbols, props)
	for _, names := range trace {
		steps = append(steps, letters.Format(names))
	}
	return steps, err
}

func separateEpisodes(a, b *Task, symbols []string, props bool) (trace [][]string, err error) {
	var graphs [2]*automaton.Graph
	for i, t := range []*Task{a, b} {
		var reward automaton.Reward
		if t.written == nil && !props {
			// A formula's rewards are not compared, so its minimal automaton will do.
			reward = automaton.Sparse
		}
		if graphs[i], err = t.Graph(symbols, props, reward); err != nil {
			return nil, err
		}
		graphs[i].Pays = t.written != nil
	}
	for _, letter := range automaton.Separate(graphs[0], graphs[1]) {
		var names []string
		for _, s := range letter {
			names = append(names, symbols[s])
		}
		trace = append(trace, names)
	}
	return trace, nil
}
