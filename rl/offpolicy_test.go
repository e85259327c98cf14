package rl

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gomlx/gomlx/core/graph"
	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/nrm/nrm/internal/vec"
	"github.com/nrm/nrm/neural"
)

// newSmallCritic returns a network that reads its inputs as they are.
func newSmallCritic(actions Distribution, hidden int) Critic {
	stem := func(*neural.Weights) (func(*neural.Builder, *graph.Node) *graph.Node, int) {
		return func(_ *neural.Builder, inputs *graph.Node) *graph.Node { return inputs }, cues
	}
	construct := NewQNetwork
	if _, continuous := actions.(Squashed); continuous {
		construct = NewSoftActorCritic
	}
	return construct(Shape{Inputs: cues, Actions: actions}, stem, hidden, rand.New(rand.NewPCG(1, 1)))
}

// setOutputs makes a perceptron give the same outputs for any input.
func setOutputs(p perceptron, outputs ...float32) {
	clear(p.head.Weight.Values())
	copy(p.head.Bias.Values(), outputs)
}

func meanSquare(a, b float64) float64 { return (a*a + b*b) / 2 }

func near(got, want float64) bool { return math.Abs(got-want) <= 1e-4*max(math.Abs(want), 1) }

func TestReturnsWorkedByHand(t *testing.T) {
	batch := newSmallCritic(Categorical{2}, 4).newImprover(1, 1, cues).batches()[0]
	batch.gamma, batch.mostSteps = 0.5, 3
	for name, c := range map[string]struct {
		steps            []Result
		bonus            float32
		rewards, weights float32
	}{
		"at most three steps":     {[]Result{{Reward: 1}, {Reward: 2}, {Reward: 8}, {Reward: 100}}, 0, 1 + 1 + 2, 0.125},
		"termination ends all":    {[]Result{{Reward: 1}, {Reward: 2, Terminated: true}, {Reward: 100}}, 0, 1 + 1, 0},
		"truncation bootstraps":   {[]Result{{Reward: 1}, {Reward: 2, Truncated: true}, {Reward: 100}}, 0, 1 + 1, 0.25},
		"a boundary does not":     {[]Result{{Reward: 3, Boundary: true}, {Reward: 100}}, 0, 3, 0},
		"termination at the time": {[]Result{{Reward: 3, Terminated: true, Truncated: true}}, 0, 3, 0},
		"a bonus on each step":    {[]Result{{Reward: 1}, {Truncated: true}}, 4, 1 + 4 + 2, 0.25},
	} {
		batch.Begin(0, []float32{1})
		for _, step := range c.steps {
			if !batch.Add(0, step) {
				break
			}
		}
		batch.AddBonus(0, c.bonus)
		rewards, discount := batch.Target(0)
		if rewards != c.rewards || discount != c.weights {
			t.Errorf("%s: the target is %g + %g × the next value, want %g + %g ×", name, rewards, discount, c.rewards, c.weights)
		}
	}
}

// fillTwoRows gives a batch a step that pays 0.1 and goes on, and one that pays 0.3 and terminates. With γ = 0.5, their targets are 1 + Q'/2 and 3, in valueUnit.
func fillTwoRows(batch *Batch, first, second []float32) {
	batch.gamma, batch.mostSteps = 0.5, 1
	batch.Begin(0, first)
	batch.Add(0, Result{Reward: valueUnit})
	batch.Begin(1, second)
	batch.Add(1, Result{Reward: 3 * valueUnit, Terminated: true})
}

