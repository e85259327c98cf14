package rl

import (
	"math"
	"math/rand/v2"

	. "github.com/gomlx/gomlx/core/graph"

	"github.com/nrm/nrm/neural"
	"github.com/nrm/nrm/neural/archive"
)

const (
	// actorPeriod is the number of the critic's steps to one of the actor's (Fujimoto et al., 2018).
	actorPeriod = 2
	// entropyPerControl is the entropy that the weight α of the entropy bonus is tuned to keep. That of a uniform control is 0.69.
	entropyPerControl = -0.5
	// firstAlpha is α at first, in the critic's unit. Its logarithm learns alphaRate times as fast as the other weights.
	firstAlpha, alphaRate = 0.02, 3
)

// softActorCritic is the networks of SAC.
type softActorCritic struct {
	shape  Shape
	stem   Stem
	hidden int

	values       *actionValues
	actor        perceptron
	logAlpha     *neural.Param
	actorWeights neural.Weights
}

// actionValues is the stem, which the actor does not train, and the critic, which gives Q(inputs, action) in valueUnit.
//
// There is one critic. A second would make each step half as long again, and normalised layers already keep the values from running away.
type actionValues struct {
	weights neural.Weights
	read    func(b *neural.Builder, inputs *Node) *Node
	size    int
	critic  perceptron
}

// NewSoftActorCritic returns the networks of SAC, with new weights. The shape's Actions must be [Squashed], and it must have no State.
func NewSoftActorCritic(shape Shape, stem Stem, hidden int, rng *rand.Rand) Critic {
	n := &softActorCritic{shape: shape, stem: stem, hidden: hidden}
	n.values = n.newValues(rng)
	n.actor = newPerceptron(&n.actorWeights, n.values.size, hidden, shape.Actions.Params())
	n.logAlpha = n.actorWeights.Param(0, 1)
	n.actorWeights.Init(rng)
	n.logAlpha.Rate = alphaRate
	n.logAlpha.Values()[0] = float32(math.Log(firstAlpha))
	return n
}

func (n *softActorCritic) newValues(rng *rand.Rand) *actionValues {
	v := &actionValues{}
	v.read, v.size = n.stem(&v.weights)
	v.critic = newPerceptron(&v.weights, v.size+n.shape.Actions.Size(), n.hidden, 1)
	v.weights.Init(rng)
	return v
}

// of returns the value of each row's action, given what the stem has read.
func (v *actionValues) of(b *neural.Builder, read, actions *Node) *Node {
	return Reshape(v.critic.apply(b, Concatenate([]*Node{read, actions}, 1)), -1)
}

func (n *softActorCritic) Shape() Shape { return n.shape }

func (n *softActorCritic) Weights() *neural.Weights {
	return neural.Join(&n.values.weights, &n.actorWeights)
}

// Forward gives as the value the critic's, of the median action.
func (n *softActorCritic) Forward(b *neural.Builder, inputs *Node, _ *Recurrence) *Node {
	read := n.values.read(b, inputs)
	params := n.actor.apply(b, read)
	value := n.values.of(b, read, Tanh(newSquashedDensity(params).mean))
	return Concatenate([]*Node{params, Reshape(MulScalar(value, valueUnit), -1, 1)}, 1)
}

// criticLoss is the critic's mean squared distance from the target R + γⁿ Q'(next, a), where the actor draws a by the noise.
//
// The target has no entropy bonus (Ball et al., 2023). Success ends an episode, and a bonus for each step would pay for putting it off.
func (n *softActorCritic) criticLoss(b *neural.Builder, target *actionValues, t transitions, noise *Node) *Node {
	nextActions, _ := newSquashedDensity(n.actor.apply(b, n.values.read(b, t.next))).draw(noise)
	targets := t.targets(target.of(b, target.read(b, t.next), nextActions))
	return ReduceAllMean(Square(Sub(n.values.of(b, n.values.read(b, t.inputs), t.actions), targets)))
}

// actorLoss is the mean of α log π(a) − Q(inputs, a), where the actor draws a by the noise.
// AlphaLoss has the gradient that raises α while the entropy is below its goal, and lowers it otherwise.
func (n *softActorCritic) actorLoss(b *neural.Builder, inputs, noise *Node) (loss, alphaLoss, entropy *Node) {
	read := StopGradient(n.values.read(b, inputs))
	actions, logProbabilities := newSquashedDensity(n.actor.apply(b, read)).draw(noise)
	logAlpha := Reshape(n.logAlpha.Node(b))
	entropy = Neg(ReduceAllMean(logProbabilities))
	loss = Neg(Add(ReduceAllMean(n.values.of(b, read, actions)), Mul(StopGradient(Exp(logAlpha)), entropy)))
	excess := AddScalar(entropy, -entropyPerControl*float64(n.shape.Actions.Size()))
	return loss, Mul(logAlpha, StopGradient(excess)), entropy
}

// sacImprover takes the gradient steps of SAC.
type sacImprover struct {
	network       *softActorCritic
	target        *actionValues
	critic, actor descent
	all           []*Batch
}

func (n *softActorCritic) newImprover(shards, rows, width int) improver {
	s := &sacImprover{network: n, target: n.newValues(rand.New(rand.NewPCG(0, 0)))}
	s.target.weights.SetVector(n.values.weights.Vector())
	controls := n.shape.Actions.Size()
	s.critic = newDescent(&n.values.weights, shards, func(b *neural.Builder) (*Node, []*Node) {
		t := newTransitions(b, rows, width, controls)
		loss := n.criticLoss(b, s.target, t, b.Floats(rows, controls))
		return loss, []*Node{loss}
	})
	s.actor = newDescent(&n.actorWeights, shards, func(b *neural.Builder) (*Node, []*Node) {
		loss, alphaLoss, entropy := n.actorLoss(b, b.Floats(rows, width), b.Floats(rows, controls))
		return Add(loss, alphaLoss), []*Node{loss, entropy}
	})
	for _, call := range s.critic.calls {
		s.all = append(s.all, newBatch(call.In, n.shape.Actions, width))
	}
	return s
}

func (s *sacImprover) batches() []*Batch { return s.all }

func (s *sacImprover) actorIsDue() bool { return s.critic.adam.Steps%actorPeriod == 0 }

func (s *sacImprover) gradient(shard int, rng *rand.Rand) {
	critic, actor := s.critic.calls[shard], s.actor.calls[shard]
	fillNormal(critic.In[batchInputs], rng)
	critic.Run()
	if s.actorIsDue() {
		copy(actor.In[0], critic.In[0])
		fillNormal(actor.In[1], rng)
		actor.Run()
	}
}

func fillNormal(noise []float32, rng *rand.Rand) {
	for i := range noise {
		noise[i] = float32(rng.NormFloat64())
	}
}

func (s *sacImprover) step(learningRate float64) (losses Losses) {
	if s.actorIsDue() {
		s.actor.adam.Step(learningRate)
		// The actor's figures stand for the steps that it sits out, too.
		losses.Policy = actorPeriod * s.actor.figure(0) * valueUnit
		losses.Entropy = actorPeriod * s.actor.figure(1)
	}
	s.critic.adam.Step(learningRate)
	s.target.weights.Approach(&s.network.values.weights, targetShare)
	losses.Value = s.critic.figure(0) * valueUnit * valueUnit
	return losses
}

func (s *sacImprover) checkpoint(a *archive.Archive, name string) {
	s.target.weights.Checkpoint(a, name+"/target")
	s.critic.adam.Checkpoint(a, name+"/critic")
	s.actor.adam.Checkpoint(a, name+"/actor")
}
