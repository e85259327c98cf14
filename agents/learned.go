package agents

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/nrm/nrm/agents/induce"
	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/neural"
	"github.com/nrm/nrm/rl"
)

// LearnsMachine reports whether an agent with these settings is told no task, and learns its machines from rewards:
// a fully learnable neural reward machine. Its Machines and Symbols are then its own, and not the true ones.
func (s Settings) LearnsMachine() bool {
	k, _ := lookup("agent", s.Agent, kinds)
	return k.induces
}

// blankMachines returns what such an agent starts from, which depends on the number of tasks alone.
func blankMachines(tasks, maxSymbols int) []*automaton.Machine {
	symbols := []string{automaton.Empty}
	for len(symbols) < maxSymbols {
		symbols = append(symbols, learnedName(len(symbols)))
	}
	return slices.Repeat([]*automaton.Machine{automaton.Blank(symbols)}, tasks)
}

func learnedName(number int) string { return "s" + strconv.Itoa(number) }

// checkLearning refuses what does not suit an agent that learns its machines.
func (s Settings) checkLearning() error {
	if !s.LearnsMachine() {
		return nil
	}
	if s.Loss != Losses()[0] || len(s.Mitigate) > 0 {
		return fmt.Errorf("the %s agent takes no other loss and no mitigation: they need a fixed machine and alphabet, and it learns its own", s.Agent)
	}
	return cmp.Or(rl.CheckRange("max_states", s.MaxStates, 3, induce.MaxStates), rl.CheckRange("max_symbols", s.MaxSymbols, 2, induce.MaxSymbols))
}

// room returns the most states that one of the agent's machines can come to have.
func (a *Agent) room(m *automaton.Machine) int {
	if a.kind.induces {
		return a.Settings.MaxStates
	}
	return m.States()
}

// believe makes some machines the agent's own. Its belief then follows their transitions, and expects rewards at the odds given.
func (a *Agent) believe(machines []*automaton.Machine, odds induce.Odds) (err error) {
	scale := 0.0
	for _, signal := range odds.Signals {
		scale = max(scale, math.Abs(signal.Reward))
	}
	guides := make([]*guide, len(machines))
	for task, m := range machines {
		if m.States() > a.room(m) {
			return errors.New("a learned machine has more states than max_states")
		}
		guides[task] = newGuide(m)
		guides[task].scale = cmp.Or(scale, automaton.FullReward)
		if guides[task].probabilistic, err = odds.Probabilistic(task, m); err != nil {
			return err
		}
	}
	a.Machines, a.guides, a.odds = machines, guides, odds
	a.merged, _ = automaton.Alike(machines...)
	return nil
}

func (a *Agent) keepOdds(archive *neural.Archive) {
	if neural.KeepValue(archive, "odds", &a.odds); archive.Restoring() {
		archive.Fail(a.believe(a.Machines, a.odds))
	}
}

// Learned returns the machines that the agent has learned, or nil if it was given its own. They are minimal,
// and symbols that they all treat alike are merged. The one that does nothing is named empty, and the rest s1, s2 and so on.
func (a *Agent) Learned() (machines []*automaton.Machine) {
	if !a.kind.induces {
		return nil
	}
	var symbols []string
	var columns []int
	for s, class := range a.merged {
		if class < len(columns) {
			continue
		}
		name := automaton.Empty
		if !a.ignores(s) {
			name = learnedName(len(symbols) + 1)
			if slices.Contains(symbols, automaton.Empty) {
				name = learnedName(len(symbols))
			}
		}
		symbols, columns = append(symbols, name), append(columns, s)
	}
	for _, m := range a.Machines {
		machines = append(machines, m.Rename(symbols, columns))
	}
	return machines
}

// ignores reports whether a symbol changes no state and pays nothing.
func (a *Agent) ignores(symbol int) bool {
	for _, m := range a.Machines {
		for q := range m.States() {
			if m.Step(q, symbol) != q || m.Reward(q, symbol) != 0 {
				return false
			}
		}
	}
	return true
}

// merge turns a reading of the grounder into one over the symbols of Learned. For any other agent it changes nothing.
func (a *Agent) merge(chances []float64) []float64 {
	if !a.kind.induces {
		return chances
	}
	merged := make([]float64, slices.Max(a.merged)+1)
	for s, chance := range chances {
		merged[a.merged[s]] += chance
	}
	return merged
}
