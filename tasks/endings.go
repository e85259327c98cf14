package tasks

import (
	"fmt"
	"math"
	"slices"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/ltlf"
)

// The text format does not say which endings are successes, and its variants do not say
// where episodes end, or what a step with no transition does. This file settles those.

// machine returns the machine that the lines describe, and what it had to assume.
func (r *icarteReader) machine() (h *handWritten, assumed []string) {
	out := map[string][]icarteLine{}
	for _, line := range r.lines {
		out[line.from] = append(out[line.from], line)
	}
	h = newHandWritten(r.start)
	h.ordered = true
	success, failure := h.terminal("success", automaton.Success), h.terminal("failure", automaton.Failure)
	if h.unmatched = failure; r.stays(out) {
		h.unmatched = stay
		assumed = append(assumed, "No state has a transition to itself for an empty step, so a step on which no guard holds leaves the state as it is.")
	}
	// A state absorbs if it is never left, and pays nothing more.
	absorbs := map[string]bool{}
	for _, line := range r.lines {
		if _, known := absorbs[line.to]; !known {
			rules := out[line.to]
			absorbs[line.to] = line.to != r.start && isIdle(rules) && (h.unmatched == stay || rules == nil && r.terminals == nil || isTotal(rules))
		}
	}
	ends := func(line icarteLine) bool { return r.terminals[line.to] || absorbs[line.to] && line.from != line.to }
	isGoal, note := goalTest(r.lines, out, ends)
	if note != "" {
		assumed = append(assumed, note)
	}
	for _, line := range r.lines {
		// A list of terminal states is taken at its word, so only an absorbing goal is added to it.
		switch {
		case ends(line) && isGoal(line):
			line.rule.to = success
		case r.terminals[line.to] || ends(line) && r.terminals == nil:
			line.rule.to = failure
		default:
			line.rule.to = h.state(line.to)
		}
		h.add(h.state(line.from), line.rule)
	}
	return h, assumed
}

// stays reports whether a step with no transition changes nothing. To reward_machines it fails, so its files spell out
// how each state waits. The variants that stay do not, and could never survive an empty step if it failed.
func (r *icarteReader) stays(out map[string][]icarteLine) bool {
	if r.terminals != nil && !r.plain {
		return false
	}
	for state, lines := range out {
		leaves := slices.ContainsFunc(lines, func(line icarteLine) bool { return line.to != state })
		if wait := onEmptyStep(lines); leaves && wait.to == state {
			return false
		}
	}
	return true
}

// onEmptyStep returns the line that is taken when no atom holds, or the zero one.
func onEmptyStep(lines []icarteLine) icarteLine {
	for _, line := range lines {
		if line.guard.Holds([][]string{nil}) {
			return line
		}
	}
	return icarteLine{}
}

func isIdle(lines []icarteLine) bool {
	return !slices.ContainsFunc(lines, func(line icarteLine) bool { return line.to != line.from || line.reward != 0 })
}

// isTotal reports whether some line is taken on every step.
func isTotal(lines []icarteLine) bool {
	var guards []*ltlf.Formula
	for _, line := range lines {
		guards = append(guards, line.guard)
	}
	none := literal(join(ltlf.Or, guards), false)
	cubes, err := ltlf.Cubes(none, none.Atoms())
	return err == nil && len(cubes) == 0
}

// goalTest returns the test of whether an ending is a success, and a note unless it is the usual one, that the step pays.
// Where no ending pays, the machine is one of costs, and its goal is the cheapest ending, if that costs no more than waiting.
func goalTest(lines []icarteLine, out map[string][]icarteLine, ends func(icarteLine) bool) (isGoal func(icarteLine) bool, note string) {
	best, worst := math.Inf(-1), math.Inf(1)
	for _, line := range lines {
		if ends(line) {
			best, worst = max(best, line.reward), min(worst, line.reward)
		}
	}
	if best > 0 {
		return func(line icarteLine) bool { return line.reward > 0 }, ""
	}
	waiting := map[string]float64{}
	for state, lines := range out {
		waiting[state] = onEmptyStep(lines).reward
	}
	isGoal = func(line icarteLine) bool {
		return line.reward == best && best >= waiting[line.from] && (waiting[line.from] < 0 || worst < best)
	}
	if slices.ContainsFunc(lines, func(line icarteLine) bool { return ends(line) && isGoal(line) }) {
		return isGoal, fmt.Sprintf("No ending pays more than 0, so those that pay the most, %g, are the successes.", best)
	}
	return isGoal, "The rewards single out no ending as a success: list the goal as terminal and pay for reaching it, or name the accepting states in TOML."
}
