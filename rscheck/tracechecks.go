package rscheck

import "github.com/nrm/nrm/automaton"

// TraceChecks says which steps of one episode are unchecked: it is [Checks] for a single trace, step by step.
type TraceChecks struct {
	machine *automaton.Machine
	trace   []int
	states  []int
	// agrees holds whether a run that is in some state before some step pays as the true run does from there on.
	agrees map[[2]int]bool
}

// NewTraceChecks returns that of an episode's symbols.
func NewTraceChecks(m *automaton.Machine, trace []int) *TraceChecks {
	c := &TraceChecks{m, trace, make([]int, len(trace)+1), map[[2]int]bool{}}
	for step, s := range trace {
		c.states[step+1] = m.Step(c.states[step], s)
	}
	return c
}

// State returns the state in which a step is read.
func (c *TraceChecks) State(step int) int { return c.states[step] }

// Unchecked reports whether the episode would earn the same rewards if one step were read as another symbol.
func (c *TraceChecks) Unchecked(step, as int) bool {
	m, q, agrees := c.machine, c.states[step], true
	var walked [][2]int
	for ; ; as = c.trace[step] {
		if signalOf(m, q, as) != signalOf(m, c.states[step], c.trace[step]) {
			agrees = false
			break
		}
		if q, step = m.Step(q, as), step+1; step == len(c.trace) || q == c.states[step] {
			break
		} else if known, ok := c.agrees[[2]int{step, q}]; ok {
			agrees = known
			break
		}
		walked = append(walked, [2]int{step, q})
	}
	for _, at := range walked {
		c.agrees[at] = agrees
	}
	return agrees
}
