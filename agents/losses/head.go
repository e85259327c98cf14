package losses

import (
	"github.com/gomlx/gomlx/core/autodiff"
	. "github.com/gomlx/gomlx/core/graph"

	"github.com/nrm/nrm/agents/grounding"
	"github.com/nrm/nrm/agents/internal/seeds"
	"github.com/nrm/nrm/internal/vec"
	"github.com/nrm/nrm/neural"
	"github.com/nrm/nrm/neural/archive"
)

// head is a network that sits on top of a grounder's symbols and learns with it. A loss may embed one.
type head struct {
	weights neural.Weights
	adam    *neural.Adam
	rate    float64
	calls   []*neural.Call // One for each shard.
}

// rowLoss returns a loss for each row of two inputs: one made of the grounder's readings, and one that is given.
type rowLoss func(b *neural.Builder, read, given *Node) *Node

// compile readies a head whose weights are declared, for inputs of the given widths.
func (h *head) compile(s grounding.Setup, read, given int, loss rowLoss) {
	h.weights.Init(seeds.LossWeights.Rand(s.Seed, uint64(s.Member)<<8|uint64(s.Term)))
	h.adam, h.rate = neural.NewAdam(&h.weights, s.Shards, grounding.MaxGradient), s.LearningRate
	program := neural.Compile(func(b *neural.Builder) []*Node {
		read, given, weights := b.Floats(grounding.ChunkFrames, read), b.Floats(grounding.ChunkFrames, given), b.Floats(grounding.ChunkFrames)
		rows := Mul(loss(b, read, given), weights)
		total := ReduceAllSum(rows)
		return []*Node{rows, autodiff.Gradient(total, read)[0], h.weights.Gradient(b, total)}
	})
	for range s.Shards {
		h.calls = append(h.calls, program.NewCall())
	}
}

// run returns the weighted loss of a batch's rows. Fill writes each row's inputs,
// and back receives the gradient at its first one. Both go in the order of the rows.
func (h *head) run(b *grounding.Batch, weight float64, fill func(i int, read, given []float32), back func(i int, gradient []float32)) (loss float64) {
	call, gradient := h.calls[b.Shard], h.adam.Shards[b.Shard]
	read, given := len(call.In[0])/grounding.ChunkFrames, len(call.In[1])/grounding.ChunkFrames
	clear(gradient)
	call.RunRows(grounding.ChunkFrames, b.Len(), func(i, row int) {
		if row == 0 {
			for _, input := range call.In {
				clear(input)
			}
		}
		fill(i, vec.Row(call.In[0], row, read), vec.Row(call.In[1], row, given))
		call.In[2][row] = float32(weight)
	}, func(i, row int) {
		if row == 0 {
			vec.AddScaled32(gradient, 1, call.Out[2])
		}
		loss += float64(call.Out[0][row])
		back(i, vec.Row(call.Out[1], row, read))
	})
	return loss
}

func (h *head) Update() { h.adam.Step(h.rate) }

func (h *head) Checkpoint(a *archive.Archive, name string) {
	h.weights.Checkpoint(a, name+"/weights")
	h.adam.Checkpoint(a, name+"/adam")
}
