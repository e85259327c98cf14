package induce

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/nrm/nrm/agents/grounding"
	"github.com/nrm/nrm/internal/parallel"
	"github.com/nrm/nrm/internal/vec"
)

// Embedder describes frames so that those of different things lie apart, even where the grounder gives them one symbol.
// An embedding is a random projection of the grounder's hidden layer, then some informative features, and then the roots of its probabilities.
type Embedder struct {
	// projector is the grounder with a random last layer.
	grounder, projector *grounding.Grounder
	readers             []*grounding.Reader // One for each shard.
}

// This many directions of each sort keep a few dozen kinds of frame apart.
const (
	projectionSize  = 12
	informativeSize = 12
)

// NewEmbedder returns one that follows a grounder as it learns.
func NewEmbedder(grounder *grounding.Grounder, shards int, rng *rand.Rand) *Embedder {
	e := &Embedder{grounder: grounder, projector: grounder.Resized(projectionSize)}
	e.projector.Weights.Init(rng)
	e.readers = grounding.NewReaders(shards, grounding.ChunkFrames, grounder, e.projector)
	return e
}

// Read returns some episodes as the grounder sees them.
func (e *Embedder) Read(sample []*grounding.Episode) (seen []Episode) {
	var frames [][]float32
	for _, episode := range sample {
		frames = append(frames, episode.Features...)
	}
	steps := e.project(frames)
	standardize(steps)
	addInformativeFeatures(steps, frames, e.grounder.Symbols())
	for _, episode := range sample {
		for t, signal := range episode.Signals {
			steps[t].Signal = signal
		}
		n := len(episode.Signals)
		seen, steps = append(seen, Episode{Task: episode.Task, Steps: steps[:n]}), steps[n:]
	}
	return seen
}

// project returns a step for each frame, with its symbol and the parts of its embedding that the networks give.
func (e *Embedder) project(frames [][]float32) []Step {
	k := e.grounder.Symbols()
	width := projectionSize + informativeSize + k
	steps, all := make([]Step, len(frames)), make([]float32, len(frames)*width)
	e.projector.Adopt(e.grounder, slices.Repeat([]int{-1}, projectionSize))
	chunks := (len(frames) + grounding.ChunkFrames - 1) / grounding.ChunkFrames
	bound := func(shard int) int { return min(shard*chunks/len(e.readers)*grounding.ChunkFrames, len(frames)) }
	parallel.For(len(e.readers), func(shard int) {
		reader, first, probabilities := e.readers[shard], bound(shard), make([]float64, k)
		reader.Each(frames[first:bound(shard+1)], func(i, row int) {
			vec.Softmax(probabilities, reader.Logits(0, row), 1)
			embedding := vec.Row(all, first+i, width)
			copy(embedding, reader.Logits(1, row))
			// A root brings out what is only faintly suspected.
			for s, p := range probabilities {
				embedding[width-k+s] = float32(math.Sqrt(p + vec.Negligible))
			}
			steps[first+i] = Step{Symbol: vec.Argmax(probabilities), Embedding: embedding}
		})
	})
	return steps
}

// standardize scales the projections to a variance of 1 in all, so that they weigh the same in any network.
func standardize(steps []Step) {
	variance, column := 0.0, make([]float64, len(steps))
	for j := range projectionSize {
		for i, s := range steps {
			column[i] = float64(s.Embedding[j])
		}
		variance += stat.PopVariance(column, nil)
	}
	scale := float32(1 / math.Sqrt(variance+vec.Negligible*vec.Negligible))
	for _, s := range steps {
		for j := range projectionSize {
			s.Embedding[j] *= scale
		}
	}
}

// addInformativeFeatures fills in the features of whose variance the symbols explain the most, each weighed by that share.
// They show where symbols are to be seen, and keep the differences there that the grounder has learned to ignore.
func addInformativeFeatures(steps []Step, frames [][]float32, symbols int) {
	size, n := len(frames[0]), float64(len(frames))
	sums, counts, squares := vec.Matrix(symbols, size), make([]float64, symbols), make([]float64, size)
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
		variance := max(squares[j]/n-mean*mean, vec.Negligible)
		features[j] = feature{j, (explained - mean*mean) / variance, variance}
	}
	slices.SortStableFunc(features, func(a, b feature) int { return cmp.Compare(b.share, a.share) })
	for place, f := range features[:min(informativeSize, size)] {
		scale := float32(2 * f.share / math.Sqrt(informativeSize*f.variance))
		for i, frame := range frames {
			steps[i].Embedding[projectionSize+place] = scale * frame[f.index]
		}
	}
}

// Reader returns that of a shard, whose first grounder is the one that the Embedder follows.
func (e *Embedder) Reader(shard int) *grounding.Reader { return e.readers[shard] }
