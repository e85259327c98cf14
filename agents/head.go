package agents

import (
	"github.com/gomlx/gomlx/core/autodiff"
	. "github.com/gomlx/gomlx/core/graph"

	"github.com/nrm/nrm/neural"
)

// head is a network that sits on top of a grounder's symbols and learns with it. A term may embed one.
type head struct {
	weights neural.Weights
	adam    *neural.Adam
	rate    float64
	calls   []*neural.Call // One for each shard.
}

// rowLoss returns a loss for each row of two inputs: one made of the grounder's readings, and one that is given.
type rowLoss func(b *neural.Builder, read, given *Node) *Node

// compile readies a head whose weights are declared, for inputs of the given widths.
func (h *head) compile(p *pupil, read, given int, loss rowLoss) {
	s := p.agent.Settings
	h.weights.Init(random(s.Seed, methodStream, uint64(len(p.earlier))<<8|uint64(len(p.terms))))
	h.adam, h.rate = neural.NewAdam(&h.weights, s.Shards, maxGrounderGradient), s.GrounderLearningRate
	program := neural.Compile(func(b *neural.Builder) []*Node {
		read, given, weights := b.Floats(chunkFrames, read), b.Floats(chunkFrames, given), b.Floats(chunkFrames)
		rows := Mul(loss(b, read, given), weights)
		total := ReduceAllSum(rows)
		return []*Node{rows, autodiff.Gradient(total, read)[0], h.weights.Gradient(b, total)}
	})
	for range s.Shards {
		h.calls = append(h.calls, program.NewCall())
	}
}

// run returns the weighted loss of a lesson's rows. Fill writes each row's inputs,
// and back receives the gradient at its first one. Both go in the order of the rows.
func (h *head) run(l *lesson, weight float64, fill func(i int, read, given []float32), back func(i int, gradient []float32)) (loss float64) {
	call, gradient := h.calls[l.shard], h.adam.Shards[l.shard]
	read, given := len(call.In[0])/chunkFrames, len(call.In[1])/chunkFrames
	clear(gradient)
	for first := 0; first < len(l.frames); first += chunkFrames {
		rows := min(chunkFrames, len(l.frames)-first)
		for _, input := range call.In {
			clear(input)
		}
		for i := range rows {
			fill(first+i, row(call.In[0], i, read), row(call.In[1], i, given))
			call.In[2][i] = float32(weight)
		}
		call.Run()
		for i := range rows {
			loss += float64(call.Out[0][i])
			back(first+i, row(call.Out[1], i, read))
		}
		for i, x := range call.Out[2] {
			gradient[i] += x
		}
	}
	return loss
}

func (h *head) update() { h.adam.Step(h.rate) }

func (h *head) keep(archive *neural.Archive, name string) {
	h.weights.Keep(archive, name+"/weights")
	h.adam.Keep(archive, name+"/adam")
}