func TestDQNLossWorkedByHand(t *testing.T) {
	network := newSmallCritic(Categorical{3}, 4).(*qNetwork)
	d := network.newImprover(1, 2, cues).(*dqnImprover)
	// The network has Q = (4, 7, 4) and so chooses action 1. The target has Q' = (13, 8, 9), and values that choice at 8.
	setOutputs(network.layers, 1, 4, 1, 5)
	setOutputs(d.target.layers, 3, -2, -1, 10)
	fillTwoRows(d.all[0], []float32{1}, []float32{2})
	d.gradient(0, nil)
	if got, want := d.figure(0), meanSquare(7-(1+8.0/2), 4-3); !near(got, want) {
		t.Errorf("the loss is %g, want %g", got, want)
	}

	actor := NewActors(network, 1, 1)[0]
	if err := actor.Forward(); err != nil {
		t.Fatal(err)
	}
	// The advantages (−1, 2, −1) have a deviation of √2.
	logits, value := actor.Output(0)
	if !near(float64(value), 7*valueUnit) || !near(float64(logits[1]-logits[0]), 3/math.Sqrt2*sharpness) {
		t.Errorf("the policy has the logits %v and the value %g", logits, value)
	}

	d.step(0)
	if got, want := d.target.layers.head.Bias.Values()[3], 10+targetShare*(5-10); !near(float64(got), float64(want)) {
		t.Errorf("the target has moved to %g, want %g", got, want)
	}
}

func TestSACLossesWorkedByHand(t *testing.T) {
	network := newSmallCritic(Squashed(1), 4).(*softActorCritic)
	s := network.newImprover(1, 2, cues).(*sacImprover)
	setOutputs(network.values.critic, 7)
	setOutputs(s.target.critic, 8)
	setOutputs(network.actor, 0.5, -squashedOffset) // The deviation's logarithm is then midway in its range.
	network.logAlpha.Values()[0] = float32(math.Log(0.25))
	fillTwoRows(s.all[0], []float32{0.2}, []float32{-0.7})
	s.gradient(0, rand.New(rand.NewPCG(5, 5)))
	if got, want := s.critic.figure(0), meanSquare(7-(1+8.0/2), 7-3); !near(got, want) {
		t.Errorf("the critic's loss is %g, want %g", got, want)
	}

	normal, entropy := distuv.Normal{Mu: 0.5, Sigma: math.Exp(-2)}, 0.0
	for _, noise := range s.actor.calls[0].In[1] {
		unsquashed := normal.Mu + normal.Sigma*float64(noise)
		entropy -= (normal.LogProb(unsquashed) - math.Log(1-math.Pow(math.Tanh(unsquashed), 2))) / 2
	}
	if got, want := s.actor.figure(0), -7-0.25*entropy; !near(got, want) || !near(s.actor.figure(1), entropy) {
		t.Errorf("the actor's loss is %g with an entropy of %g, want %g and %g", got, s.actor.figure(1), want, entropy)
	}
	gradient := s.actor.adam.Shards[0]
	if got, want := gradient[len(gradient)-1], entropy-entropyPerControl; !near(float64(got), want) {
		t.Errorf("the gradient of log α is %g, want %g", got, want)
	}
}

// checkGradient compares the gradient that a descent computes with finite differences of its first figure, in the first of some weights.
func checkGradient(t *testing.T, name string, d descent, w *neural.Weights, checked int) {
	t.Helper()
	vector, start := w.Vector(), make([]float64, checked)
	vec.Widen(start, vector[:checked])
	loss := func(x []float64) float64 {
		vec.Narrow(vector[:checked], x)
		w.SetVector(vector)
		d.calls[0].Run()
		return d.figure(0)
	}
	want, got := fd.Gradient(nil, loss, start, &fd.Settings{Formula: fd.Central, Step: 2e-4}), make([]float64, checked)
	loss(start)
	vec.Widen(got, d.adam.Shards[0][:checked])
	if miss := floats.Distance(got, want, 2) / floats.Norm(want, 2); !(miss < 0.02) {
		t.Errorf("the gradient of %s is off by %.3f", name, miss)
	}
}

