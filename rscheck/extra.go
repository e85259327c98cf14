package rscheck

import (
	"context"
	"math/big"
	"slices"
	"strings"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/ltlf"
)

// Extra lists tasks to train on as well, which rule out shortcuts with no labels.
type Extra struct {
	Formulas []string
	// Left counts the maps that remain with them. It is over 1 if no short task
	// removes the rest, as when a world never shows a symbol.
	Left *big.Int
}

// longestSequence is the most symbols that a suggested task visits. Longer ones are slow to learn.
const longestSequence = 4

// ExtraTasks suggests short tasks that leave only the identity. Each visits a
// few symbols in order, can be done within the support, and is checked by a fresh search.
// A nil support stands for the problem's World, if it has one.
func (m *Maps) ExtraTasks(ctx context.Context, reward automaton.Reward, support *Support) (Extra, error) {
	e := taskSearch{ctx, reward, m.model.problems[0].Machines[0].End, Problem{Support: support, All: m.model.problems[0].All}}
	if support == nil {
		e.setting.World = m.model.problems[0].standsFor
	}
	var extra Extra
	for !m.onlyIdentity() {
		labels, err := m.Labels(ctx)
		if err != nil {
			return Extra{}, err
		}
		var inOrder, alone [][]int
		unlabelled := m.nameable(labels.Symbols)
		for n := range min(len(unlabelled), longestSequence) {
			inOrder = append(inOrder, unlabelled[:n+1])
		}
		for _, s := range m.nameable(identity[int](len(m.pinned))) {
			alone = append(alone, []int{s})
		}
		formula, left, err := e.best(m, inOrder)
		if left == m {
			formula, left, err = e.best(m, alone)
		}
		if err != nil {
			return Extra{}, cause(err)
		}
		if left == m {
			break
		}
		extra.Formulas, m = append(extra.Formulas, formula), left
	}
	extra.Left = m.Count()
	return extra, nil
}

// nameable leaves out empty, since waiting for it is no task.
func (m *Maps) nameable(symbols []int) []int {
	return slices.DeleteFunc(symbols, func(s int) bool { return m.model.symbols[s] == automaton.Empty })
}

// taskSearch makes and tests tasks of the form "visit these symbols in order".
type taskSearch struct {
	ctx     context.Context
	reward  automaton.Reward
	end     automaton.End
	setting Problem
}

// best returns the first of the candidates that leave the fewest maps, and those maps: m itself if none helps.
func (e taskSearch) best(m *Maps, candidates [][]int) (formula string, left *Maps, err error) {
	left = m
	for _, symbols := range candidates {
		if left.onlyIdentity() {
			break
		}
		text := sequenceTask(m.model.symbols, symbols)
		p, err := e.problem(text, m.model.symbols)
		if err != nil {
			return "", nil, err
		}
		possible, err := p.Possible(e.ctx, 0)
		if err != nil {
			return "", nil, err
		}
		if !possible {
			continue
		}
		maps, err := m.model.solveWith(e.ctx, p)
		if err != nil {
			return "", nil, err
		}
		if maps.count.Cmp(left.count) < 0 {
			formula, left = text, maps
		}
	}
	return formula, left, nil
}

// guardOf returns the formula that holds in one symbol of an alphabet, and in no other.
func guardOf(alphabet []string, s int) string {
	return ltlf.Guard(&automaton.Graph{Symbols: alphabet}, automaton.Edge{Symbols: []int{s}})
}

// sequenceTask returns the formula that visits some symbols of an alphabet in order.
func sequenceTask(alphabet []string, symbols []int) string {
	guard := guardOf(alphabet, symbols[0])
	switch {
	case len(symbols) > 1:
		return "F(" + guard + " & " + sequenceTask(alphabet, symbols[1:]) + ")"
	case strings.Contains(guard, " & "):
		return "F(" + guard + ")"
	}
	return "F " + guard
}

func (e taskSearch) problem(text string, symbols []string) (Problem, error) {
	formula, err := ltlf.Parse(text, ltlf.Default)
	if err != nil {
		return Problem{}, err
	}
	machine, err := ltlf.Machine(formula, symbols, e.reward)
	if err == nil {
		machine, err = machine.WithEnd(e.end)
	}
	p := e.setting
	p.Machines = []*automaton.Machine{machine}
	return p, err
}
