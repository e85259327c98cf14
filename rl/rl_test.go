package rl

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/ml/layers/activation"
	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/nrm/nrm/internal/vec"
	"github.com/nrm/nrm/neural"
)

func TestAdvantagesWorkedByHand(t *testing.T) {
	// One slot, with γ = 0.5 and λ = 0.5. The values on restart rows are those of last observations.
	steps := []step{
		{Result: Result{Reward: 1}, value: 2},
		{Result: Result{Reward: 4, Terminated: true}, value: 1},
		{restart: true, value: 100}, // A terminated episode must not bootstrap from this.
		{Result: Result{Reward: 0}, value: 3},
		{Result: Result{Reward: 1, Truncated: true}, value: 2},
		{restart: true, value: 10}, // A truncated one must.
		{Result: Result{Reward: 64}, value: 0},
		{value: 8}, // So must the end of the rollout.
	}
	estimateAdvantages(steps, 1, 0.5, 0.5)
	for i, want := range []float32{
		(1 + 0.5*1 - 2) + 0.25*3, 4 - 1, 0,
		(0 + 0.5*2 - 3) + 0.25*4, 1 + 0.5*10 - 2, 0,
		64 + 0.5*8,
	} {
		if steps[i].advantage != want {
			t.Errorf("step %d has advantage %g, want %g", i, steps[i].advantage, want)
		}
	}
}

// cueEnv shows one of three cues, and some steps later pays for the action of the same number.
type cueEnv struct {
	rng        *rand.Rand
	delay      int
	cues, ages []int
	// answer returns the cue that an action names.
	answer     func(action []float32) int
	paid, ends int
}

const cues = 3

func (e *cueEnv) Observe(inputs []float32) {
	clear(inputs)
	for slot, age := range e.ages {
		if age == 0 {
			inputs[slot*cues+e.cues[slot]] = 1
		}
	}
}

func (e *cueEnv) Step(actions []float32, results []Result) error {
	for slot := range results {
		action := e.answer(vec.Row(actions, slot, len(actions)/len(results)))
		results[slot] = Result{Terminated: e.ages[slot] == e.delay}
		if e.ages[slot]++; e.ages[slot] > e.delay+1 {
			// The learner must ignore whatever a restart reports.
			e.cues[slot], e.ages[slot], results[slot].Reward = e.rng.IntN(cues), 0, float32(math.NaN())
		} else if results[slot].Terminated {
			if e.ends++; action == e.cues[slot] {
				e.paid, results[slot].Reward = e.paid+1, 1
			}
		}
	}
	return nil
}

// smallNetwork has one hidden layer, which is its state if it is recurrent.
type smallNetwork struct {
	shape        Shape
	weights      neural.Weights
	hidden, head neural.Dense
}

// answers holds a way to name a cue for each kind of distribution.
var answers = map[string]func(action []float32) int{
	"rl.Categorical": func(action []float32) (sum int) {
		for _, choice := range action {
			sum += int(choice)
		}
		return sum
	},
	"rl.Gaussian": func(action []float32) int { return int(math.Round(float64(min(max(action[0], -1), 1)))) + 1 },
}

var distributions = []Distribution{Categorical{cues}, Categorical{2, 2}, Gaussian(1), Gaussian(2)}

func newSmallNetwork(actions Distribution, recurrent bool) *smallNetwork {
	const width = 8
	n := &smallNetwork{shape: Shape{Inputs: cues, Actions: actions}}
	if recurrent {
		n.shape.State = width
	}
	n.hidden = n.weights.Dense(cues+n.shape.State, width, 1, activation.TypeTanh)
	n.head = n.weights.Dense(width, actions.Params()+1, 0.3, activation.TypeNone)
	n.weights.Init(rand.New(rand.NewPCG(1, 1)))
	return n
}

func (n *smallNetwork) Shape() Shape             { return n.shape }
func (n *smallNetwork) Weights() *neural.Weights { return &n.weights }

func (n *smallNetwork) Forward(b *neural.Builder, x *graph.Node, r *Recurrence) *graph.Node {
	if r == nil {
		return n.head.Apply(b, n.hidden.Apply(b, x))
	}
	return n.head.Apply(b, r.Unroll(x, func(x, state *graph.Node) (*graph.Node, *graph.Node) {
		state = n.hidden.Apply(b, graph.Concatenate([]*graph.Node{x, state}, 1))
		return state, state
	}))
}