func TestOffPolicyGradientsMatchFiniteDifferences(t *testing.T) {
	const rows = 6
	for _, actions := range []Distribution{Squashed(2), Categorical{3}, Categorical{2, 2}} {
		network, rng := newSmallCritic(actions, 8), rand.New(rand.NewPCG(6, 6))
		improver := network.newImprover(1, rows, cues)
		// The weights move away from the target's, and from heads that are near 0.
		vector := network.Weights().Vector()
		for i := range vector {
			vector[i] += float32(0.3 * rng.NormFloat64())
		}
		network.Weights().SetVector(vector)
		batch, action := improver.batches()[0], make([]float32, actions.Size())
		batch.gamma, batch.mostSteps = 0.9, 1
		for row := range rows {
			fillNormal(batch.Inputs[row], rng)
			fillNormal(batch.Next[row], rng)
			actions.Sample(action, make([]float32, actions.Params()), 1, rng)
			batch.Begin(row, action)
			batch.Add(row, Result{Reward: 0.1 * rng.Float32(), Terminated: row == 0})
		}
		improver.gradient(0, rng)
		switch improver := improver.(type) {
		case *sacImprover:
			values, actor := &improver.network.values.weights, &improver.network.actorWeights
			checkGradient(t, "SAC's critic", improver.critic, values, len(values.Vector()))
			checkGradient(t, "SAC's actor", improver.actor, actor, len(actor.Vector())-1) // The last is log α, which has a loss of its own.
		case *dqnImprover:
			checkGradient(t, "DQN", improver.descent, network.Weights(), len(vector))
		}
	}
}

func TestSquashedAgreesWithItsDensity(t *testing.T) {
	controls, params, rng := Squashed(2), []float32{0.4, -1, 0.5, -1}, rand.New(rand.NewPCG(7, 7))
	call := neural.Compile(func(b *neural.Builder) []*graph.Node {
		density := controls.Density(b.Floats(1, 4))
		return []*graph.Node{density.LogProbability(b.Floats(1, 4)), density.Entropy(), density.(squashedDensity).described()}
	}).NewCall()
	copy(call.In[0], params)
	action := make([]float32, 2)
	want := controls.Sample(action, params, 1, rng)
	controls.Encode(call.In[1], action)
	call.Run()
	if got := float64(call.Out[0][0]); !near(got, want) {
		t.Errorf("the density gives %g, and the draw %g", got, want)
	}
	described := make([]float64, 4)
	controls.Describe(described, params, 1)
	if !slices.EqualFunc(call.Out[2], described, func(got float32, want float64) bool { return near(float64(got), want) }) {
		t.Errorf("the graph describes %v, and Describe %v", call.Out[2], described)
	}

	// With small deviations the entropy is all but exact.
	copy(params[2:], []float32{-2, -2})
	copy(call.In[0], params)
	call.Run()
	surprises := make([]float64, 4000)
	for i := range surprises {
		surprises[i] = -controls.Sample(action, params, 1, rng)
	}
	if got, want := float64(call.Out[1][0]), stat.Mean(surprises, nil); math.Abs(got-want) > 0.06 {
		t.Errorf("the entropy is %g, and that of draws %g", got, want)
	}
}

// chainMemory shows a cue, which the slot's first action must name. It then shows nothing for a step, and pays
// for the right answer at the end. What it shows in between tells only whether the answer was right, so the value must be bootstrapped.
type chainMemory struct {
	rng    *rand.Rand
	answer func(action []float32) int
	// inputs holds each slot's row, and ages its steps so far.
	inputs [][]float32
	ages   []int
	kept   []chainStep
}

type chainStep struct {
	inputs, action, next []float32
	Result
}

func (m *chainMemory) RecallWidth() int { return cues }

func (m *chainMemory) Observe(inputs []float32) { copy(inputs, slices.Concat(m.inputs...)) }

func (m *chainMemory) begin(slot int) {
	m.inputs[slot], m.ages[slot] = make([]float32, cues), 0
	m.inputs[slot][m.rng.IntN(cues)] = 1
}

