package agents

import (
	"context"
	"slices"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/rscheck"
)

// Transfer audits a move of the grounder to other tasks: which of the maps that its own tasks, world
// and labels leave open would earn wrong rewards there. A nil world audits those tasks alone.
// It returns the alphabet that the maps are over: that of the tasks, and then any further symbols of the grounder's.
func (g *Grounder) Transfer(ctx context.Context, machines []*automaton.Machine, world *envs.World) (rscheck.Breakage, []string, error) {
	symbols := slices.Clone(machines[0].Symbols)
	for s, place := range places(g.Symbols(), symbols) {
		if place < 0 {
			symbols = append(symbols, g.Symbols()[s])
		}
	}
	sourceTasks, sourceWorld := g.history.taught(g.Machines)
	taught := problem(over(sourceTasks, symbols), sourceWorld)
	taught.Pins = pinsOver(g, symbols)
	breakage, err := rscheck.Transfer(ctx, taught, problem(over(machines, symbols), world))
	return breakage, symbols, err
}

// places returns where each symbol is in another alphabet, or -1.
func places(symbols, other []string) []int {
	all := make([]int, len(symbols))
	for s, symbol := range symbols {
		all[s] = automaton.IndexOf(other, symbol)
	}
	return all
}

// pinsOver returns a grounder's labelled symbols, as another alphabet numbers them.
func pinsOver(g *Grounder, symbols []string) (pins []int) {
	for s, old := range places(symbols, g.Symbols()) {
		if slices.Contains(g.Pins, old) {
			pins = append(pins, s)
		}
	}
	return pins
}

// over returns machines in another alphabet. A symbol that is new to them does nothing.
func over(machines []*automaton.Machine, symbols []string) (all []*automaton.Machine) {
	from := places(symbols, machines[0].Symbols)
	for _, old := range machines {
		m := *old
		m.Symbols, m.Next, m.Rewards, m.Laps = symbols, nil, nil, nil
		for q := range old.States() {
			for _, s := range from {
				next, reward := q, 0.0
				if s >= 0 {
					next, reward = old.Step(q, s), old.Reward(q, s)
				}
				m.Next, m.Rewards = append(m.Next, int32(next)), append(m.Rewards, reward)
				if old.Laps != nil {
					m.Laps = append(m.Laps, s >= 0 && old.Lap(q, s))
				}
			}
		}
		all = append(all, &m)
	}
	return all
}
