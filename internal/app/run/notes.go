package run

import (
	"fmt"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/tasks"
)

// Notes returns what a user should know about how a task's machine behaves, a sentence or two each.
func Notes(task *tasks.Task, m *automaton.Machine) []string {
	notes := task.Notes(m)
	if note := recurringNote(task, m); note != "" {
		return append([]string{note}, notes...)
	}
	return notes
}

// recurringNote says how a formula with G F is read, or returns "" for any other task.
func recurringNote(task *tasks.Task, m *automaton.Machine) string {
	lap := task.Lap()
	switch {
	case lap == nil:
		return ""
	case m.End == automaton.EndRepeat:
		return fmt.Sprintf("Each lap is %s.", lap)
	}
	return fmt.Sprintf("On a finite trace, G F p only says that p holds at the last step. With --end repeat, this task means laps of %s.", lap)
}