func newCueLearner(network Network, s Settings, delay int) (*OnPolicy, *cueEnv) {
	envs, slots := make([]Env, s.Shards), s.Envs/s.Shards
	for i := range envs {
		envs[i] = &cueEnv{rng: rand.New(rand.NewPCG(2, uint64(i))), delay: delay, cues: make([]int, slots), ages: make([]int, slots),
			answer: answers[fmt.Sprintf("%T", network.Shape().Actions)]}
	}
	return NewOnPolicy(network, envs, s, 3), envs[0].(*cueEnv)
}

func playRound(l *OnPolicy) Losses {
	if err := l.Collect(context.Background(), l.settings.Rollout); err != nil {
		panic(err)
	}
	losses, err := l.Update(context.Background(), 1)
	if err != nil {
		panic(err)
	}
	return losses
}

// paidShare trains for some rounds, and returns the share of the last ten's episodes that were paid.
func paidShare(network Network, s Settings, delay, rounds int) float64 {
	learner, env := newCueLearner(network, s, delay)
	for round := range rounds {
		if round == rounds-10 {
			env.paid, env.ends = 0, 0
		}
		playRound(learner)
	}
	return float64(env.paid) / float64(env.ends)
}

// A recurrent policy learns to answer a cue that it saw two steps before, and one with no state cannot.
func Example() {
	settings := DefaultSettings(PPO)
	settings.LearningRate = 0.01
	fmt.Println("recurrent:", paidShare(newSmallNetwork(Categorical{cues}, true), settings, 2, 40) > 0.9)
	fmt.Println("stateless:", paidShare(newSmallNetwork(Categorical{cues}, false), settings, 2, 40) > 0.5)
	// Output:
	// recurrent: true
	// stateless: false
}

func TestBothAlgorithmsLearn(t *testing.T) {
	for algo, rounds := range map[string]int{PPO: 30, A2C: 200} {
		s := DefaultSettings(algo)
		s.LearningRate = 0.01
		for _, d := range distributions {
			if share := paidShare(newSmallNetwork(d, false), s, 0, rounds); share < 0.9 {
				t.Errorf("%s with %#v is paid on %.2f of episodes", algo, d, share)
			}
		}
	}
}

// With the weights unmoved, the loss must find the very probabilities that the rollout
// acted on. It would not if a state were carried over an episode's end in only one of them.
func TestLossRetracesTheRollout(t *testing.T) {
	s := DefaultSettings(PPO)
	s.LearningRate = 0
	var learner *OnPolicy
	for _, d := range distributions {
		learner, _ = newCueLearner(newSmallNetwork(d, true), s, 3)
		for _, learner.settings.Rollout = range []int{s.Rollout, 5, s.Rollout} {
			if losses := playRound(learner); math.Abs(losses.KL) > 1e-7 || losses.Clipped != 0 {
				t.Fatalf("%#v: losses %+v, want no divergence", d, losses)
			}
		}
	}
	// Every episode that shows the same cue starts from the same value, whatever came before.
	r, first := learner.rollouts[0], map[int]float32{}
	for i, s := range r.steps[:len(r.steps)-r.slots] {
		if cue := slices.Index(vec.Row(r.inputs, i, cues), 1); cue >= 0 {
			if value, seen := first[cue]; seen && value != s.value {
				t.Fatalf("cue %d has the values %g and %g", cue, value, s.value)
			}
			first[cue] = s.value
		}
	}
}

func TestLossGradientMatchesFiniteDifferences(t *testing.T) {
	for i := range 2 * len(distributions) {
		d, recurrent := distributions[i/2], i%2 == 1
		s, network := DefaultSettings(PPO), newSmallNetwork(d, recurrent)
		s.Envs, s.Shards, s.Minibatches, s.Rollout, s.Clip = 4, 1, 1, 8, 0.1
		learner, _ := newCueLearner(network, s, 2)
		if err := learner.Collect(t.Context(), s.Rollout); err != nil {
			t.Fatal(err)
		}
		rng, weights := rand.New(rand.NewPCG(4, 4)), make([]float64, len(network.weights.Vector()))
		for i, w := range network.weights.Vector() {
			weights[i] = float64(w) + 0.15*rng.NormFloat64() // Far enough for some ratios to be clipped.
		}
		batch, r := learner.batches[0], learner.rollouts[0]
		var terms []float32
		loss := func(x []float64) float64 {
			vector := make([]float32, len(x))
			for i, w := range x {
				vector[i] = float32(w)
			}
			network.weights.SetVector(vector)
			batch.computeGradient(r, batch.sequences(r), learner.advantageScale())
			terms = batch.call.Out[1]
			return float64(terms[0]) + s.ValueWeight*float64(terms[1]) - s.EntropyBonus*float64(terms[2]-meanWeight*terms[5])
		}
		want := fd.Gradient(nil, loss, weights, &fd.Settings{Formula: fd.Central, Step: 3e-4})
		loss(weights)
		got := make([]float64, len(want))
		for i, x := range learner.adam.Shards[0] {
			got[i] = float64(x)
		}
		if miss := floats.Distance(got, want, 2) / floats.Norm(want, 2); miss > 0.02 || terms[4] == 0 {
			t.Errorf("%#v, recurrent %v: the gradient is off by %.3f, with %.2f clipped", d, recurrent, miss, terms[4])
		}
	}
}

