package agents

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/nrm/nrm/agents/aids"
	"github.com/nrm/nrm/agents/belief"
	"github.com/nrm/nrm/agents/internal/seeds"
	"github.com/nrm/nrm/agents/qrm"
	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/internal/vec"
	"github.com/nrm/nrm/neural/archive"
	"github.com/nrm/nrm/neural/networks"
	"github.com/nrm/nrm/rl"
)

// tablePolicy is the Policy of the qrm baseline.
type tablePolicy struct {
	table *qrm.Table
	agent *Agent
}

func plainNetwork(spec envs.Spec, _ networks.Options) (networks.Network, error) {
	return networks.Dense(networks.Plain(spec)), nil
}

func newTablePolicy(a *Agent) (Policy, error) {
	if a.Spec.Actions == 0 {
		return nil, fmt.Errorf("qrm keeps a value for each action, so it needs a single discrete one, and these actions are %s", a.Spec.DescribeActions())
	}
	s := qrm.Settings{Tasks: a.tasks, Actions: a.Spec.Actions, Gamma: a.Settings.Gamma, LearningRate: a.Settings.LearningRate}
	// The table replays each step in every state, so it shapes the rewards itself.
	if a.aids.Has(aids.Shaping) && slices.ContainsFunc(a.tasks, func(task *belief.Task) bool { return task.Progress.Shapes() }) {
		for _, task := range a.tasks {
			s.Potentials = append(s.Potentials, task.Progress.Potentials())
		}
	}
	return tablePolicy{qrm.NewTable(s), a}, nil
}

func (p tablePolicy) values(o *Observer, slot int) []float32 {
	values := p.table.Values(aids.Hash(o.Observation(slot)), o.Task(slot), vec.Argmax(o.Belief(slot)))
	return qrm.Masked(values, o.Mask(slot))
}

func (p tablePolicy) Checkpoint(a *archive.Archive) { archive.Value(a, "table", p.table) }

func (p tablePolicy) Learner(workers []*Worker) Learner { return tableLearner{p, workers} }

func (p tablePolicy) Actors(observers []*Observer) (actors []Actor) {
	for _, o := range observers {
		actors = append(actors, &tableActor{policy: p, observer: o})
	}
	return actors
}

// tableLearner learns after every step: until an optimistic value
// is corrected, the agent does nothing but try that same action again.
type tableLearner struct {
	policy  tablePolicy
	workers []*Worker
}

func (l tableLearner) Collect(ctx context.Context, length int) error {
	a := l.policy.agent
	rng := seeds.Learner.Rand(a.Settings.Seed, uint64(a.Steps))
	for _, w := range l.workers {
		actions, results, from := make([]float32, w.Slots()), make([]rl.Result, w.Slots()), make([]uint32, w.Slots())
		for range length {
			for slot := range actions {
				from[slot], actions[slot] = aids.Hash(w.Observation(slot)), float32(qrm.Explore(l.policy.values(w.Observer, slot), rng))
			}
			err := cmp.Or(context.Cause(ctx), w.Step(actions, results))
			for slot := range actions {
				if move, truth, ok := w.Last(slot); ok && err == nil {
					err = l.policy.table.Learn(qrm.Experience{
						From: from[slot], To: aids.Hash(w.Observation(slot)), Action: move.Action, Symbol: truth.Symbol, Stopped: move.Stopped, Failed: move.Failed,
						Mask: move.Mask,
					})
				}
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// Update has nothing left to learn.
func (tableLearner) Update(context.Context, float64) (rl.Losses, error) { return rl.Losses{}, nil }

// Checkpoint has nothing to do: the table is the policy's.
func (tableLearner) Checkpoint(*archive.Archive, string) {}

type tableActor struct {
	policy   tablePolicy
	observer *Observer
	logits   []float32
}

// greed scales values into logits whose softmax all but always takes the best action.
const greed = 1e4

func (*tableActor) Reset(int) {}

func (*tableActor) Forward() error { return nil }

func (a *tableActor) Output(slot int) (logits []float32, value float32) {
	values := a.policy.values(a.observer, slot)
	a.logits = a.logits[:0]
	for _, v := range values {
		a.logits = append(a.logits, greed*v)
	}
	return a.logits, slices.Max(values)
}

// checkFramesRecur refuses a world in which a table could learn nothing.
func checkFramesRecur(source envs.Source) (err error) {
	batch, _, err := source.Open(1)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, batch.Close()) }()
	starts, obs := map[uint32]bool{}, make([]byte, source.Spec().Size())
	for seed := range uint64(2 * aids.MaxStarts) {
		if err := batch.Reset([]envs.Start{{Seed: seed, Obs: obs}}); err != nil {
			return err
		}
		starts[aids.Hash(obs)] = true
	}
	if len(starts) > aids.MaxStarts {
		return errors.New("qrm keeps a table of frames, so it needs a world with a fixed layout and no noise, such as paper or office")
	}
	return nil
}
