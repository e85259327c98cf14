package aids

import (
	"math/rand/v2"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/nrm/nrm/agents/belief"
	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/neural"
	"github.com/nrm/nrm/neural/archive"
	"github.com/nrm/nrm/rl"
)

// Hooks holds the places where an aid acts. Any of them may be nil.
//
// The shards of a round run at the same time. So a hook that is given an Episode or a Start may write only
// to state of that Slot or Shard. Learn runs while no episode does, and may write to any state of its own aid.
type Hooks struct {
	// Schedule may change how the policy learns. It is called before a rollout and again before the update, and must change no state.
	Schedule func(r *Round)
	// BeginEpisode is called before each training episode.
	BeginEpisode func(s *Start)
	// BeforeAction is called before each training step.
	BeforeAction func(e *Episode)
	// Evidence may set the step's Fits, before the belief takes in a training step.
	Evidence func(s *Step)
	// Pay may change a training step's Reward, Boundary and Failed, from its Task, its beliefs and the Round. It must use no state:
	// an off-policy learner calls it again whenever it replays the step, with beliefs that are sure of one state.
	Pay func(s *Step)
	// AfterStep may change what the policy learns from a training step. It is called once, after every Pay.
	AfterStep func(s *Step)
	// Bonus returns a further reward for each step of a replayed transition, given where that ends. It must change no state.
	// For an observation of floats alone, the episode's Features are just the standardised floats.
	Bonus func(e *Episode) float64
	// Imagine may have an off-policy learner replay a step in another state or task. It must change no state.
	Imagine func(r *Recalled)
	// Learn is called after each rollout, while an on-policy learner is updated, or after an off-policy learner is.
	Learn func(r *Round)

	// Condition changes a belief in place before it is advanced or shown to the policy, in training and outside it.
	Condition func(task *belief.Task, belief []float64)
	// Show changes, after that, the copy of a belief that the policy is to be shown outside training.
	Show func(task *belief.Task, belief []float64)
	// Hint tells the policy how much to seek and to avoid each symbol, in training and outside it. It must not change the belief.
	Hint func(e *Episode, belief []float64, seek, avoid []float32)

	// NewPlayer returns the hooks for a number of slots that play outside training. The policy is nil unless it is the usual network.
	NewPlayer func(slots int, policy rl.Network) Player
	// Penalty lowers the logits of some actions outside training, and in an exported policy.
	Penalty *Penalty

	// Checkpoint saves or restores the aid's state. Give its entries names that start with "aids/" and the aid's name.
	Checkpoint func(file *archive.Archive)
}

// Round is the state of training, and the schedule that aids make of it.
type Round struct {
	// Steps is the number of steps learned from so far, and Length the mean length of the recent episodes.
	Steps  int
	Length float64
	// Success is the share of the recent episodes whose rewards tell of success.
	Success float64
	// SuccessAverage is a moving average of Success⁴. It stays near 0 until most episodes succeed, and then rises to 1.
	SuccessAverage float64
	// KL is how far the latest update of an on-policy learner moved the policy: the mean divergence over its gradient steps.
	KL float64

	// Gamma and Lambda start as the settings' values.
	Gamma, Lambda float64
	// RateScale multiplies the policy's learning rate. It starts as 1.
	RateScale float64
	// ShapingScale multiplies what the Shaping aid pays. It starts as 1.
	ShapingScale float64
	// NoiseCorrelation is the correlation of the noise of continuous actions from one step to the next. It must not change during a run.
	NoiseCorrelation float64
	// FollowsPlan says that the policy imitates a plan of shortest paths.
	FollowsPlan bool
}

// Start is a training episode that is about to begin.
type Start struct {
	Slot int
	// Seed decides the episode's layout, and its task if tasks are sampled. An aid may replace it.
	Seed uint64
	// Rand is the episode's own generator, which keeps a resumed run exact.
	Rand *rand.Rand
	// OffTask, if an aid sets it, says that the episode serves the grounder and not its task. It then counts in no rate of success.
	OffTask bool
}

