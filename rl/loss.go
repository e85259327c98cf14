package rl

import (
	. "github.com/gomlx/gomlx/core/graph"

	"github.com/nrm/nrm/neural"
)

// The float inputs of the loss, in the order of their declaration.
const (
	inInputs = iota
	inActions
	inAdvice
	inLogChances
	inAdvantages
	inReturns
	inWeights
	inState
	inKeep
)

// lossGraph is PPO's clipped objective on sequences × length rows. Its outputs
// are the gradient and the five weighted sums that lossSums adds up.
func lossGraph(b *neural.Builder, network Network, s Settings, length, sequences int) []*Node {
	shape, rows := network.Shape(), length*sequences
	inputs, actions, advice := b.Floats(rows, shape.Inputs), b.Floats(rows, shape.Actions), b.Floats(rows, shape.Actions)
	oldLogChances, advantages, returns, weights := b.Floats(rows), b.Floats(rows), b.Floats(rows), b.Floats(rows)

	out := network.Forward(b, inputs, newRecurrence(b, shape, length, sequences))
	logChances := neural.LogChances(neural.Columns(out, 0, shape.Actions))
	values := Reshape(neural.Columns(out, shape.Actions, shape.Actions+1), rows)

	logRatio := Sub(ReduceSum(Mul(logChances, actions), 1), oldLogChances)
	ratio := Exp(logRatio)
	plain := Mul(ratio, advantages)
	bounded := StopGradient(Mul(MinScalar(MaxScalar(ratio, 1-s.Clip), 1+s.Clip), advantages))
	clipped := LessThan(bounded, plain)

	policyLoss := Neg(Where(clipped, bounded, plain))
	valueLoss := Square(Sub(values, returns))
	entropy := Neg(ReduceSum(Mul(Exp(logChances), logChances), 1))
	loss := Sub(Add(policyLoss, MulScalar(valueLoss, s.ValueWeight)), MulScalar(entropy, s.EntropyBonus))
	loss = Sub(loss, ReduceSum(Mul(advice, logChances), 1))

	kl := Sub(AddScalar(ratio, -1), logRatio)
	terms := Stack([]*Node{policyLoss, valueLoss, entropy, kl, ConvertDType(clipped, ratio.DType())}, 0)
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

// sequences lists the first row of each sequence that has something to teach.
func (m *minibatch) sequences(r *rollout) (starts []int) {
	for t := 0; (t+1)*r.slots < len(r.steps); t += m.length {
		for slot, s := range row(r.steps, t, r.slots) {
			if m.length > 1 || !s.restart {
				starts = append(starts, t*r.slots+slot)
			}
		}
	}
	return starts
}

func (m *minibatch) computeGradient(r *rollout, starts []int, scale standardScale) {
	in := m.call.In
	// Rows left over keep their old inputs, with no action and no weight.
	for _, unused := range in[inActions : inWeights+1] {
		clear(unused)
	}
	m.weight = 0
	for i, start := range starts {
		if m.shape.State > 0 {
			copy(row(in[inState], i, m.shape.State), row(r.firstState, start%r.slots, m.shape.State))
		}
		for t := range m.length {
			from, to := start+t*r.slots, t*m.count+i
			s := r.steps[from]
			copy(row(in[inInputs], to, m.shape.Inputs), row(r.inputs, from, m.shape.Inputs))
			if m.shape.State > 0 {
				in[inKeep][to] = 1
				if t > 0 && r.steps[from-r.slots].restart {
					in[inKeep][to] = 0
				}
			}
			if s.restart {
				continue
			}
			in[inActions][to*m.shape.Actions+s.action] = 1
			copy(row(in[inAdvice], to, m.shape.Actions), s.Advice)
			in[inLogChances][to] = s.logChance
			in[inAdvantages][to] = (s.advantage - scale.mean) / scale.deviation
			in[inReturns][to] = s.advantage + s.value
			in[inWeights][to] = m.rowWeight
			m.weight += float64(m.rowWeight)
		}
	}
	m.call.Run()
}

type lossSums struct {
	terms  [5]float64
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
