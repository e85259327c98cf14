package rl

import (
	"math"
	"math/rand/v2"

	. "github.com/gomlx/gomlx/core/graph"
)

// Squashed is that many independent controls, each the tanh of a normal variable. Its params give the means, and then the deviations.
type Squashed int

// A deviation's logarithm is a sigmoid between these. It starts at 0.8, where the controls are nearly uniform.
const (
	lowestSquashedLog, highestSquashedLog = -5, 1
	squashedOffset                        = 1.35
)

// Params implements Distribution.
func (s Squashed) Params() int { return 2 * int(s) }

// Size implements Distribution.
func (s Squashed) Size() int { return int(s) }

// normal returns the distribution of a control before the tanh.
func (s Squashed) normal(params []float32, i int, temperature float64) (mean, deviation float64) {
	share := 1 / (1 + math.Exp(-float64(params[int(s)+i])-squashedOffset))
	return float64(params[i]), temperature * math.Exp(lowestSquashedLog+(highestSquashedLog-lowestSquashedLog)*share)
}

// Sample implements Distribution. The temperature scales the deviations.
func (s Squashed) Sample(action, params []float32, temperature float64, rng *rand.Rand) (logProbability float64) {
	for i := range action {
		mean, deviation := s.normal(params, i, temperature)
		z := rng.NormFloat64()
		control := math.Tanh(mean + deviation*z)
		action[i] = float32(control)
		logProbability -= z*z/2 + math.Log(deviation) + logRootTwoPi + math.Log(1-control*control)
	}
	return logProbability
}

// Describe writes the median of each control, and then each deviation times the slope of the tanh there.
func (s Squashed) Describe(to []float64, params []float32, temperature float64) {
	for i := range int(s) {
		mean, deviation := s.normal(params, i, temperature)
		median := math.Tanh(mean)
		to[i], to[int(s)+i] = median, deviation*(1-median*median)
	}
}

// Encode implements Distribution.
func (Squashed) Encode(row, action []float32) { copy(row, action) }

// Density implements Distribution.
func (s Squashed) Density(params *Node) Density { return newSquashedDensity(params) }

// squashedDensity holds the distribution before the tanh.
type squashedDensity struct{ mean, logDeviation *Node }

func newSquashedDensity(params *Node) squashedDensity {
	halves := Split(params, 1, 2)
	share := Sigmoid(AddScalar(halves[1], squashedOffset))
	return squashedDensity{halves[0], AddScalar(MulScalar(share, highestSquashedLog-lowestSquashedLog), lowestSquashedLog)}
}

// draw returns the actions that some standard normal noise gives, and their log-probabilities.
func (d squashedDensity) draw(noise *Node) (actions, logProbabilities *Node) {
	unsquashed := Add(d.mean, Mul(Exp(d.logDeviation), noise))
	// This form of log(1 − tanh²) stays finite, and keeps its gradient, where the tanh rounds to 1.
	size := Abs(unsquashed)
	logSlope := MulScalar(AddScalar(Add(size, Log(AddScalar(Exp(MulScalar(size, -2)), 1))), -math.Ln2), -2)
	surprise := AddScalar(Add(Add(MulScalar(Square(noise), 0.5), d.logDeviation), logSlope), logRootTwoPi)
	return Tanh(unsquashed), Neg(ReduceSum(surprise, 1))
}

func (d squashedDensity) LogProbability(encoded *Node) *Node {
	actions := Split(encoded, 1, 2)[0]
	unsquashed := MulScalar(Log(Div(AddScalar(actions, 1), OneMinus(actions))), 0.5)
	_, logProbabilities := d.draw(Mul(Sub(unsquashed, d.mean), Exp(Neg(d.logDeviation))))
	return logProbabilities
}

// Entropy has no closed form. This takes the slope of the tanh at the mean, which is exact as the deviations go to 0.
func (d squashedDensity) Entropy() *Node {
	_, atMean := d.draw(ZerosLike(d.mean))
	return AddScalar(Neg(atMean), 0.5*float64(d.mean.Shape().Dim(1)))
}

// described is what [Squashed.Describe] writes at a temperature of 1.
func (d squashedDensity) described() *Node {
	median := Tanh(d.mean)
	return Concatenate([]*Node{median, Mul(Exp(d.logDeviation), OneMinus(Square(median)))}, 1)
}
