package envs

import (
	"math"
	"slices"

	"github.com/nrm/nrm/automaton"
)

// candidates holds the states that a machine may be in, given an episode's rewards so far.
type candidates []int32

// A reward may be off by this share of its size, which allows for 33.33 and for
// float32, and by this much in all, which allows for a 0 made by subtracting those.
// A step cost of 0.001 makes them inexact.
const (
	relativeSlack = 1e-3
	absoluteSlack = 1e-4
)

func near(exact, reward float64) bool {
	return math.Abs(exact-reward) <= relativeSlack*math.Abs(exact)+absoluteSlack
}

// lap reports whether a step with this reward can be nothing but a lap.
func (c *candidates) lap(m *automaton.Machine, reward float64) (isLap bool) {
	if m.End != automaton.EndRepeat {
		return false
	}
	for _, q := range *c {
		for s := range m.Symbols {
			if !near(m.Reward(int(q), s), reward) {
				continue
			}
			if isLap = m.Lap(int(q), s); !isLap {
				return false
			}
		}
	}
	return isLap
}

// pay keeps the states that a step with this reward can lead to. It returns what
// the step did to the task, or that it may have been either ending. If the machine cannot pay the reward, no state is left.
func (c *candidates) pay(m *automaton.Machine, reward float64, terminated bool) (outcome automaton.Outcome, ambiguous bool) {
	exact := math.Inf(1)
	for _, q := range *c {
		for s := range m.Symbols {
			if r := m.Reward(int(q), s); math.Abs(r-reward) < math.Abs(exact-reward) {
				exact = r
			}
		}
	}
	if !near(exact, reward) {
		*c = (*c)[:0]
		return automaton.Running, false
	}
	from := len(*c)
	var reached [3]bool // by outcome
	for _, q := range (*c)[:from] {
		for s, to := range m.Row(int(q)) {
			// Differences of potentials that should be equal can be a few bits apart.
			if math.Abs(m.Reward(int(q), s)-exact) <= 1e-9*max(math.Abs(exact), 1) {
				*c, reached[outcomeOf(m, int(to))] = append(*c, to), true
			}
		}
	}
	switch ends := terminated || !reached[automaton.Running]; {
	case ends && reached[automaton.Success] && reached[automaton.Failure]:
		*c = (*c)[:0]
		return automaton.Running, true
	case ends && reached[automaton.Success]:
		outcome = automaton.Success
	case ends && reached[automaton.Failure]:
		outcome = automaton.Failure
	}
	next := slices.DeleteFunc(slices.Delete(*c, 0, from), func(q int32) bool { return outcomeOf(m, int(q)) != outcome })
	slices.Sort(next)
	*c = slices.Compact(next)
	return outcome, false
}

// only returns the state if the rewards leave just one, and otherwise Unknown.
func (c *candidates) only() int {
	if len(*c) == 1 {
		return int((*c)[0])
	}
	return Unknown
}
