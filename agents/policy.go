package agents

import (
	. "github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/ml/layers/activation"

	"github.com/nrm/nrm/agents/aids"
	"github.com/nrm/nrm/agents/internal/seeds"
	"github.com/nrm/nrm/neural"
	"github.com/nrm/nrm/neural/archive"
	"github.com/nrm/nrm/neural/networks"
	"github.com/nrm/nrm/rl"
)

// neuralPolicy is the usual policy: a network that a learner of package rl trains.
type neuralPolicy struct {
	rl.Network
	agent *Agent
	shape rl.Shape
}

func newNeuralPolicy(a *Agent) *neuralPolicy {
	newNetwork := newActorCritic
	if a.Settings.OffPolicy() {
		newNetwork = newCritic
	}
	network := newNetwork(a)
	return &neuralPolicy{network, a, network.Shape()}
}

// actorCritic is the network that PPO or A2C trains.
type actorCritic struct {
	shape    rl.Shape
	features int
	weights  neural.Weights

	layers              networks.PolicyLayers
	first, second, head neural.Dense
	lstm                *networks.LSTM // Nil unless the kind is recurrent.
}

func newActorCritic(a *Agent) rl.Network {
	hidden, context := a.Settings.Hidden, contextSize(a)
	p := &actorCritic{features: a.network.Encoder().Size()}
	p.shape = rl.Shape{Inputs: p.features + context, Actions: a.actions, Mask: maskOf(a)}
	w := &p.weights
	width := hidden
	if a.kind.Recurrent {
		// What the cell remembers joins the context, and so steers the first layers as a belief does.
		p.lstm = networks.NewLSTM(w, hidden, hidden)
		p.shape.State, context, width = 2*hidden, context+hidden, 2*hidden
	}
	var seen int
	p.layers, seen = a.network.Policy(w, context)
	p.first = w.Dense(seen+context, hidden, 1, activation.TypeRelu)
	p.second = w.Dense(width, hidden, 1, activation.TypeTanh)
	p.head = w.Dense(hidden, a.actions.Params()+1, 0.1, activation.TypeNone)
	w.Init(seeds.PolicyWeights.Rand(a.Settings.Seed, 0))
	return p
}

func (p *actorCritic) Shape() rl.Shape { return p.shape }

func (p *actorCritic) Weights() *neural.Weights { return &p.weights }

func (p *actorCritic) Forward(b *neural.Builder, inputs *Node, r *rl.Recurrence) *Node {
	var x *Node
	if p.lstm == nil {
		x = p.read(b, inputs)
	} else {
		x = r.Unroll(inputs, func(inputs, state *Node) (*Node, *Node) {
			x := p.read(b, inputs, p.lstm.Output(state))
			h, next := p.lstm.Step(b, x, state)
			return Concatenate([]*Node{x, h}, 1), next
		})
	}
	return p.shape.Mask.Apply(p.head.Apply(b, p.second.Apply(b, x)), inputs)
}

// read is the first hidden layer. What is remembered joins the inputs' context.
func (p *actorCritic) read(b *neural.Builder, inputs *Node, remembered ...*Node) *Node {
	context := Concatenate(append([]*Node{neural.Columns(inputs, p.features, p.shape.Inputs)}, remembered...), 1)
	return p.first.Apply(b, Concatenate([]*Node{p.layers(b, neural.Columns(inputs, 0, p.features), context), context}, 1))
}

func (p *neuralPolicy) Learner(workers []*Worker) Learner {
	settings := p.agent.Settings
	seed := seeds.Learner.Rand(settings.Seed, 0).Uint64()
	if settings.OffPolicy() {
		return newReplayLearner(p.Network.(rl.Critic), workers, seed)
	}
	shards := make([]rl.Env, len(workers))
	for i, w := range workers {
		shards[i] = w
	}
	return rl.NewOnPolicy(p, shards, settings.Settings, seed)
}

// acting returns the network that acts outside training.
func (p *neuralPolicy) acting(a *Agent) rl.Network {
	penalties := a.aids.Penalties()
	if len(penalties) == 0 {
		return p
	}
	return penalised{p, penalties}
}

// penalised is a policy with the aids' penalties taken from its logits. Its context ends with what they read.
type penalised struct {
	*neuralPolicy
	penalties []*aids.Penalty
}

func (p penalised) Shape() rl.Shape {
	shape := p.shape
	for _, penalty := range p.penalties {
		shape.Inputs += penalty.Size
	}
	return shape
}

func (p penalised) Forward(b *neural.Builder, inputs *Node, r *rl.Recurrence) *Node {
	at, actions := p.shape.Inputs, p.shape.Actions.Params()
	outputs := p.neuralPolicy.Forward(b, neural.Columns(inputs, 0, at), r)
	logits, value := neural.Columns(outputs, 0, actions), neural.Columns(outputs, actions, actions+1)
	for _, penalty := range p.penalties {
		logits = Sub(logits, penalty.Logits(b, inputs, neural.Columns(inputs, at, at+penalty.Size)))
		at += penalty.Size
	}
	return Concatenate([]*Node{logits, value}, 1)
}

func (p *neuralPolicy) Actors(observers []*Observer) (actors []Actor) {
	for i, actor := range rl.NewActors(p.acting(observers[0].agent), len(observers), observers[0].Slots()) {
		actors = append(actors, neuralActor{actor, observers[i]})
	}
	return actors
}

func (p *neuralPolicy) Checkpoint(a *archive.Archive) { p.Weights().Checkpoint(a, "policy") }

type neuralActor struct {
	*rl.Actor
	observer *Observer
}

func (a neuralActor) Forward() error {
	a.observer.Observe(a.Inputs)
	err := a.Actor.Forward()
	a.Advance()
	return err
}
