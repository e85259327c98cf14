package agents

import (
	"cmp"
	"math"
	"slices"

	"github.com/gomlx/gomlx/core/graph"
	"gonum.org/v1/gonum/stat"

	"github.com/nrm/nrm/agents/induce"
	"github.com/nrm/nrm/internal/parallel"
	"github.com/nrm/nrm/neural"
	"github.com/nrm/nrm/rl"
)

// looks describes frames so that those of different things lie apart, even where the grounder gives them one symbol.
// A look is a sketch of the grounder's hidden layer, then some telling features, and then the roots of its chances.
type looks struct {
	agent *Agent
	// sketcher is the grounder with a random last layer.
	sketcher *grounder
	calls    []*neural.Call // One for each shard: the grounder's logits, and the sketcher's.
}

// This many directions of each sort keep a few dozen kinds of frame apart.
const (
	sketchSize  = 12
	tellingSize = 12
)

func newLooks(a *Agent) *looks {
	l := &looks{agent: a, sketcher: declareGrounder(a.grounder.arch, sketchSize)}
	l.sketcher.weights.Init(random(a.Settings.Seed, inductionStream, 0))
	program := neural.Compile(func(b *neural.Builder) []*graph.Node {
		features := b.Floats(chunkFrames, a.encoder.size())
		return []*graph.Node{a.grounder.logits(b, features), l.sketcher.logits(b, features)}
	})
	for range a.Settings.Shards {
		l.calls = append(l.calls, program.NewCall())
	}
	return l
}

// read returns some episodes as the grounder sees them.
func (l *looks) read(sample []*episode) (seen []induce.Episode) {
	var frames [][]float32
	for _, e := range sample {
		frames = append(frames, e.features...)
	}
	steps := l.sketch(frames)
	standardize(steps)
	addTellingFeatures(steps, frames, len(l.agent.Symbols()))
	for _, e := range sample {
		for t, signal := range e.signals {
			steps[t].Signal = signal
		}
		seen, steps = append(seen, induce.Episode{Task: e.Task, Steps: steps[:len(e.signals)]}), steps[len(e.signals):]
	}
	return seen
}

// sketch returns a step for each frame, with its symbol and the parts of its look that the networks give.
func (l *looks) sketch(frames [][]float32) []induce.Step {
	k := len(l.agent.Symbols())
	width := sketchSize + tellingSize + k
	steps, all := make([]induce.Step, len(frames)), make([]float32, len(frames)*width)
	l.sketcher.adopt(l.agent.grounder, slices.Repeat([]int{-1}, sketchSize))
	parallel.For(len(l.calls), func(shard int) {
		call, chances := l.calls[shard], make([]float64, k)
		for first := shard * chunkFrames; first < len(frames); first += len(l.calls) * chunkFrames {
			chunk := frames[first:min(first+chunkFrames, len(frames))]
			for i, frame := range chunk {
				copy(row(call.In[0], i, len(frame)), frame)
			}
			call.Run()
			for i := range chunk {
				rl.Chances(chances, row(call.Out[0], i, k), 1)
				look := row(all, first+i, width)
				copy(look, row(call.Out[1], i, sketchSize))
				// A root brings out what is only faintly suspected.
				for s, chance := range chances {
					look[width-k+s] = float32(math.Sqrt(chance + negligible))
				}
				steps[first+i] = induce.Step{Symbol: argmax(chances), Look: look}
			}
		}
	})
	return steps
}

// standardize scales the sketches to a variance of 1 in all, so that they weigh the same in any network.
func standardize(steps []induce.Step) {
	variance, column := 0.0, make([]float64, len(steps))
	for j := range sketchSize {
		for i, s := range steps {
			column[i] = float64(s.Look[j])
		}
		variance += stat.PopVariance(column, nil)
	}
	scale := float32(1 / math.Sqrt(variance+negligible*negligible))
	for _, s := range steps {
		for j := range sketchSize {
			s.Look[j] *= scale
		}
	}
}

// addTellingFeatures fills in the features of whose variance the symbols explain the most, each weighed by that share.
// They show where symbols are to be seen, and keep the differences there that the grounder has learned to ignore.
func addTellingFeatures(steps []induce.Step, frames [][]float32, symbols int) {
	size, n := len(frames[0]), float64(len(frames))
	sums, counts, squares := matrix(symbols, size), make([]float64, symbols), make([]float64, size)
	for _, step := range steps {
		counts[step.Symbol]++
	}
	const parts = 4
	parallel.For(parts, func(part int) {
		start, end := part*size/parts, (part+1)*size/parts
		for i, frame := range frames {
			sum, square := sums[steps[i].Symbol][start:end], squares[start:end]
			for j, x := range frame[start:end] {
				sum[j] += float64(x)
				square[j] += float64(x) * float64(x)
			}
		}
	})
	type feature struct {
		index           int
		share, variance float64
	}
	features := make([]feature, size)
	for j := range features {
		mean, explained := 0.0, 0.0
		for s, count := range counts {
			mean, explained = mean+sums[s][j]/n, explained+sums[s][j]*sums[s][j]/max(count, 1)/n
		}
		variance := max(squares[j]/n-mean*mean, negligible)
		features[j] = feature{j, (explained - mean*mean) / variance, variance}
	}
	slices.SortStableFunc(features, func(a, b feature) int { return cmp.Compare(b.share, a.share) })
	for place, f := range features[:min(tellingSize, size)] {
		scale := float32(2 * f.share / math.Sqrt(tellingSize*f.variance))
		for i, frame := range frames {
			steps[i].Look[sketchSize+place] = scale * frame[f.index]
		}
	}
}