func (m *chainMemory) Step(actions []float32, results []Result) error {
	for slot, inputs := range m.inputs {
		step := chainStep{inputs: inputs, action: slices.Clone(vec.Row(actions, slot, len(actions)/len(results))), next: make([]float32, cues)}
		switch m.ages[slot] {
		case 0:
			if inputs[m.answer(step.action)] == 1 {
				step.next = []float32{-1, -1, -1}
			}
		case 1:
			step.Terminated, step.Reward = true, -inputs[0]
		default:
			m.begin(slot)
			continue // The learner must ignore what a restart leaves in the results.
		}
		m.kept, m.inputs[slot], results[slot] = append(m.kept, step), step.next, step.Result
		m.ages[slot]++
	}
	return nil
}

func (m *chainMemory) Recall(batch *Batch, rng *rand.Rand) bool {
	for row := range batch.Inputs {
		step := m.kept[rng.IntN(len(m.kept))]
		copy(batch.Inputs[row], step.inputs)
		copy(batch.Next[row], step.next)
		batch.Begin(row, step.action)
		batch.Add(row, step.Result)
	}
	return true
}

func TestOffPolicyLearnsToAnswerCues(t *testing.T) {
	for _, actions := range []Distribution{Squashed(1), Categorical{cues}, Categorical{2, 2}} {
		s, answer := DefaultSettings(DQN), answers["rl.Categorical"]
		if _, continuous := actions.(Squashed); continuous {
			s, answer = DefaultSettings(SAC), answers["rl.Gaussian"]
		}
		s.Shards, s.BatchSize, s.LearningRate, s.UpdateRatio = 1, 32, 0.003, 0.25
		m := &chainMemory{rng: rand.New(rand.NewPCG(2, 2)), answer: answer, inputs: make([][]float32, s.Envs), ages: make([]int, s.Envs)}
		for slot := range s.Envs {
			m.begin(slot)
		}
		network := newSmallCritic(actions, 16)
		learner := NewOffPolicy(network, []Memory{m}, s, 3)
		for range 20 {
			if err := learner.Collect(t.Context(), s.Rollout); err != nil {
				t.Fatal(err)
			}
			if _, err := learner.Update(t.Context(), 1); err != nil {
				t.Fatal(err)
			}
		}
		actor, action := NewActors(network, 1, cues)[0], make([]float32, actions.Size())
		copy(actor.Inputs, []float32{1, 0, 0, 0, 1, 0, 0, 0, 1})
		if err := actor.Forward(); err != nil {
			t.Fatal(err)
		}
		for cue := range cues {
			params, value := actor.Output(cue)
			actions.Sample(action, params, 0.01, m.rng)
			if answer(action) != cue || math.Abs(float64(value)-s.Gamma) > 0.15 {
				t.Errorf("%#v answers the cue %d with %v, and values it at %g", actions, cue, action, value)
			}
		}
	}
}

func TestNoiseOfEachEpisodeHasItsOwnCorrelation(t *testing.T) {
	e, rng := newSmallCritic(Squashed(1), 4).newExplorer(1).(*noiseExplorer), rand.New(rand.NewPCG(8, 8))
	now, action := exploration{correlation: 0.9}, make([]float32, 1)
	var drawn []float64
	for range 20 {
		e.begin(0, now, rng)
		noise := make([]float64, 5000)
		for i := range noise {
			e.draw(action, []float32{0, 0}, 0, now, rng)
			noise[i] = float64(e.noise[0])
		}
		want := float64(e.correlations[0])
		if got := stat.Correlation(noise[1:], noise[:len(noise)-1], nil); math.Abs(got-want) > 0.05 || math.Abs(stat.StdDev(noise, nil)-1) > 0.15 {
			t.Errorf("the noise has a correlation of %.2f and a deviation of %.2f, want %.2f and 1", got, stat.StdDev(noise, nil), want)
		}
		drawn = append(drawn, want)
	}
	if slices.Min(drawn) > 0.3 || slices.Max(drawn) < 0.8 || slices.Max(drawn) > 0.9 {
		t.Errorf("the correlations are %.2f, and should spread from 0 to 0.9", drawn)
	}
}