// Episode is what the agent knows of the episode in one slot.
type Episode struct {
	// Slot is less than Envs in training, and otherwise less than the player's slots. Shard is less than Shards.
	Slot, Shard int
	// TaskIndex numbers the Task among the agent's own. It is 0 if the Task was sampled for this episode.
	TaskIndex int
	Task      *belief.Task
	// Steps is the number of steps so far.
	Steps int

	Observation []byte
	Features    []float32
	// Mask says which discrete actions are allowed now. It is nil unless the environment has masks.
	Mask []bool
	// Symbols is the grounder's reading of the Observation. It is nil with no grounder.
	Symbols []float64
	// Belief is the distribution over the states of the Task's machine. It is nil if no belief is kept.
	Belief []float64
	// Stage is set in training only. It is the likeliest state as the policy is shown it or, with no belief, the reward so far.
	Stage int
	// OffTask is as in the episode's Start, and false outside training.
	OffTask bool

	// Reported, if an aid sets it, is the belief that the agent tells its user. The policy still acts on Belief.
	Reported []float64
	// Subgoal, if an aid sets it, replaces the hints for one state.
	Subgoal *Subgoal
}

// Subgoal is what a policy is told to do in one state of a machine: to reach any of some symbols, and none of some others.
type Subgoal struct {
	State        int
	Helps, Harms []int32
}

// Step is a training step that has just been taken.
type Step struct {
	*Episode
	Round *Round
	// Action is the index of a single discrete action.
	Action int
	// Signal is what the environment paid, and whether it ended the task.
	Signal automaton.Signal
	// Before is the belief before the step.
	Before []float64
	// Fits, if an aid sets it, holds how well each of the machine's signals explains Signal. The belief is conditioned on it.
	Fits []float64

	// The fields below are set for Pay and AfterStep.

	// Symbol is the likeliest symbol by the names that the policy knows, or a declared baseline's true one. It is −1 if there is none.
	Symbol int
	// Succeeded and Failed say what the rewards tell of the task.
	Succeeded, Failed bool
	// EnvFailed says that the failure is one that the environment declared, such as a fall, and that no symbol caused.
	EnvFailed bool
	// EnvReward is the part of Reward that comes from the environment's own. It is set for AfterStep alone.
	EnvReward float64
	// The policy learns from the rest, which are as in [rl.Result]. A full Reward is 1. Setting Truncated cuts the episode short.
	Reward                          float64
	Terminated, Truncated, Boundary bool
	Imitation                       []float32
}

// Recalled is a training step that an off-policy learner is about to replay.
type Recalled struct {
	// The Reading is the grounder's present one.
	Reading
	// Other is the task of an episode drawn at random. It may be the same task.
	Other *belief.Task
	Rand  *rand.Rand

	// An aid sets Imagined to have the step replayed as if it had read Symbol in the state From of the Other task.
	Imagined     bool
	From, Symbol int
}

// Player holds an aid's hooks for episodes outside training. Either may be nil.
type Player struct {
	// Observe is called on each observation, the first too, before the policy runs.
	Observe func(e *Episode) error
	// BeforeDraw is called once the policy has run.
	BeforeDraw func(e *Episode, d *Draw)
}

// Draw says how an action is drawn outside training.
type Draw struct {
	// Value is the policy's value of the observation.
	Value float32
	// Temperature starts as 1, and Rand as the episode's own generator. An aid may replace them.
	Temperature float64
	Rand        *rand.Rand
}

// Penalty is a part of the policy's graph that training does not see.
type Penalty struct {
	// Size is the number of floats that the penalty adds to the policy's context.
	Size int
	// Context writes those floats, given a copy of the belief as the policy knows it.
	Context func(e *Episode, belief []float64, context []float32)
	// Logits returns what to subtract from each action's logit. A row of inputs starts with the features.
	Logits func(b *neural.Builder, inputs, context *graph.Node) *graph.Node
}
