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
	// Progress says how far each state is from success.
	Progress *Progress

	exits exits // Nil unless the machine has many states.
}

// NewTask returns the Task of a known machine.
func NewTask(m *automaton.Machine) *Task {
	scale := float64(automaton.FullReward)
	if m.HandWritten() {
		scale = max(slices.Max(m.Rewards), -slices.Min(m.Rewards), math.SmallestNonzeroFloat64)
	}
	return NewUncertainTask(m, m.Probabilistic(), scale)
}

// NewUncertainTask returns the Task of a machine that has been learned, given how it runs on uncertain symbols and the size of a full reward.
func NewUncertainTask(m *automaton.Machine, probabilistic *automaton.Probabilistic, scale float64) *Task {
	t := &Task{Machine: m, Probabilistic: probabilistic, Scale: scale}
	if m.States() > manyStates {
		t.exits = newExits(m)
	}
	t.Progress = newProgress(t)
	return t
}

// Parts returns the number of states that an episode is in at once, which is 1 but in a conjunction.
func (t *Task) Parts() int { return max(len(t.Machine.Starts), 1) }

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
