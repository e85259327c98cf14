package networks

import (
	. "github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/ml/layers/activation"
	"gonum.org/v1/gonum/floats"

	"github.com/nrm/nrm/internal/vec"
	"github.com/nrm/nrm/neural"
)

// Forecaster tells which symbol each action would read next, from the one cell that the action leads to.
// There is such a cell only where the view moves with the agent.
type Forecaster struct {
	cells
	first            int // The feature at which the maps begin.
	actions, symbols int
	// places has a row for each action, with a 1 for its cell.
	places   *neural.Param
	classify neural.Dense
}

// Step is what a Forecaster learns from: the features before an action, and the symbol after it.
type Step struct {
	Features       []float32
	Action, Symbol int
}

// NewForecaster declares one on an encoder's features. It returns nil if those are no maps of cells.
func NewForecaster(w *neural.Weights, encoder Encoder, actions, symbols int) *Forecaster {
	f := &Forecaster{actions: actions, symbols: symbols}
	switch e := pictureEncoder(encoder).(type) {
	case *pca:
		f.cells = e.cells
	case *CellEncoder:
		f.cells, f.first = e.maps(), e.window().Size()
	default:
		return nil
	}
	f.places, f.classify = w.Param(0, actions, f.count), w.Dense(f.depth, symbols, 0, activation.TypeNone)
	return f
}

// Probabilities returns, for each row of features, a row over the symbols for each action.
func (f *Forecaster) Probabilities(b *neural.Builder, features *Node) *Node {
	n, maps := features.Shape().Dim(0), Reshape(neural.Columns(features, f.first, f.first+f.size()), -1, f.count)
	ahead := Transpose(Reshape(Einsum("xc,ac->xa", maps, f.places.Node(b)), n, f.depth, f.actions), 1, 2)
	return Reshape(Exp(neural.LogProbabilities(f.classify.Apply(b, Reshape(ahead, -1, f.depth)))), n, f.actions, -1)
}

// ahead returns the features of the cell that a step led to.
func (f *Forecaster) ahead(s Step) []float64 {
	cell := make([]float64, f.depth)
	for place, weight := range vec.Row(f.places.Values(), s.Action, f.count) {
		for d := 0; weight != 0 && d < f.depth; d++ {
			cell[d] = float64(s.Features[f.first+d*f.count+place])
		}
	}
	return cell
}

// Forecast returns the likeliest symbol after a step's action.
func (f *Forecaster) Forecast(s Step) int {
	logits := make([]float64, f.symbols)
	vec.Widen(logits, f.classify.Bias.Values())
	for d, x := range f.ahead(s) {
		for symbol, weight := range vec.Row(f.classify.Weight.Values(), d, f.symbols) {
			logits[symbol] += x * float64(weight)
		}
	}
	return vec.Argmax(logits)
}

// Fit takes steps in the order of their symbols. It gives each action the cell whose mean look differs most between
// the symbols, and classifies that by naive Bayes with one variance for all symbols.
func (f *Forecaster) Fit(steps []Step) {
	clear(f.places.Values())
	for action := range f.actions {
		f.places.Values()[action*f.count+f.mostTelling(steps, action)] = 1
	}
	means, counts, variances := vec.Matrix(f.symbols, f.depth), make([]float64, f.symbols), make([]float64, f.depth)
	for _, s := range steps {
		floats.Add(means[s.Symbol], f.ahead(s))
		counts[s.Symbol]++
	}
	for _, s := range steps {
		for d, x := range f.ahead(s) {
			residual := x - means[s.Symbol][d]/counts[s.Symbol]
			variances[d] += residual * residual / float64(len(steps))
		}
	}
	// leastVariance is for a world with no noise, and unseen the logit of a symbol with no step.
	const leastVariance, unseen = 0.01, -1e4
	for symbol, sums := range means {
		bias := 0.0
		for d, sum := range sums {
			mean := sum / max(counts[symbol], 1)
			weight := mean / (variances[d] + leastVariance)
			f.classify.Weight.Values()[d*f.symbols+symbol], bias = float32(weight), bias-weight*mean/2
		}
		if f.classify.Bias.Values()[symbol] = float32(bias); counts[symbol] == 0 {
			f.classify.Bias.Values()[symbol] = unseen
		}
	}
}

// mostTelling returns the cell with the largest sum of squares between the symbols, over the steps of an action.
func (f *Forecaster) mostTelling(steps []Step, action int) int {
	between, sum, total := make([]float64, f.count), make([]float32, f.size()), make([]float32, f.size())
	add := func(sums []float32, weight float64) {
		for i, x := range sums {
			between[i%f.count] += weight * float64(x*x)
		}
	}
	var n, all float64
	for i, s := range steps {
		if s.Action == action {
			for j, x := range s.Features[f.first:][:len(sum)] {
				sum[j] += x
			}
			n++
		}
		if n > 0 && (i+1 == len(steps) || steps[i+1].Symbol != s.Symbol) {
			add(sum, 1/n)
			for j, x := range sum {
				total[j], sum[j] = total[j]+x, 0
			}
			n, all = 0, all+n
		}
	}
	add(total, -1/max(all, 1))
	return vec.Argmax(between)
}
