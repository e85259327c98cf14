package agents

import (
	"cmp"
	"fmt"

	"github.com/nrm/nrm/agents/aids"
	"github.com/nrm/nrm/agents/induce"
	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/rl"
)

// Settings holds every choice that shapes an agent and its training. Start from [DefaultSettings].
type Settings struct {
	// Agent is one of [Kinds], and Network one of [Networks].
	Agent   string `toml:"agent" json:"agent"`
	Network string `toml:"network" json:"network"`
	Seed    uint64 `toml:"seed" json:"seed"`

	// Steps is the most steps to learn from. With no Until, training uses about that many. 0 means [StepCap].
	Steps int `toml:"steps" json:"steps"`
	// Until is the success rate at which to stop. If it and Steps are both 0, training
	// stops when success reaches [DefaultGoal] and the grounder has settled.
	Until float64 `toml:"until" json:"until"`
	// Time, if not "", ends training as Steps does once it has taken that long. It is written as in 90s, 10m or 1h30m.
	Time string `toml:"time" json:"time,omitempty"`

	// Sample names a [tasks.Sampler] that draws a new task for each training episode, paid by SampleReward. The agent's
	// machines are then its [tasks.Sampler.Examples], and its policy can play other tasks: see [Agent.WithTasks].
	Sample       string           `toml:"sample" json:"sample,omitempty"`
	SampleReward automaton.Reward `toml:"-" json:"sample_reward,omitempty"`
	// HoldOut lists formulas. A drawn task that is equivalent to one of them is drawn again, so that they can be evaluated as unseen.
	HoldOut []string `toml:"hold_out" json:"hold_out,omitempty"`

	// UnmetSets lists the symbols that are in the alphabet only in case they turn up: see [grounding.Alphabet].
	UnmetSets []string `toml:"-" json:"unmet_sets,omitempty"`
	// outputPerSet is set for an agent whose grounder is, or comes from, one that was stored before grounders summed atoms.
	outputPerSet bool
	// otherThresholds is set for an agent whose grounder is, or comes from, one that was made with the other choice for that aid.
	otherThresholds bool

	// EvalEvery is the number of steps between the evaluations that draw the learning curves. 0 spaces them by their cost, and −1 makes none.
	EvalEvery int `toml:"eval_every" json:"eval_every,omitempty"`
	// Callbacks holds any of the names that [Callbacks] lists.
	Callbacks []string `toml:"callback" json:"callback,omitempty"`

	// Preset is one of [Presets], and Without turns off further aids, by the names that [Aids] lists.
	Preset  string   `toml:"preset" json:"preset,omitempty"`
	Without []string `toml:"without" json:"without,omitempty"`

	rl.Settings

	// Reads is one of [Readings]. With "" the networks read frames, unless a run finds that one frame is not enough.
	Reads string `toml:"reads" json:"reads,omitempty"`
	// Encoder is one of [networks.Encoders], for the patches network. With "", training chooses from the environment's pictures.
	Encoder string `toml:"encoder" json:"encoder,omitempty"`
	// Features is how many numbers the patch networks keep of each patch; 0 suits it to the alphabet.
	Features int `toml:"features" json:"features"`
	// Hidden is the width of the policy's hidden layers.
	Hidden int `toml:"hidden" json:"hidden"`
	// Temperature divides the action logits outside training, or multiplies the deviations of continuous actions.
	Temperature float64 `toml:"temperature" json:"temperature"`
	// FailureWeight scales what the policy is charged for failing, until it masters the task.
	// At full weight it learns to touch nothing before it learns what to touch.
	FailureWeight float64 `toml:"failure_weight" json:"failure_weight"`
	// EnvReward weighs the environment's own reward, which is added to the policy's where the machine pays and success is 1.
	EnvReward float64 `toml:"env_reward" json:"env_reward,omitempty"`
	// Advice weighs the imitation of the teacher in a world whose frames recur exactly; 0 makes none.
	Advice float64 `toml:"advice" json:"advice"`

	// GrounderSteps is the number of gradient steps that a grounder takes after each rollout, until it fits its episodes.
	GrounderSteps        int     `toml:"grounder_steps" json:"grounder_steps"`
	GrounderLearningRate float64 `toml:"grounder_learning_rate" json:"grounder_learning_rate"`

	// Loss is one of [Losses], and Mitigate holds any of [Mitigations].
	Loss     string   `toml:"loss" json:"loss"`
	Mitigate []string `toml:"mitigate" json:"mitigate,omitempty"`
	// MitigationWeight scales the terms that mitigations add to the loss.
	MitigationWeight float64 `toml:"mitigation_weight" json:"mitigation_weight"`
	// Labels is the number of frames that the labels mitigation has the world label.
	// 0 means one of each symbol, or none if labelled frames are [Given].
	Labels int `toml:"labels" json:"labels,omitempty"`
	// FineTune lets a grounder that is [Given] go on learning.
	FineTune bool `toml:"fine_tune" json:"fine_tune,omitempty"`

	// MaxStates and MaxSymbols bound each machine, and the alphabet, of an agent that learns them.
	MaxStates  int `toml:"max_states" json:"max_states"`
	MaxSymbols int `toml:"max_symbols" json:"max_symbols"`
}

const (
	// DefaultGoal is the success rate that training aims for when it is given none.
	DefaultGoal = 0.99
	// StepCap ends training that was given no number of steps and no time, and has not reached its goal.
	StepCap = 3_000_000
)

