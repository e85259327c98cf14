package agents

import (
	"context"

	"github.com/nrm/nrm/agents/belief"
	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/neural/archive"
	"github.com/nrm/nrm/neural/networks"
	"github.com/nrm/nrm/rl"
)

// Kind is what sets one sort of agent apart. The zero Kind is a policy with no memory.
type Kind struct {
	// Tracker returns what keeps the belief of one slot, which the policy is shown. Nil keeps none.
	// The Inspector is nil unless Inspects is set.
	Tracker func(truth envs.Inspector, slot int) belief.Tracker
	// Grounds gives the agent a grounder, whose readings its Tracker is told.
	Grounds bool
	// LearnsMachine says that the agent is told no task, and learns its machines from rewards. It needs Grounds.
	LearnsMachine bool
	// Inspects declares a baseline that is given true symbols and states.
	Inspects bool
	// Recurrent gives the usual policy an LSTM.
	Recurrent bool

	// Policy, if not nil, replaces the usual policy network.
	Policy func(a *Agent) (Policy, error)
	// Network, if not nil, replaces that of the settings.
	Network networks.Constructor
	// Defaults, if not nil, changes the default settings.
	Defaults func(s *Settings)
	// Check, if not nil, refuses an environment that the agent could learn nothing in.
	Check func(source envs.Source) error
}

// Policy is a way of acting, and of learning to.
type Policy interface {
	// Learner returns what trains it on the episodes of some workers, one for each shard.
	Learner(workers []*Worker) Learner
	// Actors returns an Actor for each Observer. They may run at the same time.
	Actors(observers []*Observer) []Actor
	// Checkpoint saves or restores what it has learned.
	Checkpoint(a *archive.Archive)
}

// Learner improves a Policy, a rollout at a time. Every [rl.Learner] is one.
type Learner interface {
	// Collect steps each worker a number of times.
	Collect(ctx context.Context, length int) error
	// Update learns from those steps, with its learning rate scaled.
	Update(ctx context.Context, rateScale float64) (rl.Losses, error)
	// Checkpoint saves or restores what it carries between rounds.
	Checkpoint(a *archive.Archive, name string)
}

// Actor runs a Policy on the slots of an Observer.
type Actor interface {
	// Reset begins a new episode in a slot.
	Reset(slot int)
	// Forward takes in the latest step of every slot.
	Forward() error
	// Output returns the params of a slot's action distribution, which are logits for discrete actions, and its value.
	Output(slot int) (params []float32, value float32)
}
