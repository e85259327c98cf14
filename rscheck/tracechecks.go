package rscheck

import "github.com/nrm/nrm/automaton"

// Leeway says which steps of one episode are unchecked: it is [Checks] for a single trace, step by step.
type Leeway struct {
	machine *automaton.Machine
	trace   []int
	states  []int
	// agrees holds whether a run that is in some state before some step pays as the true run does from there on.
	agrees map[[2]int]bool
}

// NewLeeway returns that of an episode's symbols.
func NewLeeway(m *automaton.Machine, trace []int) *Leeway {
	l := &Leeway{m, trace, make([]int, len(trace)+1), map[[2]int]bool{}}
	for step, s := range trace {
		l.states[step+1] = m.Step(l.states[step], s)
	}
	return l
}

// State returns the state in which a step is read.
func (l *Leeway) State(step int) int { return l.states[step] }

// Unchecked reports whether the episode would earn the same rewards if one step were read as another symbol.
func (l *Leeway) Unchecked(step, as int) bool {
	m, q, agrees := l.machine, l.states[step], true
	var walked [][2]int
	for ; ; as = l.trace[step] {
		if signalOf(m, q, as) != signalOf(m, l.states[step], l.trace[step]) {
			agrees = false
			break
		}
		if q, step = m.Step(q, as), step+1; step == len(l.trace) || q == l.states[step] {
			break
		} else if known, ok := l.agrees[[2]int{step, q}]; ok {
			agrees = known
			break
		}
		walked = append(walked, [2]int{step, q})
	}
	for _, at := range walked {
		l.agrees[at] = agrees
	}
	return agrees
}
