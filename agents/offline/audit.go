package offline

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/rscheck"
)

// Support is what an audit needs of the data that a grounder learned from.
type Support struct {
	// Lengths lists those of each task's examples.
	Lengths [][]int `json:"lengths"`
	// Shown lists the different sequences of true symbols in each task's examples. It is nil if the data does not tell them, or has too many.
	Shown [][][]int `json:"shown,omitempty"`
}

// mostShown bounds the steps of a Support's sequences, so that an audit of them takes seconds at most.
const mostShown = 1 << 18

// Support returns that of the data, for a task.
func (d *Data) Support(task Task) Support {
	s := Support{Lengths: make([][]int, len(task.Machines)), Shown: make([][][]int, len(task.Machines))}
	met, steps := map[string]bool{}, 0
	for example := range d.Examples() {
		number := 0
		if d.episodes != nil {
			number = int(d.episodes.tasks[example])
		}
		if at, found := slices.BinarySearch(s.Lengths[number], d.length(example)); !found {
			s.Lengths[number] = slices.Insert(s.Lengths[number], at, d.length(example))
		}
		if d.truth == nil || steps > mostShown {
			continue
		}
		if symbols := d.symbols(example); !met[fmt.Sprint(number, symbols)] {
			met[fmt.Sprint(number, symbols)], s.Shown[number], steps = true, append(s.Shown[number], symbols), steps+len(symbols)
		}
	}
	if d.truth == nil || steps > mostShown {
		s.Shown = nil
	}
	return s
}

// Check returns an error unless the support is one of a task, as a damaged file's may not be.
func (s Support) Check(task Task) error {
	lengths, symbols := slices.Concat(s.Lengths...), append(slices.Concat(slices.Concat(s.Shown...)...), 0)
	if len(s.Lengths) != len(task.Machines) || s.Shown != nil && len(s.Shown) != len(s.Lengths) || len(lengths) == 0 || slices.Min(lengths) < 1 ||
		slices.Min(symbols) < 0 || slices.Max(symbols) >= len(task.Symbols()) {
		return errors.New("the support does not fit the task")
	}
	return nil
}

// Audit is the maps that some data's labels admit.
type Audit struct {
	*rscheck.Maps
	// OfData says that they are those of the symbols that the data shows, and not of all that the task allows.
	OfData bool
}

// auditTime bounds the wait for an audit, which takes milliseconds on the tasks in use.
const auditTime = 30 * time.Second

// Audit finds the admitted maps that keep some symbols as they are. If those of the sequences shown take too long, it finds the task's.
func (t Task) Audit(ctx context.Context, s Support, pins []int) (a Audit, err error) {
	problems, ofData := t.problems(s)
	problems[0].Pins = slices.Compact(slices.Sorted(slices.Values(slices.Concat(problems[0].Pins, pins))))
	limited, cancel := context.WithTimeout(ctx, auditTime)
	defer cancel()
	if a.Maps, err = rscheck.Solve(limited, problems[0], problems[1:]...); ctx.Err() != nil {
		return a, ctx.Err()
	} else if err != nil && s.Shown != nil {
		return t.Audit(ctx, Support{Lengths: s.Lengths}, pins)
	}
	a.OfData = ofData
	return a, err
}

func (t Task) problems(s Support) (all []rscheck.Problem, ofData bool) {
	shown := s.Shown
	if shown == nil {
		shown = make([][][]int, len(t.Machines))
	}
	if t.Static != nil {
		p, limited := t.Static.Problem(shown[0])
		return []rscheck.Problem{p}, limited
	}
	add := func(m *automaton.Machine, traces [][]int) {
		if all = append(all, rscheck.Problem{Machines: []*automaton.Machine{m}}); s.Shown != nil {
			all[len(all)-1].Support = rscheck.Recorded(traces)
		}
	}
	for number, m := range t.Machines {
		lengths := s.Lengths[number]
		if len(lengths) > 0 && !t.Verdicts {
			add(m, shown[number])
			continue
		}
		// A support holds its traces' prefixes, whose verdicts the data may not give, so each length is a problem of its own.
		// Past mostProblems, neighbouring lengths share one.
		const mostProblems = 32
		for some := range slices.Chunk(lengths, len(lengths)/(mostProblems+1)+1) {
			add(judgedAt(m, some), slices.DeleteFunc(slices.Clone(shown[number]), func(trace []int) bool { return !slices.Contains(some, len(trace)) }))
		}
	}
	return all, s.Shown != nil
}

// judgedAt returns the machine that counts its steps, and pays 1 where another accepts after one of some numbers of them, which are in order.
// If that would be too large, it pays so after every step.
func judgedAt(m *automaton.Machine, lengths []int) *automaton.Machine {
	const mostTransitions = 1 << 16
	steps, states := lengths[len(lengths)-1], m.States()
	counts := steps <= mostTransitions/len(m.Next)
	if !counts {
		steps = 1
	}
	judged := &automaton.Machine{Table: automaton.Table{Symbols: m.Symbols}, Outcomes: make([]automaton.Outcome, steps*states)}
	for step := 1; step <= steps; step++ {
		for _, to := range m.Next {
			reward := 0.0
			if m.Accepting(int(to)) && (!counts || slices.Contains(lengths, step)) {
				reward = 1
			}
			if counts {
				to = int32(min(step*states+int(to), steps*states))
			}
			judged.Next, judged.Rewards = append(judged.Next, to), append(judged.Rewards, reward)
		}
	}
	if counts {
		judged.Outcomes = append(judged.Outcomes, automaton.Success)
		for range m.Symbols {
			judged.Next, judged.Rewards = append(judged.Next, int32(steps*states)), append(judged.Rewards, 0)
		}
	}
	return judged
}
