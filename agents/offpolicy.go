package agents

import (
	"context"
	"errors"
	"fmt"
	"slices"

	. "github.com/gomlx/gomlx/core/graph"

	"github.com/nrm/nrm/agents/internal/seeds"
	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/envs/spaces"
	"github.com/nrm/nrm/internal/parallel"
	"github.com/nrm/nrm/neural"
	"github.com/nrm/nrm/neural/networks"
	"github.com/nrm/nrm/rl"
)

// AlgoForSimulator returns the algorithm that learns best in a world that is no grid, from its spaces and
// from whether its steps are costly. Where they are cheap, PPO's many steps take less time than DQN's few.
func AlgoForSimulator(spec envs.Spec, costly bool) string {
	// Whole numbers become floats too, but the off-policy learners were measured only on those that vary smoothly.
	isWhole := func(part spaces.Part) bool { return !part.IsFloat() || part.Text }
	hasWhole := spec.Conversion != nil && slices.ContainsFunc(spec.Conversion.Parts, isWhole)
	switch {
	case !spec.FloatsAlone() || hasWhole:
	case spec.Controls > 0 && len(spec.Choices) == 0:
		return rl.SAC
	case spec.Controls == 0 && costly:
		return rl.DQN
	}
	return rl.PPO
}

// checkOffPolicy refuses SAC and DQN to the kinds of agent whose steps cannot be replayed one by one.
func (s Settings) checkOffPolicy() error {
	var problem string
	switch kind := s.kind(); {
	case !s.OffPolicy():
		return nil
	case kind.Policy != nil:
		problem = "has a learner of its own"
	case kind.Recurrent:
		problem = "has a recurrent state, which a replayed step lacks"
	case kind.LearnsMachine:
		problem = "changes its machine, and the states of old steps then mean nothing"
	default:
		return nil
	}
	return &SettingError{fmt.Sprintf("%s cannot train the %s agent, which %s", s.Algo, s.Agent, problem), "algo", rl.PPO}
}

// checkEnvReward refuses a weight for a reward that the environment lacks.
func (s Settings) checkEnvReward(source envs.Source) error {
	switch {
	case s.EnvReward == 0 || envs.HasEnvRewards(source):
		return nil
	case source.Spec().OwnRewards:
		return errors.New("env_reward adds the environment's reward to the task's, and here the environment pays for the task itself: " +
			"have it tell its symbols, and let the task's machine pay")
	}
	return &SettingError{"this world has no reward of its own beside the task's", "env_reward", "0"}
}

// checkActions refuses an algorithm that cannot take an environment's actions.
func (s Settings) checkActions(spec envs.Spec) error {
	switch {
	case s.OffPolicy() && spec.Controls > 0 && len(spec.Choices) > 0:
		return &SettingError{s.Algo + " is for one kind of action, and this world has both discrete and continuous ones", "algo", rl.PPO}
	case s.Algo == rl.SAC && spec.Controls == 0:
		return &SettingError{"sac is for continuous actions, and this world's are discrete", "algo", rl.DQN}
	case s.Algo == rl.DQN && spec.Controls > 0:
		return &SettingError{"dqn is for discrete actions, and this world's are continuous", "algo", rl.SAC}
	}
	return nil
}

// newCritic returns the network that SAC or DQN trains.
//
// It reads floats with no Fourier features, since each replayed frame is encoded anew. A row of its inputs
// starts with the features that it reads and ends with the context, so it may have the other features in between.
func newCritic(a *Agent) rl.Network {
	network, contexts := networks.Smooth(a.network), contextSize(a)
	stem := func(w *neural.Weights) (func(*neural.Builder, *Node) *Node, int) {
		layers, size := network.Policy(w, contexts)
		return func(b *neural.Builder, inputs *Node) *Node {
			width := inputs.Shape().Dim(1)
			features, context := neural.Columns(inputs, 0, network.Encoder().Size()), neural.Columns(inputs, width-contexts, width)
			return Concatenate([]*Node{layers(b, features, context), context}, 1)
		}, size + contexts
	}
	shape := rl.Shape{Inputs: a.network.Encoder().Size() + contexts, Actions: a.actions, Mask: maskOf(a)}
	construct := rl.NewQNetwork
	if a.Settings.Algo == rl.SAC {
		construct = rl.NewSoftActorCritic
	}
	return construct(shape, stem, a.Settings.Hidden, seeds.PolicyWeights.Rand(a.Settings.Seed, 0))
}

// replayLearner is an off-policy learner, and what recalls the steps of each worker for it.
type replayLearner struct {
	*rl.OffPolicy
	recallers []*recaller
}

func newReplayLearner(network rl.Critic, workers []*Worker, seed uint64) *replayLearner {
	a := workers[0].agent
	for _, w := range workers {
		w.memory = newMemory(a, w.Slots())
	}
	l := &replayLearner{recallers: newRecallers(a, workers)}
	memories := make([]rl.Memory, len(workers))
	for i, r := range l.recallers {
		memories[i] = r
	}
	l.OffPolicy = rl.NewOffPolicy(network, memories, a.Settings.Settings, seed)
	return l
}

// Collect plays, and then readies the memories for the update.
func (l *replayLearner) Collect(ctx context.Context, length int) error {
	l.SetAge(l.recallers[0].agent.Steps)
	err := l.OffPolicy.Collect(ctx, length)
	if err != nil {
		return err
	}
	return parallel.Try(len(l.recallers), func(i int) error { return l.recallers[i].review(ctx) })
}
