package rl

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/nrm/nrm/internal/spell"
)

// The algorithms.
const (
	// PPO is proximal policy optimisation (Schulman et al., 2017).
	PPO = "ppo"
	// A2C is the advantage actor-critic: one gradient step on each whole rollout.
	// The policy has not moved by then, so PPO's loss has A2C's gradient.
	A2C = "a2c"
	// SAC is the soft actor-critic (Haarnoja et al., 2018), for continuous actions.
	SAC = "sac"
	// DQN is double Q-learning with a duelling network (van Hasselt et al., 2016; Wang et al., 2016), for discrete actions.
	DQN = "dqn"
)

// Algorithms lists the values of Settings.Algo, the default first.
var Algorithms = []string{PPO, A2C, SAC, DQN}

// Settings holds the choices of a Learner.
type Settings struct {
	Algo string `toml:"algo" json:"algo"`
	// Envs is the number of episodes played side by side.
	Envs int `toml:"envs" json:"envs"`
	// Shards is the number of parts that rollouts and gradients are cut into: the
	// most cores that they use. Results depend on it, and not on the cores.
	Shards int `toml:"shards" json:"shards"`
	// Rollout is the number of steps of each episode between updates.
	Rollout int `toml:"rollout" json:"rollout"`
	// Epochs is the number of passes over a rollout, and Minibatches the gradient steps in each.
	Epochs      int `toml:"epochs" json:"epochs"`
	Minibatches int `toml:"minibatches" json:"minibatches"`

	LearningRate float64 `toml:"learning_rate" json:"learning_rate"`
	// Gamma discounts rewards, and Lambda trades the bias of advantages for their variance.
	Gamma  float64 `toml:"gamma" json:"gamma"`
	Lambda float64 `toml:"lambda" json:"lambda"`
	// Clip is how far from 1 the ratio of new to old probabilities may go and still be pushed.
	Clip float64 `toml:"clip" json:"clip"`
	// EntropyBonus and ValueWeight weigh those terms against the policy's loss.
	EntropyBonus float64 `toml:"entropy_bonus" json:"entropy_bonus"`
	ValueWeight  float64 `toml:"value_weight" json:"value_weight"`

	// The rest is for SAC and DQN alone, as Epochs, Minibatches, Lambda, Clip, EntropyBonus and ValueWeight are for PPO and A2C.

	// BatchSize is the number of transitions in a gradient step.
	BatchSize int `toml:"batch_size" json:"batch_size,omitempty"`
	// UpdateRatio is the number of gradient steps for each step played.
	UpdateRatio float64 `toml:"update_ratio" json:"update_ratio,omitempty"`
	// ReturnSteps is the most rewards that a target adds up before it bootstraps.
	ReturnSteps int `toml:"return_steps" json:"return_steps,omitempty"`
	// ReplaySteps and ReplayMiB bound the steps that are kept to be replayed, and the memory that they take.
	ReplaySteps int `toml:"replay_steps" json:"replay_steps,omitempty"`
	ReplayMiB   int `toml:"replay_mib" json:"replay_mib,omitempty"`
}

// OffPolicy reports whether the algorithm replays old steps.
func (s Settings) OffPolicy() bool { return s.Algo == SAC || s.Algo == DQN }

// DefaultSettings returns the settings tuned for an algorithm; "" means PPO.
func DefaultSettings(algo string) Settings {
	if algo == SAC || algo == DQN {
		return offPolicySettings(algo)
	}
	s := Settings{
		Algo: cmp.Or(algo, PPO), Envs: 64, Shards: 4, Rollout: 16, Epochs: 2, Minibatches: 4,
		LearningRate: 3e-3, Gamma: 0.95, Lambda: 0.8, Clip: 0.2, EntropyBonus: 0.02, ValueWeight: 0.5,
	}
	if algo == A2C {
		s.Rollout, s.Epochs, s.Minibatches = 4, 1, 1
	}
	return s
}

