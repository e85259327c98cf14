package grid

import (
	"slices"
	"sync"

	"github.com/nrm/nrm/automaton"
)

const (
	// maxProduct bounds cells × machine states, which a search keeps a number for:
	// a 100×100 map with a 6,000-state task fits, in 256 MiB.
	maxProduct = 64 << 20
	// maxSituations bounds the search among consumed items, where planning is as
	// hard as the travelling salesman's problem. It stops a search after about 0.1 s.
	maxSituations = 200_000
	// fewSituations is for a task that has met that limit on its first layout, so
	// that a thousand more take a second and not minutes.
	fewSituations = 2_000
	// nodesPerSituation is how many nodes of the search to the horizon cost as much as one situation.
	nodesPerSituation = 2
)

// Planner finds the shortest walks that do some tasks. Goroutines may share it.
type Planner struct {
	world    *World
	machines []*automaton.Machine
	symbolOf []int32
	// firstPlans holds each task's plan for seed 0: its only one, in a world that is not random.
	firstPlans []func() plan
	scarce     []func() []bool // each task's scarceKinds
}

// NewPlanner takes the machines of the tasks, and their number for each of the world's symbols.
func NewPlanner(w *World, machines []*automaton.Machine, symbolOf []int32) *Planner {
	p := &Planner{world: w, machines: machines, symbolOf: symbolOf}
	for task, m := range machines {
		p.scarce = append(p.scarce, sync.OnceValue(func() []bool { return p.scarceKinds(m) }))
		p.firstPlans = append(p.firstPlans, sync.OnceValue(func() plan { return p.search(task, 0, maxSituations) }))
	}
	return p
}

// plan is what a search found out about one layout.
type plan struct {
	// steps is the fewest to success whatever the horizon, or automaton.Unreachable.
	steps int
	// bound says that the search met a limit, and that steps is only a lower bound.
	bound bool
}

// search is the memory of one goroutine's searches.
type search struct {
	layout
	from, queue []int32
	distance    []int32 // by state × cells + cell
}

// Fewest returns the fewest steps to success in the episode with this seed, and
// false if there is no way to it within the horizon. Slips are left out: a slip
// is another action's move, so no luck does better.
//
// Where an episode goes on past acceptance, the steps are those to the first acceptance
// or lap, and there is a way only if some walk is still a success at the horizon.
//
// The number is exact unless the search meets one of its limits, as it can
// where a task counts many consumed items. It is then a lower bound, and
// [Planner.Survey] says how often that happens.
func (p *Planner) Fewest(task int, seed uint64) (steps int, ok bool) {
	steps = p.plan(task, seed).steps
	if steps == automaton.Unreachable || steps > p.world.Horizon() {
		return 0, false
	}
	return steps, true
}

func (p *Planner) plan(task int, seed uint64) plan {
	switch first := p.firstPlans[task](); {
	case !p.world.Random():
		return first
	case first.bound:
		return p.search(task, seed, fewSituations)
	}
	return p.search(task, seed, maxSituations)
}

func (p *Planner) search(task int, seed uint64, situations int) plan {
	m := p.machines[task]
	if m.States()*len(p.world.fixed) > maxProduct {
		return plan{steps: m.StepsToSuccess()[0], bound: true}
	}
	s := p.world.searches.Get().(*search)
	defer p.world.searches.Put(s)
	s.draw(seed, splitOf(seed))
	size := m.States() * len(s.kinds)
	s.distance = slices.Grow(s.distance[:0], size)[:size]
	clear(s.distance)
	var found plan
	scarce := p.scarce[task]()
	if scarce != nil {
		found = s.amongScarce(m, p.symbolOf, scarce, situations)
	} else {
		found.steps = s.breadthFirst(m, p.symbolOf)
	}
	if goesOn(m) && found.steps != automaton.Unreachable && found.steps <= s.Horizon() {
		lasts, sure := s.lasts(m, p.symbolOf, scarce, nodesPerSituation*situations)
		if !lasts {
			return plan{steps: automaton.Unreachable}
		}
		found.bound = found.bound || !sure
	}
	return found
}

// breadthFirst searches the pairs of machine state and cell, in a layout that never changes.
func (s *search) breadthFirst(m *automaton.Machine, symbolOf []int32) int {
	cells := int32(len(s.kinds))
	queue := append(s.queue[:0], 0, s.agent)
	defer func() { s.queue = queue }()
	for head := 0; head < len(queue); head += 2 {
		q, cell := queue[head], queue[head+1]
		row, steps := m.Row(int(q)), s.distance[q*cells+cell]+1
		for action := range actions {
			to := s.target(cell, action)
			symbol := symbolOf[s.kinds[to]]
			r := row[symbol]
			switch outcome := m.Outcomes[r]; {
			case outcome == automaton.Success || m.Lap(int(q), int(symbol)):
				return int(steps)
			case outcome == automaton.Running && s.distance[r*cells+to] == 0 && (r != 0 || to != s.agent):
				s.distance[r*cells+to], queue = steps, append(queue, r, to)
			}
		}
	}
	return automaton.Unreachable
}
