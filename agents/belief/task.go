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

	exits exits // Nil unless the machine has many states.
}

// NewTask returns the Task of a known machine.
func NewTask(m *automaton.Machine) *Task {
	t := &Task{Machine: m, Probabilistic: m.Probabilistic(), Scale: automaton.FullReward}
	if m.States() > manyStates {
		t.exits = newExits(m)
	}
	if m.HandWritten() {
		t.Scale = max(slices.Max(m.Rewards), -slices.Min(m.Rewards), math.SmallestNonzeroFloat64)
	}
	return t
}

// Start writes the belief before the first step. In a conjunction each part has an equal share of it.
func (t *Task) Start(belief []float64) {
	clear(belief)
	belief[0] = 1
	for _, q := range t.Machine.Starts {
		belief[q] = 1 / float64(len(t.Machine.Starts))
	}
}

// AssumeRunning conditions a belief on what any agent knows when it is asked to act: that the episode goes on.
func (t *Task) AssumeRunning(belief []float64) {
	starts, end := t.Machine.Starts, len(belief)
	if starts == nil {
		t.assumeRunning(belief, 0, 1)
	}
	for _, start := range slices.Backward(starts) {
		t.assumeRunning(belief[start:end], start, 1/float64(len(starts)))
		end = start
	}
}

// assumeRunning takes the belief in the states from first on, which has a total.
func (t *Task) assumeRunning(belief []float64, first int, total float64) {
	running := 0.0
	for q, mass := range belief {
		if mass != 0 && !t.Machine.Terminal(first+q) {
			running += mass
		}
	}
	if running == 0 {
		return
	}
	for q, mass := range belief {
		if mass == 0 {
			continue
		}
		belief[q] /= running / total
		if t.Machine.Terminal(first + q) {
			belief[q] = 0
		}
	}
}