// offPolicySettings were tuned on Pendulum, Reacher, HalfCheetah and LunarLander.
func offPolicySettings(algo string) Settings {
	s := Settings{
		Algo: algo, Envs: 8, Shards: 2, Rollout: 32, LearningRate: 1e-3, Gamma: 0.99,
		BatchSize: 256, UpdateRatio: 0.25, ReturnSteps: 5, ReplaySteps: 300_000, ReplayMiB: 512,
	}
	if algo == DQN {
		s.BatchSize, s.UpdateRatio, s.ReturnSteps = 128, 0.125, 10
	}
	return s
}

// maxRolloutRows bounds Envs × Rollout, far above any useful batch, so that a slip cannot fill memory.
const maxRolloutRows = 1 << 20

// Check returns an error that names the first setting out of range.
func (s Settings) Check() error {
	switch {
	case !slices.Contains(Algorithms, s.Algo):
		return spell.Unknown("algo", s.Algo, Algorithms)
	case min(s.Envs, s.Shards, s.Rollout) < 1:
		return errors.New("envs, shards and rollout must each be at least 1")
	case s.Envs > maxRolloutRows/s.Rollout:
		return fmt.Errorf("envs × rollout must be at most %d", maxRolloutRows)
	}
	checkOwn := s.checkOnPolicy
	if s.OffPolicy() {
		checkOwn = s.checkOffPolicy
	}
	return cmp.Or(checkOwn(), CheckRange("learning_rate", s.LearningRate, 0, 1), CheckRange("gamma", s.Gamma, 0, 1))
}

func (s Settings) checkOnPolicy() error {
	switch {
	case s.BatchSize != 0 || s.UpdateRatio != 0 || s.ReturnSteps != 0 || s.ReplaySteps != 0 || s.ReplayMiB != 0:
		return fmt.Errorf("batch_size, update_ratio, return_steps, replay_steps and replay_mib need the algo sac or dqn, and not %s", s.Algo)
	case min(s.Epochs, s.Minibatches) < 1:
		return errors.New("epochs and minibatches must each be at least 1")
	case s.Minibatches > s.Envs || s.Envs%s.Shards != 0 || s.Envs/s.Shards%s.Minibatches != 0:
		return fmt.Errorf("envs (%d) must be a multiple of shards (%d) × minibatches (%d)", s.Envs, s.Shards, s.Minibatches)
	case s.Algo == A2C && s.Epochs*s.Minibatches != 1:
		return errors.New("a2c takes one step on each rollout: epochs and minibatches must be 1")
	}
	return cmp.Or(
		CheckRange("lambda", s.Lambda, 0, 1), CheckRange("clip", s.Clip, 0, 10),
		CheckRange("entropy_bonus", s.EntropyBonus, 0, 10), CheckRange("value_weight", s.ValueWeight, 0, 100),
	)
}

func (s Settings) checkOffPolicy() error {
	switch {
	case s.Epochs != 0 || s.Minibatches != 0 || s.Lambda != 0 || s.Clip != 0 || s.EntropyBonus != 0 || s.ValueWeight != 0:
		return fmt.Errorf("epochs, minibatches, lambda, clip, entropy_bonus and value_weight need the algo ppo or a2c, and not %s", s.Algo)
	case s.Envs%s.Shards != 0:
		return fmt.Errorf("envs (%d) must be a multiple of shards (%d)", s.Envs, s.Shards)
	}
	return cmp.Or(
		CheckRange("batch_size", s.BatchSize, s.Shards, 1<<16), CheckRange("update_ratio", s.UpdateRatio, 0.001, 100),
		CheckRange("return_steps", s.ReturnSteps, 1, 1000),
		CheckRange("replay_steps", s.ReplaySteps, 1, 1e9), CheckRange("replay_mib", s.ReplayMiB, 1, 1<<20),
	)
}

// CheckRange returns an error that names a setting unless it lies from low to high.
func CheckRange[T int | float64](name string, value, low, high T) error {
	if value >= low && value <= high {
		return nil
	}
	return fmt.Errorf("%s must be from %v to %v, not %v", name, low, high, value)
}