// teachingEnv pays nothing, and always has the last action imitated.
type teachingEnv struct{}

func (teachingEnv) Observe(inputs []float32) { clear(inputs) }

func (teachingEnv) Step(_ []float32, results []Result) error {
	for i := range results {
		results[i] = Result{Imitation: []float32{0, 0, 3}}
	}
	return nil
}

func TestImitationTargetIsFollowed(t *testing.T) {
	s := DefaultSettings(PPO)
	s.Shards, s.LearningRate = 1, 0.01
	learner := NewOnPolicy(newSmallNetwork(Categorical{cues}, false), []Env{teachingEnv{}}, s, 0)
	for range 10 {
		playRound(learner)
	}
	logits, _ := learner.rollouts[0].actor.Output(0)
	probabilities := make([]float64, cues)
	if vec.Softmax(probabilities, logits, 1); probabilities[2] < 0.9 {
		t.Errorf("probabilities %v, want the last near 1", probabilities)
	}
}

// Stable-Baselines3 counts every ratio outside the range, whichever way its advantage points.
func TestClipFractionCountsBothSides(t *testing.T) {
	s := DefaultSettings(PPO)
	s.Envs, s.Shards, s.Minibatches, s.Epochs, s.Rollout, s.LearningRate = 4, 1, 1, 1, 1, 0
	learner, _ := newCueLearner(newSmallNetwork(Categorical{cues}, false), s, 2)
	if err := learner.Collect(t.Context(), 1); err != nil {
		t.Fatal(err)
	}
	for slot, ratio := range []float64{1.3, 0.7, 1.3, 1.1} {
		step := &learner.rollouts[0].steps[slot]
		step.logProbability, step.advantage = step.logProbability-float32(math.Log(ratio)), []float32{1, 1, -1, -1}[slot]
	}
	if losses, err := learner.Update(t.Context(), 1); err != nil || losses.Clipped != 0.75 {
		t.Errorf("clip fraction %g (%v), want 0.75", losses.Clipped, err)
	}
}

func TestCorrelatedNoiseIsStillStandardNormal(t *testing.T) {
	const correlation, draws = 0.5, 50_000
	r, rng := &rollout{noise: make([]float32, 1), correlation: correlation}, rand.New(rand.NewPCG(5, 5))
	params, action, z := []float32{0.3, -0.2}, make([]float32, 1), make([]float64, draws)
	mean, deviation := Gaussian(1).control(params, 0, 1)
	for i := range z {
		logProbability := r.draw(action, params, 0, rng)
		z[i] = (float64(action[0]) - mean) / deviation
		if want := (distuv.Normal{Mu: mean, Sigma: deviation}).LogProb(float64(action[0])); math.Abs(logProbability-want) > 1e-4 {
			t.Fatalf("log-probability %v, want %v", logProbability, want)
		}
	}
	if m, d := stat.MeanStdDev(z, nil); math.Abs(m) > 0.03 || math.Abs(d-1) > 0.02 || math.Abs(stat.Correlation(z[1:], z[:draws-1], nil)-correlation) > 0.02 {
		t.Errorf("mean %.3f, deviation %.3f, correlation %.3f", m, d, stat.Correlation(z[1:], z[:draws-1], nil))
	}
}

func TestNothingCountsAcrossABoundary(t *testing.T) {
	steps := []step{{Result: Result{Reward: 1}, value: 2}, {Result: Result{Reward: 3, Boundary: true}, value: 4}, {Result: Result{Reward: 5}, value: 6}, {value: 8}}
	estimateAdvantages(steps, 1, 0.5, 0.5)
	// 1 + 4/2 − 2 + (3 − 4)/4; 3 − 4; 5 + 8/2 − 6.
	if got := []float32{steps[0].advantage, steps[1].advantage, steps[2].advantage}; !slices.Equal(got, []float32{0.75, -1, 3}) {
		t.Errorf("got %v", got)
	}
}
