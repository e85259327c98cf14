package rl

import (
	. "github.com/gomlx/gomlx/core/graph"

	"github.com/nrm/nrm/internal/vec"
	"github.com/nrm/nrm/neural"
)

// The float inputs of the loss, in the order of their declaration.
const (
	inInputs = iota
	inActions
	inImitation
	inLogProbabilities
	inAdvantages
	inReturns
	inWeights
	inState
	inKeep
)

// meanWeight is that of a Gaussian's squared mean, as a multiple of the entropy bonus. At 0, one run in three in zones left some episodes pressed into a corner.
const meanWeight = 2

// lossGraph is PPO's clipped objective on sequences × length rows. Its outputs
// are the gradient and the six weighted sums that lossSums adds up.
func lossGraph(b *neural.Builder, network Network, s Settings, length, sequences int) []*Node {
	shape, rows := network.Shape(), length*sequences
	params := shape.Actions.Params()
	inputs, actions, imitation := b.Floats(rows, shape.Inputs), b.Floats(rows, params), b.Floats(rows, params)
	oldLogProbabilities, advantages, returns, weights := b.Floats(rows), b.Floats(rows), b.Floats(rows), b.Floats(rows)

	out := network.Forward(b, inputs, newRecurrence(b, shape, length, sequences))
	density := shape.Actions.Density(neural.Columns(out, 0, params))
	values := Reshape(neural.Columns(out, params, params+1), rows)

	logRatio := Sub(density.LogProbability(actions), oldLogProbabilities)
	ratio := Exp(logRatio)
	plain := Mul(ratio, advantages)
	bounded := StopGradient(Mul(MinScalar(MaxScalar(ratio, 1-s.Clip), 1+s.Clip), advantages))

	policyLoss := Neg(Where(LessThan(bounded, plain), bounded, plain))
	valueLoss := Square(Sub(values, returns))
	entropy := density.Entropy()
	loss := Sub(Add(policyLoss, MulScalar(valueLoss, s.ValueWeight)), MulScalar(entropy, s.EntropyBonus))
	if _, imitates := shape.Actions.(Categorical); imitates {
		loss = Sub(loss, density.LogProbability(imitation))
	}

	offCentre := ZerosLike(entropy)
	normal, hasControls := normalPart(density)
	if hasControls {
		// Entropy brings discrete actions back to even where nothing is earned. This does the same for a mean, which would stay at its limit.
		offCentre = ReduceSum(Square(normal.mean), 1)
		loss = Add(loss, MulScalar(offCentre, meanWeight*s.EntropyBonus))
	}

	kl := Sub(AddScalar(ratio, -1), logRatio)
	clipped := GreaterThan(Abs(AddScalar(ratio, -1)), Scalar(ratio.Graph(), ratio.DType(), s.Clip))
	terms := Stack([]*Node{policyLoss, valueLoss, entropy, kl, ConvertDType(clipped, ratio.DType()), offCentre}, 0)
	return []*Node{
		network.Weights().Gradient(b, ReduceAllSum(Mul(loss, weights))),
		ReduceSum(Mul(terms, Reshape(weights, 1, rows)), 1),
	}
}

// minibatch computes one shard's part of a gradient step. It learns from
// sequences of steps: whole rollouts of a slot for a recurrent network, and
// single steps for any other.
type minibatch struct {
	shape         Shape
	length, count int
	rowWeight     float32
	weight        float64 // The sum of the weights in the latest call.
	call          *neural.Call
}

func newMinibatches(network Network, s Settings, gradients [][]float32) []*minibatch {
	length, rows := 1, s.Envs*s.Rollout/s.Minibatches
	if network.Shape().State > 0 {
		length = s.Rollout
	}
	count := rows / s.Shards / length
	program := neural.Compile(func(b *neural.Builder) []*Node { return lossGraph(b, network, s, length, count) })
	all := make([]*minibatch, s.Shards)
	for i := range all {
		all[i] = &minibatch{shape: network.Shape(), length: length, count: count, rowWeight: 1 / float32(rows), call: program.NewCall()}
		all[i].call.Out[0] = gradients[i]
	}
	return all
}

// sequences lists the first row of each sequence that holds a transition.
func (m *minibatch) sequences(r *rollout) (starts []int) {
	for t := 0; (t+1)*r.slots < len(r.steps); t += m.length {
		for slot, s := range vec.Row(r.steps, t, r.slots) {
			if m.length > 1 || !s.restart {
				starts = append(starts, t*r.slots+slot)
			}
		}
	}
	return starts
}

func (m *minibatch) computeGradient(r *rollout, starts []int, scale standardScale) {
	in, params, size := m.call.In, m.shape.Actions.Params(), m.shape.Actions.Size()
	// Rows left over keep their old inputs, with no action and no weight.
	for _, unused := range in[inActions : inWeights+1] {
		clear(unused)
	}
	m.weight = 0
	for i, start := range starts {
		if m.shape.State > 0 {
			copy(vec.Row(in[inState], i, m.shape.State), vec.Row(r.firstState, start%r.slots, m.shape.State))
		}
		for t := range m.length {
			from, to := start+t*r.slots, t*m.count+i
			if from >= len(r.steps)-r.slots {
				break // The rollout was a short one.
			}
			s := r.steps[from]
			copy(vec.Row(in[inInputs], to, m.shape.Inputs), vec.Row(r.inputs, from, m.shape.Inputs))
			if m.shape.State > 0 {
				in[inKeep][to] = 1
				if t > 0 && r.steps[from-r.slots].restart {
					in[inKeep][to] = 0
				}
			}
			if s.restart {
				continue
			}
			m.shape.Actions.Encode(vec.Row(in[inActions], to, params), vec.Row(r.actions, from, size))
			copy(vec.Row(in[inImitation], to, params), s.Imitation)
			in[inLogProbabilities][to] = s.logProbability
			in[inAdvantages][to] = (s.advantage - scale.mean) / scale.deviation
			in[inReturns][to] = s.advantage + s.value
			in[inWeights][to] = m.rowWeight
			m.weight += float64(m.rowWeight)
		}
	}
	m.call.Run()
}

type lossSums struct {
	terms  [6]float64
	weight float64
}

func (s *lossSums) add(m *minibatch) {
	s.weight += m.weight
	for i, term := range m.call.Out[1] {
		s.terms[i] += float64(term)
	}
}

func (s *lossSums) means() Losses {
	if s.weight == 0 {
		return Losses{}
	}
	mean := func(i int) float64 { return s.terms[i] / s.weight }
	return Losses{Policy: mean(0), Value: mean(1), Entropy: mean(2), KL: mean(3), Clipped: mean(4)}
}
