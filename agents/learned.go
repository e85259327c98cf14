package agents

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"strconv"

	"github.com/nrm/nrm/agents/belief"
	"github.com/nrm/nrm/agents/induce"
	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/neural/archive"
)

// learnedMachines is what an agent that learns its machines has besides them.
type learnedMachines struct {
	// emissions says how sure their rewards are, and merged holds the symbol of Agent.Learned that each is merged into.
	emissions induce.Emissions
	merged    []int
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

// adopt makes some machines an agent's own. Its belief then follows their transitions, and expects rewards by the emissions.
func (l *learnedMachines) adopt(a *Agent, machines []*automaton.Machine, emissions induce.Emissions) (err error) {
	scale, uncertain := 0.0, make([]*automaton.Probabilistic, len(machines))
	for _, signal := range emissions.Signals {
		scale = max(scale, math.Abs(signal.Reward))
	}
	for task, m := range machines {
		if m.States() > a.Settings.MaxStates {
			return errors.New("a learned machine has more states than max_states")
		}
		if uncertain[task], err = emissions.Probabilistic(task, m); err != nil {
			return err
		}
	}
	a.Machines, a.tasks = machines, nil
	for task, m := range machines {
		a.tasks = append(a.tasks, belief.NewUncertainTask(m, uncertain[task], cmp.Or(scale, automaton.FullReward)))
	}
	l.emissions = emissions
	l.merged, _ = automaton.Alike(machines...)
	return nil
}

func (l *learnedMachines) checkpoint(file *archive.Archive, a *Agent) {
	if archive.Value(file, "odds", &l.emissions); file.Restoring() {
		file.Fail(l.adopt(a, a.Machines, l.emissions))
	}
}

// Learned returns the machines that the agent has learned, or nil if it was given its own. They are minimal,
// and symbols that they all treat alike are merged. The one that does nothing is named empty, and the rest s1, s2 and so on.
func (a *Agent) Learned() (machines []*automaton.Machine) {
	if !a.kind.LearnsMachine {
		return nil
	}
	var symbols []string
	var columns []int
	for s, class := range a.learned.merged {
		if class < len(columns) {
			continue
		}
		name := automaton.Empty
		if !ignores(a.Machines, s) {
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
func ignores(machines []*automaton.Machine, symbol int) bool {
	for _, m := range machines {
		for q := range m.States() {
			if m.Step(q, symbol) != q || m.Reward(q, symbol) != 0 {
				return false
			}
		}
	}
	return true
}

// merge turns a reading of the grounder into one over the symbols of Agent.Learned. For any other agent it changes nothing.
func (l *learnedMachines) merge(probabilities []float64) []float64 {
	if l.merged == nil {
		return probabilities
	}
	merged := make([]float64, slices.Max(l.merged)+1)
	for s, p := range probabilities {
		merged[l.merged[s]] += p
	}
	return merged
}