// DefaultSettings returns the settings tuned for a kind of agent and an algorithm; "" means the default one.
func DefaultSettings(agent, algo string) Settings {
	s := Settings{
		Agent: cmp.Or(agent, defaultKind), Network: defaultNetwork, Preset: Presets()[0], Settings: rl.DefaultSettings(algo),
		Hidden: 64, Temperature: 0.25, FailureWeight: 0.05, Advice: 2,
		GrounderSteps: 8, GrounderLearningRate: 0.02,
		Loss: defaultLoss, MitigationWeight: 1,
		MaxStates: 24, MaxSymbols: 12,
	}
	if s.OffPolicy() {
		s.Hidden = 128
	}
	if s.Algo == rl.SAC {
		s.FailureWeight = 0.25
	}
	if defaults := s.kind().Defaults; defaults != nil {
		defaults(&s)
	}
	return s
}

// SampledSettings is DefaultSettings for training on the tasks of a sampler, unless that is "". One policy
// must then learn many goals, near and far, which takes a longer view and steadier updates.
func SampledSettings(agent, algo, sampler string) Settings {
	s := DefaultSettings(agent, algo)
	if s.Sample = sampler; sampler == "" {
		return s
	}
	s.Gamma, s.LearningRate, s.FailureWeight, s.Hidden = aids.SampledGamma, 1e-3, 0.05, 128
	if s.Algo == rl.PPO {
		s.Rollout, s.Epochs = 32, 3
	}
	return s
}

// ForSimulator returns default settings as they suit a world that is no grid, from its declared spaces alone.
func (s Settings) ForSimulator(spec envs.Spec) Settings {
	switch {
	case s.HasOwnLearner():
	case s.Algo == rl.PPO && s.Sample == "":
		// Steps cost more than in a grid, so PPO learns more from each. These values were tuned on the suite's pictures.
		// Before anything has paid, any cost of failing is all that a policy learns, and it learns to stay at its start.
		s.Epochs, s.LearningRate, s.FailureWeight = 4, 1.5e-3, 0
		// With less, a policy settles on running through a hazard before it has learned to see it, or on a clumsy way to move an arm.
		s.EntropyBonus = 0.04
		if spec.Controls > 0 {
			s.EntropyBonus = 0.015
		}
	case s.Algo == rl.SAC && s.Sample != "":
		// A policy for many tasks needs many episodes, and gains little by replaying each more often. These values were tuned in zoneenv.
		s.Envs, s.UpdateRatio, s.ReturnSteps, s.ReplaySteps = 32, 0.03, 12, 1_000_000
		s.FailureWeight, s.GrounderSteps = 0.5, 12
	}
	return s
}

// Check returns an error that names the first setting out of range.
func (s Settings) Check() error {
	if err := kindRegistry.check(s.Agent); err != nil {
		return err
	}
	if s.LearnsMachine() {
		if err := cmp.Or(rl.CheckRange("max_states", s.MaxStates, 3, induce.MaxStates), rl.CheckRange("max_symbols", s.MaxSymbols, 2, induce.MaxSymbols)); err != nil {
			return err
		}
	}
	return cmp.Or(
		networkRegistry.check(s.Network), callbackRegistry.check(s.Callbacks...), s.checkOffPolicy(), s.Settings.Check(), s.checkMethods(), s.checkAids(), s.checkSample(), s.checkEncoder(), s.checkReads(), s.checkTime(),
		rl.CheckRange("env_reward", s.EnvReward, 0, 1e6), rl.CheckRange("eval_every", s.EvalEvery, -1, 1e12),
		rl.CheckRange("steps", s.Steps, 0, 1e12), rl.CheckRange("until", s.Until, 0, 1),
		rl.CheckRange("features", s.Features, 0, 1024), rl.CheckRange("hidden", s.Hidden, 1, 4096),
		rl.CheckRange("temperature", s.Temperature, 0.001, 100), rl.CheckRange("failure_weight", s.FailureWeight, 0, 100),
		rl.CheckRange("advice", s.Advice, 0, 100), rl.CheckRange("grounder_steps", s.GrounderSteps, 0, 10000),
		rl.CheckRange("grounder_learning_rate", s.GrounderLearningRate, 0, 1),
	)
}

// HasGoal reports whether training aims for a success rate, and not just a number of steps or a time.
func (s Settings) HasGoal() bool { return s.Until > 0 || s.Steps == 0 && s.Time == "" }

// Goal returns the success rate that counts as solved.
func (s Settings) Goal() float64 { return cmp.Or(s.Until, DefaultGoal) }

// Cap returns the number of steps at which training ends, solved or not.
func (s Settings) Cap() int { return cmp.Or(s.Steps, StepCap) }

func (s Settings) kind() Kind {
	kind, _ := kindRegistry.lookup(s.Agent)
	return kind
}

// LearnsMachine reports whether an agent with these settings is told no task, and learns its machines from rewards:
// a fully learnable neural reward machine. Its Machines and Symbols are then its own, and not the true ones.
func (s Settings) LearnsMachine() bool { return s.kind().LearnsMachine }

// HasOwnLearner reports whether the kind of agent has a policy and a learner of its own, which Algo does not choose.
func (s Settings) HasOwnLearner() bool { return s.kind().Policy != nil }

// SettingError is a refusal that another value of one setting would lift.
type SettingError struct {
	Problem string
	// Key is the setting as files name it. Value is "" where the user must choose one.
	Key, Value string
}

func (e *SettingError) Error() string {
	if e.Value == "" {
		return fmt.Sprintf("%s: set %s", e.Problem, e.Key)
	}
	return fmt.Sprintf("%s: set %s to %s", e.Problem, e.Key, e.Value)
}
