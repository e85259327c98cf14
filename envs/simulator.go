package envs

import (
	"github.com/nrm/nrm/automaton"
)

// Simulator runs one episode of a world in each of its slots, and knows no reward machine.
// Every kind of world is one. It is asked only for valid actions, in slots whose episodes are running.
type Simulator interface {
	// Reset begins episodes. It leaves each Start's Obs alone. A world that is Masked fills each Mask that is not nil, here and in Step.
	Reset(starts []Start) error
	// Step takes each move's action, and overwrites each of results with what came of it. It leaves the rest of the moves alone.
	Step(moves []Move, results []Result) error
	// Observe fills obs with a slot's latest observation.
	Observe(slot int, obs []byte)
	Close() error
}

// Result is what a world says of a step.
type Result struct {
	// Symbol is what holds after the step, in an environment that tells symbols. "" is empty.
	Symbol string
	// Atoms may list the atoms that hold, in any order, in place of a Symbol such as "a+b".
	Atoms []string
	// Reward is what the task pays, in an environment that has its own rewards. In any other it is the Move's EnvReward.
	Reward float64
	// Detected, if not nil, holds a detector's probability that each atom holds, and 0 for any that it leaves out.
	// It is the user's guess, which a learner is given and may keep, and never the truth.
	Detected map[string]float64
	// Terminated and Truncated end the episode for the environment's own
	// reasons. The task's end and the horizon end it in any case.
	Terminated, Truncated bool
	// Failed terminates the episode as a failure, unless the same step does the task.
	Failed bool
	// Outcome lets an environment that has its own rewards say whether the task is done: Success or Failure.
	// It counts on an episode's last step, and ends nothing. Running leaves that to the machine.
	Outcome automaton.Outcome

	// number is 1 more than the place of Symbol among the world's symbols, or 0 if it must be looked up.
	number int32
}
