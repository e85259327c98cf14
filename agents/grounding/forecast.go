package grounding

import (
	"math/rand/v2"

	. "github.com/gomlx/gomlx/core/graph"

	"github.com/nrm/nrm/internal/vec"
	"github.com/nrm/nrm/neural"
)

// forecast trains a grounder's second set of maps: what it will read at each place once the agent is there.
//
// The grounder's own logits learn only under its attention, where the agent is in the picture, and can be wrong elsewhere.
// So the place where one frame has the agent is also looked at in another frame of the episode, and is to give the same reading.
type forecast struct {
	calls []*neural.Call // One for each shard.
}

const (
	// Each shard learns from forecastPairs pairs of frames, with forecastWeight beside the losses of its episodes, on one step in forecastSpacing.
	forecastPairs, forecastWeight, forecastSpacing = 4, 1, 2
)

// newForecast returns nil without that setting, or if the grounder has no attention.
func newForecast(s Settings, g *Grounder) *forecast {
	attention := g.Attention()
	if !s.Forecast || s.Frozen || attention == nil {
		return nil
	}
	program := neural.Compile(func(b *neural.Builder) []*Node {
		visited, other := b.Floats(forecastPairs, g.Features()), b.Floats(forecastPairs, g.Features())
		visit := attention.Look(b, visited)
		read := StopGradient(Exp(neural.LogProbabilities(Add(attention.Logits(b, visit), g.bias.Node(b)))))
		look := attention.Look(b, other)
		look.Attention = StopGradient(visit.Attention)
		crossEntropy := Neg(ReduceAllSum(Mul(read, neural.LogProbabilities(attention.Forecast(b, look)))))
		return []*Node{g.Weights.Gradient(b, crossEntropy)}
	})
	f := &forecast{}
	for range s.Shards {
		f.calls = append(f.calls, program.NewCall())
	}
	return f
}

// due reports whether a grounder that has taken a number of steps learns to forecast in its next. A nil forecast is never due.
func (f *forecast) due(steps int) bool { return f != nil && steps%forecastSpacing == 0 }

// addGradient adds to a batch's gradient at the grounder's weights.
func (f *forecast) addGradient(b *Batch, jitter jitter) {
	call := f.calls[b.Shard]
	size := len(call.In[0]) / forecastPairs
	spare := make([]float32, size)
	for pair := range forecastPairs {
		e := b.Buffer.Draw(b.Rand)
		step := b.Rand.IntN(len(e.Signals))
		// Most steps read nothing, so every other pair is of a step that paid, if there is one.
		for offset := 0; pair%2 == 0 && offset < len(e.Signals) && !e.Paid(step); offset++ {
			step = (step + 1) % len(e.Signals)
		}
		// The other frame is an earlier one, in which a thing that the agent takes is still there.
		seed := b.Rand.Uint64()
		for side, t := range []int{step, b.Rand.IntN(step + 1)} {
			row, frame := vec.Row(call.In[side], pair, size), e.frame(spare, t)
			if jitter == nil {
				copy(row, frame)
			} else {
				jitter(row, frame, rand.New(rand.NewPCG(seed, 0))) // Both frames are moved alike.
			}
		}
	}
	call.Run()
	vec.AddScaled32(b.gradient, forecastWeight, call.Out[0])
}
