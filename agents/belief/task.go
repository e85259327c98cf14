// Package belief tracks where an episode stands in its task's machine, given uncertain symbols.
package belief

import (
	"math"
	"slices"

	"github.com/nrm/nrm/automaton"
)

// Task is a machine in the forms that an agent needs.
type Task struct {
	Machine       *automaton.Machine
	Probabilistic *automaton.Probabilistic
	// Scale is the size of a full reward.
	Scale float64
}

// NewTask returns the Task of a known machine.
func NewTask(m *automaton.Machine) *Task {
	t := &Task{Machine: m, Probabilistic: m.Probabilistic(), Scale: automaton.FullReward}
	if m.HandWritten() {
		t.Scale = max(slices.Max(m.Rewards), -slices.Min(m.Rewards), math.SmallestNonzeroFloat64)
	}
	return t
}

// AssumeRunning conditions a belief on what any agent knows when it is asked to act: that the episode goes on.
func (t *Task) AssumeRunning(belief []float64) {
	running := 0.0
	for q, mass := range belief {
		if !t.Machine.Terminal(q) {
			running += mass
		}
	}
	if running == 0 {
		return
	}
	for q := range belief {
		belief[q] /= running
		if t.Machine.Terminal(q) {
			belief[q] = 0
		}
	}
}
