// Package aids holds what training adds to the method of the paper. Each aid has a
// name that turns it off, and none is told a symbol or a state.
package aids

// The names of the aids. Those of the grounder are carried out by package grounding, and those of the belief by package belief.
const (
	// Correction lets rewards correct the belief in training, so the policy need not wait for the grounder.
	Correction = "correction"
	// Running conditions the belief on the episode not having ended, as it has not when the agent is asked to act.
	Running = "running"
	// Repeats counts a thing that is seen twice as evidence once: see [belief.Repeats] and [grounding.Buffer.CountsOnce].
	Repeats = "repeats"
	// Shaping pays for believed progress that the rewards have not paid for: see [Progress.Potential].
	Shaping = "shaping"
	// HelpHarm tells the policy what reading each symbol next would do: see [Progress.HelpHarm].
	HelpHarm = "help-harm"
	// FailureSchedule makes failing cheap at first, and dear later: see [Mastery.FailureWeight].
	FailureSchedule = "failure-schedule"
	// Annealing lowers the learning rate as the task is mastered: see [Mastery.RateScale].
	Annealing = "annealing"
	// EarlyCuts truncates episodes that gain nothing: see [Cut].
	EarlyCuts = "early-cuts"
	// Teacher has the policy imitate a tabular plan where frames recur exactly: see [RMax].
	Teacher = "teacher"
	// Temperature sharpens the policy outside training: see [Visits].
	Temperature = "temperature"
	// Shield keeps the policy, outside training, from an action that is forecast to fail the task.
	Shield = "shield"
	// Restarts gives new weights to a grounder that is stuck.
	Restarts = "restarts"
	// Strata draws the grounder's episodes evenly by how they went.
	Strata = "strata"
	// EmptyBias starts the grounder out favouring the empty symbol.
	EmptyBias = "empty-bias"
	// Jitter turns, stretches and moves the pictures that a grounder learns from: see [networks.JitterOf].
	Jitter = "jitter"
	// Novelty pays for frames that have seldom been seen, while hardly any episode succeeds: see [Counts].
	Novelty = "novelty"
	// SmoothNoise explores continuous actions with noise that is correlated in time: see [NoiseCorrelation].
	SmoothNoise = "smooth-noise"
	// Discount suits the default discount to the world: see [LongGamma] and [Mastery.Gamma].
	Discount = "discount"
	// Subgoals trains a policy for sampled tasks on one subgoal at a time: see [Progress.Subgoal].
	Subgoals = "subgoals"
	// Retries plays a sampled task again after one failure in two, so that the few hard ones are met more often.
	Retries = "retries"
	// Lookahead chooses each subgoal outside training by what it leaves to do: see [Plan].
	Lookahead = "lookahead"
)

// Names lists the aids.
func Names() []string {
	return []string{
		Correction, Running, Repeats, Shaping, HelpHarm, FailureSchedule, Annealing, EarlyCuts, Teacher, Temperature, Shield, Restarts, Strata, EmptyBias, Jitter, Novelty, SmoothNoise, Discount,
		Subgoals, Retries, Lookahead,
	}
}

// LongGamma and LongLambda take the place of the defaults where states are continuous, and steps short. With those, policies in zones stood still where the way round was long.
const (
	LongGamma  = 0.98
	LongLambda = 0.9
)

// NoiseCorrelation is that of SmoothNoise from one step to the next.
const NoiseCorrelation = 0.5

// EmptyLogit is the head start that EmptyBias gives. Most steps read nothing, and a grounder that starts out knowing so has less to unlearn.
const EmptyLogit = 2
