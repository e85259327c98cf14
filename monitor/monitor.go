// Package monitor follows a task while a program runs: feed it the symbol of
// each step, and it calls back on progress, acceptance and failure.
package monitor

import (
	"context"
	"fmt"

	"github.com/looplab/fsm"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/internal/spell"
)

// Status is how the trace so far stands with the task.
type Status string

const (
	// Running means that the trace is not accepted, but may yet be.
	Running Status = "running"
	// Accepted means that the trace satisfies the task. Further steps can undo that, as with G !lava.
	Accepted Status = "accepted"
	// Failed means that the task has ended without success, for good.
	Failed Status = "failed"
)

// Step describes one symbol that was fed.
type Step struct {
	Number   int // counted from 1
	Symbol   string
	From, To int // states of the machine
	Reward   float64
	// Remaining is the fewest further steps to acceptance, or automaton.Unreachable.
	Remaining int
}

// Callbacks are called from within Feed, and any may be nil. They may call the Monitor's methods.
type Callbacks struct {
	// Progress is called on each step that comes nearer to acceptance, the last included, before Accept.
	Progress func(Step)
	// Accept, Resume and Fail are called when the status becomes Accepted, Running again, and Failed.
	Accept, Resume, Fail func(Step)
}

// Monitor follows one trace at a time. It is not safe for concurrent use.
//
// The machine's own table takes the steps. The fsm holds the Status, which changes rarely.
type Monitor struct {
	machine      *automaton.Machine
	remaining    []int
	progress     func(Step)
	status       *fsm.FSM
	state, steps int
}

// New returns a Monitor at the start of a trace.
func New(m *automaton.Machine, on Callbacks) *Monitor {
	var events fsm.Events
	callbacks := fsm.Callbacks{}
	for status, callback := range map[Status]func(Step){Running: on.Resume, Accepted: on.Accept, Failed: on.Fail} {
		events = append(events, fsm.EventDesc{Name: string(status), Src: []string{string(Running), string(Accepted)}, Dst: string(status)})
		if callback != nil {
			callbacks["enter_"+string(status)] = func(_ context.Context, e *fsm.Event) { callback(e.Args[0].(Step)) }
		}
	}
	return &Monitor{machine: m, remaining: m.StepsToSuccess(), progress: on.Progress, status: fsm.NewFSM(string(Running), events, callbacks)}
}

// Feed takes one step, such as "a", "a+b" or "empty". A symbol outside the machine's alphabet is an error, and changes nothing.
func (m *Monitor) Feed(symbol string) error {
	s := automaton.IndexOf(m.machine.Symbols, symbol)
	if s < 0 {
		return spell.Unknown("symbol", symbol, m.machine.Symbols)
	}
	from := m.state
	m.state, m.steps = m.machine.Step(from, s), m.steps+1
	step := Step{m.steps, symbol, from, m.state, m.machine.Reward(from, s), m.remaining[m.state]}
	if m.progress != nil && step.Remaining != automaton.Unreachable && step.Remaining < m.remaining[from] {
		m.progress(step)
	}
	// The callback may have reset or fed the Monitor, so look at its state afresh.
	status := [...]Status{automaton.Running: Running, automaton.Success: Accepted, automaton.Failure: Failed}[m.machine.Outcomes[m.state]]
	if status == m.Status() {
		return nil
	}
	if err := m.status.Event(context.Background(), string(status), step); err != nil {
		return fmt.Errorf("the machine leaves a failed state: %w", err)
	}
	return nil
}

// Status returns how the trace so far stands.
func (m *Monitor) Status() Status { return Status(m.status.Current()) }

// State returns the machine's current state.
func (m *Monitor) State() int { return m.state }

// Reset starts a new trace, and calls nothing.
func (m *Monitor) Reset() {
	m.state, m.steps = 0, 0
	m.status.SetState(string(Running))
}
