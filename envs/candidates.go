package envs

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/nrm/nrm/automaton"
)

// candidates holds the states that a machine may be in, given an episode's rewards so far.
type candidates []int32

// A reward may be off by this share of its size, which allows for 33.33 and for
// float32, and by this much in all, which allows for a 0 made by subtracting those.
// A step cost of 0.001 is still refused.
const (
	relativeSlack = 1e-3
	absoluteSlack = 1e-4
)

var errEndingsAlike = errors.New("the episode's rewards fit both success and failure; have the environment tell symbols or its success, or give the two endings different rewards")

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

// pay keeps the states that a step with this reward can lead to. It returns the
// reward as the machine has it, and what the step did to the task.
func (c *candidates) pay(m *automaton.Machine, reward float64, terminated bool) (exact float64, outcome automaton.Outcome, err error) {
	exact = math.Inf(1)
	for _, q := range *c {
		for s := range m.Symbols {
			if r := m.Reward(int(q), s); math.Abs(r-reward) < math.Abs(exact-reward) {
				exact = r
			}
		}
	}
	if !near(exact, reward) {
		return 0, 0, fmt.Errorf("it paid %v, and after the rewards so far the task's machine can pay only %s; "+
			"check the task and its kind of reward, or have the environment tell symbols", reward, c.payable(m))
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
		return 0, 0, errEndingsAlike
	case ends && reached[automaton.Success]:
		outcome = automaton.Success
	case ends && reached[automaton.Failure]:
		outcome = automaton.Failure
	}
	next := slices.DeleteFunc(slices.Delete(*c, 0, from), func(q int32) bool { return outcomeOf(m, int(q)) != outcome })
	slices.Sort(next)
	*c = slices.Compact(next)
	return exact, outcome, nil
}

// payable lists the rewards that the next step could pay.
func (c *candidates) payable(m *automaton.Machine) string {
	var rewards []float64
	for _, q := range *c {
		for s := range m.Symbols {
			rewards = append(rewards, m.Reward(int(q), s))
		}
	}
	slices.Sort(rewards)
	var words []string
	for _, r := range rewards {
		words = append(words, strconv.FormatFloat(r, 'g', 6, 64))
	}
	return strings.Join(slices.Compact(words), ", ")
}

// only returns the state if the rewards leave just one, and otherwise Unknown.
func (c *candidates) only() int {
	if len(*c) == 1 {
		return int((*c)[0])
	}
	return Unknown
}
