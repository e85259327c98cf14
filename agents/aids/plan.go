package aids

import (
	"fmt"
	"math"
	"slices"

	"github.com/nrm/nrm/agents/belief"
	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/internal/vec"
)

// valueFunc returns what a policy expects from each frame, given by its features, when it is to reach one symbol and avoid some others.
// That is about the probability of getting there, times the discount to the power of the steps.
type valueFunc func(frames [][]float32, goal int32, harms []int32) []float64

// plan chooses among the ways through a machine by a policy's learned value.
//
// The way from one subgoal to the next is worth the mean value of the first one's exemplars. Value iteration
// over those gives what is left to earn after each transition, so a subgoal that is near but a bad start for the rest is passed by.
type plan struct {
	machine   *automaton.Machine
	progress  *belief.Progress
	exemplars *exemplars
	value     valueFunc
	discount  float64
	// onward holds what is left to earn on entering each state by each symbol, laid out as the machine's transitions are.
	onward []float64
}

const (
	// planMargin is the number of steps that a plan must save before it overrules the nearest subgoal. Values are no more exact.
	planMargin = 6
	// leastWay is the worth of a way that the policy holds to be impossible, and unknownWay that of one from a symbol with no exemplar.
	leastWay, unknownWay = 1e-3, 0.5
)

// newPlan takes a task that ends at acceptance and is no conjunction, and the discount of the policy's value.
func newPlan(task *belief.Task, exemplars *exemplars, value valueFunc, discount float64) *plan {
	return &plan{machine: task.Machine, progress: task.Progress, exemplars: exemplars, value: value, discount: discount}
}

// exits returns the symbols that leave a state, and do not fail.
func (p *plan) exits(q int) (symbols []int32) {
	for s, to := range p.machine.Row(q) {
		if int(to) != q && p.machine.Outcomes[to] != automaton.Failure {
			symbols = append(symbols, int32(s))
		}
	}
	return symbols
}

// way returns the mean value of leaving a state by a symbol, from some frames.
func (p *plan) way(frames [][]float32, q int, exit int32) float64 {
	if len(frames) == 0 {
		return unknownWay
	}
	var mean vec.Mean
	for _, v := range p.value(frames, exit, without(p.progress.Harming(q), exit)) {
		mean.Add(v)
	}
	return min(max(mean.Value(), leastWay), p.discount)
}

func without(symbols []int32, s int32) []int32 {
	return slices.DeleteFunc(slices.Clone(symbols), func(other int32) bool { return other == s })
}

func (p *plan) after(q int, s int32) float64 {
	return p.onward[p.machine.Step(q, int(s))*len(p.machine.Symbols)+int(s)]
}

// edge is a way from the entry of a state by one symbol to its exit by another.
type edge struct {
	entry, state int
	exit         int32
	worth        float64
}

func (p *plan) edges() (edges []edge) {
	m, k := p.machine, len(p.machine.Symbols)
	entered := make([]bool, len(m.Next))
	for i, to := range m.Next {
		entered[int(to)*k+i%k] = entered[int(to)*k+i%k] || int(to) != i/k && !m.Terminal(i/k)
	}
	// States with the same harms share their ways.
	ways := map[string]map[[2]int]float64{}
	for q := range m.States() {
		harms := fmt.Sprint(p.progress.Harming(q))
		if m.Terminal(q) {
			continue
		} else if ways[harms] == nil {
			ways[harms] = map[[2]int]float64{}
		}
		for s := range k {
			if !entered[q*k+s] {
				continue
			}
			for _, exit := range p.exits(q) {
				key := [2]int{s, int(exit)}
				if ways[harms][key] == 0 {
					ways[harms][key] = p.way(p.exemplars.of(s), q, exit)
				}
				edges = append(edges, edge{q*k + s, q, exit, ways[harms][key]})
			}
		}
	}
	return edges
}

// solve fills onward. Every way is worth less than 1, so no cycle gains, and the sweeps end.
func (p *plan) solve() {
	p.onward = make([]float64, len(p.machine.Next))
	for i := range p.onward {
		if p.machine.Accepting(i / len(p.machine.Symbols)) {
			p.onward[i] = 1
		}
	}
	for edges, changed := p.edges(), true; changed; {
		changed = false
		for _, e := range slices.Backward(edges) {
			if worth := e.worth * p.after(e.state, e.exit); worth > p.onward[e.entry] {
				p.onward[e.entry], changed = worth, true
			}
		}
	}
}

// choose returns the subgoal for a frame in a state, or nil if the nearest symbol that helps is as good as any.
func (p *plan) choose(q int, features []float32) *Subgoal {
	exits := p.exits(q)
	if len(exits) < 2 || p.machine.Terminal(q) {
		return nil
	} else if p.onward == nil {
		p.solve()
	}
	var best int32
	var bestWorth, nearestWay, nearestWorth float64
	for _, s := range exits {
		way := p.way([][]float32{features}, q, s)
		if worth := way * p.after(q, s); worth > bestWorth {
			best, bestWorth = s, worth
		}
		if way > nearestWay && slices.Contains(p.progress.Helping(q), s) {
			nearestWay, nearestWorth = way, way*p.after(q, s)
		}
	}
	margin := math.Pow(p.discount, planMargin)
	if margin*bestWorth <= nearestWorth {
		return nil
	}
	goal := &Subgoal{State: q, Harms: without(p.progress.Harming(q), best)}
	for _, s := range exits {
		switch after := p.after(q, s); {
		case slices.Contains(goal.Harms, s):
		case s == best || after >= p.after(q, best):
			goal.Helps = append(goal.Helps, s)
		case after < margin*bestWorth:
			goal.Harms = append(goal.Harms, s) // Even with no step to take, it is worse than the plan.
		}
	}
	return goal
}

// option is a way out of a state: by one symbol, and avoiding all harm or only failure.
type option struct {
	state       int
	exit        int32
	onlyFailure bool
}

// another returns the best subgoal in a state that is not among the options tried, and adds it to them. That may be to go through a
// setback, where the policy finds no way round one. Once all have been tried it returns nil, for the nearest, and begins again.
func (p *plan) another(q int, features []float32, tried *[]option) (goal *Subgoal) {
	if p.machine.Terminal(q) {
		return nil
	} else if p.onward == nil {
		p.solve()
	}
	isSetback := func(s int32) bool { return p.machine.Outcomes[p.machine.Step(q, int(s))] != automaton.Failure }
	fatal := slices.DeleteFunc(slices.Clone(p.progress.Harming(q)), isSetback)
	var best option
	bestWorth := 0.0
	for _, s := range p.exits(q) {
		all := without(p.progress.Harming(q), s)
		for i, harms := range [][]int32{all, fatal} {
			o := option{q, s, i == 1}
			if slices.Contains(*tried, o) || o.onlyFailure && len(fatal) == len(all) {
				continue
			}
			way := max(p.value([][]float32{features}, s, harms)[0], leastWay)
			if worth := way * p.after(q, s); worth > bestWorth {
				best, bestWorth = o, worth
				goal = &Subgoal{State: q, Helps: []int32{s}, Harms: harms}
			}
		}
	}
	if goal == nil {
		*tried = nil
	} else {
		*tried = append(*tried, best)
	}
	return goal
}
