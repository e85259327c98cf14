// Package envs lays down what an environment is to a learner, and joins worlds to reward machines.
//
// A world is a [Simulator] that steps and tells a symbol. Packages grid, plane and exec hold
// three kinds; [NewCustom] and [Define] make others, and [Register] gives them a name.
//
// A learner is handed a [Batch], which gives observations and rewards alone.
// Symbols and machine states come only through an [Inspector].
package envs

import (
	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/envs/grid"
)

// HeldOut is the bit of a seed that is set in evaluation and diagnosis, and clear in training and for labels. An episode or a
// probe with it shows only what its world holds out, such as a data set's test images, and one without it shows none of that.
const HeldOut = grid.HeldOut

// Start asks for a new episode in one slot of a Batch.
type Start struct {
	Slot int
	// Task is the number of the reward machine that pays in this episode.
	Task int
	// Machine, if not nil, pays in place of that one. It must have the same alphabet.
	Machine *automaton.Machine
	// Seed and the actions taken decide everything in the episode, noise included, if the Source is [Deterministic].
	Seed uint64
	// Obs, of Spec.Size bytes, is filled with the first observation. Nil skips it.
	Obs []byte
	// Mask, of Spec.MaskSize entries, is filled with whether each discrete action is allowed first. Nil skips it.
	Mask []bool
}

// Move asks for one step in one slot of a Batch, and receives its result.
type Move struct {
	Slot int
	// Action is for an environment with Spec.Actions, and Control for any other. A Batch does not keep Control.
	Action  int
	Control []float32
	// Obs, of Spec.Size bytes, is filled with the observation after the step. Nil skips it.
	Obs []byte
	// Mask is as in a Start, for the next action.
	Mask []bool

	Reward float64
	// EnvReward is the environment's own reward for the step, beside a Reward that the machine pays. It is 0 if
	// the environment has none, and NaN if what it gave was no number.
	EnvReward float64
	// Detected is as in a [Result].
	Detected map[string]float64
	// Terminated says that the episode ended, so that nothing more could be earned.
	Terminated bool
	// Stopped comes with Terminated when the environment ended the episode for its own reasons, with the
	// reward machine in no terminal state. It is not set where only inexact rewards tell of the machine.
	Stopped bool
	// Failed comes with Stopped when that reason is a failure, such as a fall. It is no part of the Reward.
	Failed bool
	// Truncated says that time ran out on a task that had not ended.
	Truncated bool
}

// Batch runs one episode in each of its slots. It is all that a learner sees.
// A slot whose episode has ended stays ended until it is reset.
// One call names a slot at most once. A Batch is for one goroutine; different batches may run at once.
type Batch interface {
	Reset(starts []Start) error
	Step(moves []Move) error
	Close() error
}

// Unknown stands for a symbol or state that the environment does not tell.
const Unknown = -1

// Truth is what really holds in an episode after its latest step.
type Truth struct {
	// Symbol is the symbol just read. It is Unknown before the first step.
	Symbol int
	// State is the reward machine's state.
	State int
	// Success says that the episode has ended, by termination or truncation, with its task done.
	Success bool
	// Laps counts the times that the task has been done so far, under automaton.EndRepeat.
	Laps int
	// Unjudged says that the episode has ended, and that only inexact rewards tell how: Success and Laps mean nothing.
	Unjudged bool
}

// Inspector tells the truth about a Batch's slots. It is for metrics, label
// budgets and the baselines that declare it, never for a learner.
type Inspector interface {
	Truth(slot int) Truth
}

// Source opens batches of one environment, for a fixed list of reward machines
// over one alphabet. Its methods may be called from several goroutines.
type Source interface {
	Spec() Spec
	Open(slots int) (Batch, Inspector, error)
}

// Prober is a Source that can show any symbol on demand, for metrics and label budgets.
type Prober interface {
	// Probe fills obs with a fresh observation of a step that reads the symbol.
	// It returns false if no step can read it.
	Probe(symbol int, seed uint64, obs []byte) bool
}
