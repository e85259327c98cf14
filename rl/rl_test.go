package rl

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/ml/layers/activation"
	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"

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

func (e *cueEnv) Step(actions []int, results []Result) error {
	for slot, action := range actions {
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

func newSmallNetwork(recurrent bool) *smallNetwork {
	const width = 8
	n := &smallNetwork{shape: Shape{Inputs: cues, Actions: cues}}
	if recurrent {
		n.shape.State = width
	}
	n.hidden = n.weights.Dense(cues+n.shape.State, width, 1, activation.TypeTanh)
	n.head = n.weights.Dense(width, cues+1, 0.3, activation.TypeNone)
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

func newCueLearner(network Network, s Settings, delay int) (*Learner, *cueEnv) {
	envs, slots := make([]Env, s.Shards), s.Envs/s.Shards
	for i := range envs {
		envs[i] = &cueEnv{rng: rand.New(rand.NewPCG(2, uint64(i))), delay: delay, cues: make([]int, slots), ages: make([]int, slots)}
	}
	return NewLearner(network, envs, s, 3), envs[0].(*cueEnv)
}

// paidShare trains for some rounds, and returns the share of the last ten's episodes that were paid.
func paidShare(network Network, s Settings, delay, rounds int) float64 {
	learner, env := newCueLearner(network, s, delay)
	for round := range rounds {
		if round == rounds-10 {
			env.paid, env.ends = 0, 0
		}
		if err := learner.Collect(); err != nil {
			panic(err)
		}
		learner.Update(1)
	}
	return float64(env.paid) / float64(env.ends)
}

// A recurrent policy learns to answer a cue that it saw two steps before, and one with no state cannot.
func Example() {
	settings := DefaultSettings(PPO)
	settings.LearningRate = 0.01
	fmt.Println("recurrent:", paidShare(newSmallNetwork(true), settings, 2, 40) > 0.9)
	fmt.Println("stateless:", paidShare(newSmallNetwork(false), settings, 2, 40) > 0.5)
	// Output:
	// recurrent: true
	// stateless: false
}

func TestBothAlgorithmsLearn(t *testing.T) {
	for algo, rounds := range map[string]int{PPO: 30, A2C: 200} {
		s := DefaultSettings(algo)
		s.LearningRate = 0.01
		if share := paidShare(newSmallNetwork(false), s, 0, rounds); share < 0.9 {
			t.Errorf("%s is paid on %.2f of episodes", algo, share)
		}
	}
}

// With the weights unmoved, the loss must find the very chances that the rollout
// acted on. It would not if a state were carried over an episode's end in only one of them.
func TestLossRetracesTheRollout(t *testing.T) {
	s := DefaultSettings(PPO)
	s.LearningRate = 0
	learner, _ := newCueLearner(newSmallNetwork(true), s, 3)
	for range 3 {
		if err := learner.Collect(); err != nil {
			t.Fatal(err)
		}
		if losses := learner.Update(1); math.Abs(losses.KL) > 1e-7 || losses.Clipped != 0 {
			t.Fatalf("losses %+v, want no divergence", losses)
		}
	}
	// Every episode that shows the same cue starts from the same value, whatever came before.
	r, first := learner.rollouts[0], map[int]float32{}
	for i, s := range r.steps[:len(r.steps)-r.slots] {
		if cue := slices.Index(row(r.inputs, i, cues), 1); cue >= 0 {
			if value, seen := first[cue]; seen && value != s.value {
				t.Fatalf("cue %d has the values %g and %g", cue, value, s.value)
			}
			first[cue] = s.value
		}
	}
}

func TestLossGradientMatchesFiniteDifferences(t *testing.T) {
	for _, recurrent := range []bool{false, true} {
		s, network := DefaultSettings(PPO), newSmallNetwork(recurrent)
		s.Envs, s.Shards, s.Minibatches, s.Rollout, s.Clip = 4, 1, 1, 8, 0.1
		learner, _ := newCueLearner(network, s, 2)
		if err := learner.Collect(); err != nil {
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
			return float64(terms[0]) + s.ValueWeight*float64(terms[1]) - s.EntropyBonus*float64(terms[2])
		}
		want := fd.Gradient(nil, loss, weights, &fd.Settings{Formula: fd.Central, Step: 3e-4})
		loss(weights)
		got := make([]float64, len(want))
		for i, x := range learner.adam.Shards[0] {
			got[i] = float64(x)
		}
		if miss := floats.Distance(got, want, 2) / floats.Norm(want, 2); miss > 0.02 || terms[4] == 0 {
			t.Errorf("recurrent %v: the gradient is off by %.3f, with %.2f clipped", recurrent, miss, terms[4])
		}
	}
}

// advisedEnv pays nothing, and always advises the last action.
type advisedEnv struct{}

func (advisedEnv) Observe(inputs []float32) { clear(inputs) }

func (advisedEnv) Step(_ []int, results []Result) error {
	for i := range results {
		results[i] = Result{Advice: []float32{0, 0, 3}}
	}
	return nil
}

func TestAdviceIsFollowed(t *testing.T) {
	s := DefaultSettings(PPO)
	s.Shards, s.LearningRate = 1, 0.01
	learner := NewLearner(newSmallNetwork(false), []Env{advisedEnv{}}, s, 0)
	for range 10 {
		if err := learner.Collect(); err != nil {
			t.Fatal(err)
		}
		learner.Update(1)
	}
	logits, _ := learner.rollouts[0].actor.Decision(0)
	chances := make([]float64, cues)
	if Chances(chances, logits, 1); chances[2] < 0.9 {
		t.Errorf("chances %v, want the last near 1", chances)
	}
}
