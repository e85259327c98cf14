package rl

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/nrm/nrm/internal/spell"
)

// The algorithms.
const (
	// PPO is proximal policy optimisation (Schulman et al., 2017).
	PPO = "ppo"
	// A2C is the advantage actor-critic: one gradient step on each whole rollout.
	// The policy has not moved by then, so PPO's loss has A2C's gradient.
	A2C = "a2c"
)

// Algorithms lists the values of Settings.Algo, the default first.
var Algorithms = []string{PPO, A2C}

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
}

// DefaultSettings returns the settings tuned for an algorithm; "" means PPO.
func DefaultSettings(algo string) Settings {
	s := Settings{
		Algo: cmp.Or(algo, PPO), Envs: 64, Shards: 4, Rollout: 16, Epochs: 2, Minibatches: 4,
		LearningRate: 3e-3, Gamma: 0.95, Lambda: 0.8, Clip: 0.2, EntropyBonus: 0.02, ValueWeight: 0.5,
	}
	if algo == A2C {
		s.Rollout, s.Epochs, s.Minibatches = 4, 1, 1
	}
	return s
}

// maxRolloutRows bounds Envs × Rollout, far above any useful batch, so that a slip cannot fill memory.
const maxRolloutRows = 1 << 20

// Check returns an error that names the first setting out of range.
func (s Settings) Check() error {
	switch {
	case s.Algo != PPO && s.Algo != A2C:
		return spell.Unknown("algo", s.Algo, Algorithms)
	case min(s.Envs, s.Shards, s.Rollout, s.Epochs, s.Minibatches) < 1:
		return errors.New("envs, shards, rollout, epochs and minibatches must each be at least 1")
	case s.Envs > maxRolloutRows/s.Rollout:
		return fmt.Errorf("envs × rollout must be at most %d", maxRolloutRows)
	case s.Minibatches > s.Envs || s.Envs%s.Shards != 0 || s.Envs/s.Shards%s.Minibatches != 0:
		return fmt.Errorf("envs (%d) must be a multiple of shards (%d) × minibatches (%d)", s.Envs, s.Shards, s.Minibatches)
	case s.Algo == A2C && s.Epochs*s.Minibatches != 1:
		return errors.New("a2c takes one step on each rollout: epochs and minibatches must be 1")
	}
	return cmp.Or(
		CheckRange("learning_rate", s.LearningRate, 0, 1), CheckRange("gamma", s.Gamma, 0, 1),
		CheckRange("lambda", s.Lambda, 0, 1), CheckRange("clip", s.Clip, 0, 10),
		CheckRange("entropy_bonus", s.EntropyBonus, 0, 10), CheckRange("value_weight", s.ValueWeight, 0, 100),
	)
}

// CheckRange returns an error that names a setting unless it lies from low to high.
func CheckRange[T int | float64](name string, value, low, high T) error {
	if value >= low && value <= high {
		return nil
	}
	return fmt.Errorf("%s must be from %v to %v, not %v", name, low, high, value)
}
