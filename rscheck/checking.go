package rscheck

import (
	"context"
	"slices"

	"github.com/nrm/nrm/automaton"
)

// Checking lists tasks to train on as well, which check what was unchecked.
type Checking struct {
	Formulas []string
	// Left counts the places that still have an unchecked reading.
	Left int
}

const (
	// checkingTasks is the most tasks that are suggested, and checkingPlaces the most places that a round draws candidates from.
	checkingTasks, checkingPlaces = 3, 8
)

// CheckingTasks suggests tasks that check some freedoms, which are c's own or a Reliance's. Each can be done
// within the support, and is tested by a fresh table. A nil support stands for the problem's World, if it has one.
func (c *Checks) CheckingTasks(ctx context.Context, freedoms []Freedom, reward automaton.Reward, support *Support) (Checking, error) {
	e := taskSearch{ctx, reward, c.problem.Machines[0].End, Problem{Support: support, All: c.problem.All}}
	if support == nil {
		e.setting.World = c.problem.World
	}
	var found Checking
	for len(freedoms) > 0 && len(found.Formulas) < checkingTasks {
		best, fewest := "", freedoms
		for _, formula := range c.candidates(freedoms[:min(len(freedoms), checkingPlaces)], support != nil) {
			left, err := c.leftBy(e, formula, freedoms)
			if err != nil {
				return Checking{}, err
			} else if readings(left) < readings(fewest) {
				best, fewest = formula, left
			}
		}
		if best == "" {
			break
		}
		found.Formulas, freedoms = append(found.Formulas, best), fewest
	}
	found.Left = len(freedoms)
	return found, nil
}

func readings(freedoms []Freedom) (n int) {
	for _, f := range freedoms {
		n += len(f.As)
	}
	return n
}

// leftBy returns the freedoms that a task leaves: all, if it cannot be done.
func (c *Checks) leftBy(e taskSearch, formula string, freedoms []Freedom) (left []Freedom, err error) {
	p, err := e.problem(formula, c.problem.Symbols())
	if err != nil {
		return nil, err
	}
	if possible, err := p.Possible(e.ctx, 0); !possible || err != nil {
		return freedoms, err
	}
	other, err := findChecks(e.ctx, c.problem.Machines, p)
	if err != nil {
		return nil, err
	}
	for _, f := range freedoms {
		if f.As = slices.DeleteFunc(slices.Clone(f.As), func(t int) bool { return other.Checked(f.Place, t) }); len(f.As) > 0 {
			left = append(left, f)
		}
	}
	return left, nil
}

// candidates returns tasks that go to a freedom's state, and there wait for one of its symbols. If the support shows which
// symbols last, it begins with those that hold each symbol until the next: they check every step of a state, and not just one.
func (c *Checks) candidates(freedoms []Freedom, lasting bool) []string {
	symbols := c.problem.Symbols()
	var held, visits []string
	for _, f := range freedoms {
		m := c.problem.Machines[f.Task]
		route := NewRoutes(m).To(f.State)
		if len(route) >= longestSequence {
			continue
		}
		for s, next := range m.Row(f.State) {
			if lasting && route != nil && int(next) != f.State && m.Outcomes[next] != automaton.Failure {
				held = append(held, "F("+chain(symbols, append(slices.Clip(route), s), true)+")")
			}
		}
		for _, s := range []int{f.Symbol, f.As[0]} {
			if symbols[s] != automaton.Empty && route == nil {
				visits = append(visits, sequenceTask(symbols, []int{s}))
			} else if symbols[s] != automaton.Empty {
				visits = append(visits, "F("+chain(symbols, append(slices.Clip(route), s), false)+")")
			}
		}
	}
	var all []string
	for _, formula := range slices.Concat(held[:min(len(held), checkingPlaces)], visits) {
		if !slices.Contains(all, formula) {
			all = append(all, formula)
		}
	}
	return all
}

// chain returns the formula that reads the first of some symbols now, and each of the rest on a later step. If held, each lasts until the next.
func chain(alphabet []string, symbols []int, held bool) string {
	guard := guardOf(alphabet, symbols[0])
	if !slices.Contains(alphabet, guard) {
		guard = "(" + guard + ")"
	}
	if len(symbols) == 1 {
		return guard
	}
	rest := chain(alphabet, symbols[1:], held)
	if len(symbols) > 2 {
		rest = "(" + rest + ")"
	}
	if held {
		return guard + " & X(" + guard + " U " + rest + ")"
	}
	return guard + " & X F " + rest
}
