package rl

import (
	"math"
	"math/rand/v2"

	. "github.com/gomlx/gomlx/core/graph"

	"github.com/nrm/nrm/internal/vec"
	"github.com/nrm/nrm/neural"
)

// Distribution turns a network's outputs into actions. An action is a row of floats.
type Distribution interface {
	// Params returns the number of outputs that it reads, and Size the number of floats in an action.
	Params() int
	Size() int
	// Sample draws an action, and returns its log-probability. A temperature below 1 sharpens the draw.
	Sample(action, params []float32, temperature float64, rng *rand.Rand) float64
	// Describe writes Params numbers that tell people the distribution.
	Describe(to []float64, params []float32, temperature float64)
	// Encode writes an action into a row of Params zeros, as Density reads it.
	Encode(row, action []float32)
	// Density returns the distribution of each row of params, in a graph.
	Density(params *Node) Density
}

// Density is a Distribution in a graph. Its methods give a number for each row.
type Density interface {
	LogProbability(encoded *Node) *Node
	Entropy() *Node
}

// Categorical is independent choices, each among the given number of values. Its params are their logits, end to end.
type Categorical []int

// Params implements Distribution.
func (c Categorical) Params() (n int) {
	for _, values := range c {
		n += values
	}
	return n
}

// Size implements Distribution.
func (c Categorical) Size() int { return len(c) }

// Sample implements Distribution.
func (c Categorical) Sample(action, params []float32, temperature float64, rng *rand.Rand) (logProbability float64) {
	var room [32]float64
	for i, values := range c {
		probabilities := vec.Resize(room[:], values)
		vec.Softmax(probabilities, params[:values], temperature)
		choice := vec.Sample(probabilities, rng)
		action[i], params = float32(choice), params[values:]
		logProbability += math.Log(probabilities[choice])
	}
	return logProbability
}

// Describe writes the probability of each value of each choice.
func (c Categorical) Describe(to []float64, params []float32, temperature float64) {
	for _, values := range c {
		vec.Softmax(to, params[:values], temperature)
		to, params = to[values:], params[values:]
	}
}

// Encode writes each choice one-hot.
func (c Categorical) Encode(row, action []float32) {
	for i, values := range c {
		row[int(action[i])], row = 1, row[values:]
	}
}

// Density implements Distribution. Its LogProbability is linear, so it takes a weighted mixture of actions too.
func (c Categorical) Density(params *Node) Density {
	var parts []*Node
	at := 0
	for _, values := range c {
		parts, at = append(parts, neural.LogProbabilities(neural.Columns(params, at, at+values))), at+values
	}
	return categoricalDensity{Concatenate(parts, 1)}
}

type categoricalDensity struct{ logProbabilities *Node }

func (d categoricalDensity) LogProbability(encoded *Node) *Node {
	return ReduceSum(Mul(d.logProbabilities, encoded), 1)
}

func (d categoricalDensity) Entropy() *Node {
	return Neg(ReduceSum(Mul(Exp(d.logProbabilities), d.logProbabilities), 1))
}

// Gaussian is that many independent normal controls, for an environment that clips each to [−1, 1].
// Its params give the means, and then the deviations.
type Gaussian int

const (
	// meanBound lets a control sit at a limit of its range on most steps, and keeps it near enough to come back.
	meanBound = 1.5
	// A deviation's logarithm is a sigmoid between these. It starts near 0.9, and the entropy bonus cannot raise it past 1.3.
	lowestLogDeviation, highestLogDeviation = -3, 0.25
	deviationOffset                         = 2
)

// Params implements Distribution.
func (g Gaussian) Params() int { return 2 * int(g) }

// Size implements Distribution.
func (g Gaussian) Size() int { return int(g) }

func (g Gaussian) control(params []float32, i int, temperature float64) (mean, deviation float64) {
	share := 1 / (1 + math.Exp(-float64(params[int(g)+i])-deviationOffset))
	logDeviation := lowestLogDeviation + (highestLogDeviation-lowestLogDeviation)*share
	return meanBound * math.Tanh(float64(params[i])), temperature * math.Exp(logDeviation)
}

var logRootTwoPi = math.Log(2*math.Pi) / 2

// Sample implements Distribution. The temperature scales the deviations.
func (g Gaussian) Sample(action, params []float32, temperature float64, rng *rand.Rand) (logProbability float64) {
	return g.shifted(action, params, temperature, func(int) float64 { return rng.NormFloat64() })
}

// shifted writes the action that lies a number of deviations from the mean of each control.
func (g Gaussian) shifted(action, params []float32, temperature float64, deviations func(control int) float64) (logProbability float64) {
	for i := range action {
		mean, deviation := g.control(params, i, temperature)
		z := deviations(i)
		action[i] = float32(mean + deviation*z)
		logProbability -= z*z/2 + math.Log(deviation) + logRootTwoPi
	}
	return logProbability
}

// Describe writes the means, and then the deviations.
func (g Gaussian) Describe(to []float64, params []float32, temperature float64) {
	for i := range int(g) {
		to[i], to[int(g)+i] = g.control(params, i, temperature)
	}
}

// Encode implements Distribution.
func (Gaussian) Encode(row, action []float32) { copy(row, action) }

// Density implements Distribution.
func (g Gaussian) Density(params *Node) Density {
	halves := Split(params, 1, 2)
	share := Sigmoid(AddScalar(halves[1], deviationOffset))
	return gaussianDensity{
		mean:         MulScalar(Tanh(halves[0]), meanBound),
		logDeviation: AddScalar(MulScalar(share, highestLogDeviation-lowestLogDeviation), lowestLogDeviation),
	}
}

type gaussianDensity struct{ mean, logDeviation *Node }

func (d gaussianDensity) LogProbability(encoded *Node) *Node {
	z := Mul(Sub(Split(encoded, 1, 2)[0], d.mean), Exp(Neg(d.logDeviation)))
	return Neg(ReduceSum(AddScalar(Add(MulScalar(Square(z), 0.5), d.logDeviation), logRootTwoPi), 1))
}

func (d gaussianDensity) Entropy() *Node {
	return ReduceSum(AddScalar(d.logDeviation, 0.5+logRootTwoPi), 1)
}
